package report

import (
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
)

// NaturalRates sets each race that a run left to chance beside its forced rate in another run.
func NaturalRates(run, forced *results.Run) [][]string {
	var rows [][]string
	known := GroupBy(forced.Cases, results.Result.Key)
	for _, g := range GroupBy(run.Cases, results.Result.Key) {
		key := g.Key()
		key.Unforced = false
		i := slices.IndexFunc(known, func(o Group) bool { return o.Key() == key })
		if g.Unforced && i >= 0 && g.Role.MustFail() {
			rows = append(rows, []string{g.Name(), g.Actor(), g.Tally(), known[i].Tally() + " forced, in the recorded run"})
		}
	}
	return rows
}
