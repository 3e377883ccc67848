package run

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
)

// usualStage is taken for a stage that the recorded run does not have.
const usualStage = 8 * time.Second

var recordedTimes = sync.OnceValues(func() (map[results.Key]time.Duration, error) {
	recorded, err := results.Reference()
	if err != nil {
		return nil, err
	}
	took := map[results.Key]time.Duration{}
	for _, r := range recorded.Cases {
		took[r.Key()] = time.Duration(r.Seconds * float64(time.Second))
	}
	return took, nil
})

// Plan lists a shard's cases, each with the time that it took in the recorded run. The shards get about as much time
// each. Every machine with the same release of Shoal makes the same ones.
func Plan(selected []scenario.Selected, matrix scenario.Matrix, repeat int, shard scenario.Shard) ([]scenario.Case, error) {
	took, err := recordedTimes()
	if err != nil {
		return nil, err
	}
	cases := scenario.Plan(selected, matrix, repeat, scenario.Shard{})
	for i, c := range cases {
		for _, stage := range c.Stages {
			r := results.Result{
				Scenario: c.Scenario.Name, Variant: c.Variant.Name, Stage: stage.Name, Helm: stage.Helm, FromHelm: stage.FromHelm, Via: c.Via,
			}
			cases[i].Expected += cmp.Or(took[r.Key()], usualStage)
		}
	}
	if shard.Count <= 1 {
		return cases, nil
	}
	return share(cases, shard), nil
}

// share gives each case, from the longest down, to the shard that has the least so far.
func share(cases []scenario.Case, shard scenario.Shard) (own []scenario.Case) {
	loads := make([]time.Duration, min(shard.Count, len(cases)))
	slices.SortStableFunc(cases, func(a, b scenario.Case) int { return cmp.Compare(b.Expected, a.Expected) })
	for _, c := range cases {
		lightest := slices.Index(loads, slices.Min(loads))
		if loads[lightest] += c.Expected; lightest == shard.Index-1 {
			own = append(own, c)
		}
	}
	slices.SortFunc(own, func(a, b scenario.Case) int { return a.Position - b.Position })
	return own
}
