package demo

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/host/engine"
	"github.com/helm-shoal/shoal/harness/internal/live/lab"
	"github.com/helm-shoal/shoal/harness/internal/live/runner"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/trial/run"
)

// Jobs lists what a live lesson runs of the variants.
func Jobs(major int, variants ...scenario.Selected) []scenario.Case {
	return scenario.Plan(variants, scenario.Matrix{Majors: []int{major}, Stages: []scenario.StageName{scenario.Install}}, 1, scenario.Shard{})
}

// Live plays variants on a cluster.
type Live struct {
	Lab   *lab.Lab
	Major int
}

// Notice implements Stage.
func (l Live) Notice() string { return "This is live, on Kubernetes " + l.Lab.Version + "." }

// Play implements Stage.
func (l Live) Play(ctx context.Context, v scenario.Selected, watch func(timeline.Entry), failing func([]string)) (result results.Result, err error) {
	r := run.NewRunner(l.Lab, runner.Options{Watch: watch, Pause: func(namespace string) {
		kubectl := plain.Shell("k=" + engine.UserCommand("kubectl", "--kubeconfig", l.Lab.Kubeconfig(), "-n", namespace))
		commands := []string{"alias " + kubectl, "k get pods", "k get events --field-selector type=Warning", "k get secrets -l owner=helm --show-labels"}
		if v.Variant.Via() == scenario.ViaFlux {
			commands = append(commands, "k get helmreleases")
		}
		failing(commands)
	}})
	err = r.Run(ctx, Jobs(l.Major, v), func(got results.Result, _ []timeline.Entry) error {
		result = got
		return nil
	})
	return result, err
}

// Recording plays variants from a saved run.
type Recording struct {
	Run   *results.Run
	Major int
	Paced bool // entries come about as fast as they did, with long waits cut short
}

// Notice implements Stage.
func (r Recording) Notice() string {
	e := r.Run.Environment
	return fmt.Sprintf("This is a recording of a real run, made on %s with Kubernetes %s. Nothing runs on this machine.",
		e.Started.Format(time.DateOnly), e.Kubernetes)
}

// Find returns the recorded install stage of a variant.
func (r Recording) Find(v scenario.Selected) (results.Result, error) {
	i := slices.IndexFunc(r.Run.Cases, func(c results.Result) bool {
		return c.Scenario == v.Scenario.Name && c.Variant == v.Variant.Name && c.Stage == scenario.Install && (c.Via != "" || c.Helm == r.Major)
	})
	if i < 0 {
		return results.Result{}, exit.Input(errors.New("there is no recording of " + v.Scenario.Name + "/" + v.Variant.Name + "; leave out --replay to run it"))
	}
	return r.Run.Cases[i], nil
}

// Play implements Stage.
func (r Recording) Play(ctx context.Context, v scenario.Selected, watch func(timeline.Entry), failing func([]string)) (results.Result, error) {
	result, err := r.Find(v)
	if err != nil {
		return result, err
	}
	entries, err := r.Run.Entries(result)
	for i, e := range entries {
		if r.Paced && i > 0 {
			select {
			case <-time.After(time.Duration(min(e.At-entries[i-1].At, 0.5) * float64(time.Second))):
			case <-ctx.Done():
			}
		}
		if watch(e); i+1 == result.Decisive && v.Variant.MustFail(result.Helm) {
			failing(nil)
		}
		if ctx.Err() != nil {
			return result, ctx.Err()
		}
	}
	return result, err
}
