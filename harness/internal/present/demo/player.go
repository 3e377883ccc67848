package demo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/live/lab"
	"github.com/helm-shoal/shoal/harness/internal/live/runner"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/trial/run"
)

// player is where a demo's cases come from.
type player interface {
	// Notice says what kind of run the learner is about to see.
	Notice() string
	// Play runs a case, and returns the result of its last stage. It calls watch for each entry of that stage and, if the
	// stage must fail, failing at the moment of failure, with the commands that look at it.
	Play(ctx context.Context, c scenario.Case, watch func(timeline.Entry),
		failing func(commands []string)) (results.Result, error)
}

// live plays cases on a cluster.
type live struct{ Lab *lab.Lab }

func (l live) Notice() string { return "This is live, on Kubernetes " + l.Lab.Version + "." }

func (l live) Play(
	ctx context.Context, c scenario.Case, watch func(timeline.Entry), failing func([]string),
) (results.Result, error) {
	pause := func(namespace string) {
		commands := []string{
			"alias " + plain.Shell("k="+l.Lab.Kubectl("-n", namespace)),
			"k get pods",
			"k get events --field-selector type=Warning",
			"k get secrets -l owner=helm --show-labels",
		}
		if slices.Contains(c.Addons(), scenario.Flux) || slices.Contains(c.Addons(), scenario.FluxCancel) {
			commands = append(commands, "k get helmreleases")
		}
		failing(commands)
	}
	var shown results.Result
	r := run.NewRunner(l.Lab, runner.Options{Watch: watch, Pause: pause})
	err := r.Run(ctx, []scenario.Case{c}, func(result results.Result, _ []timeline.Entry) error {
		if !shown.Wrong() || shown.Verdict == "" { // a stage that leads up to the last may go wrong too
			shown = result
		}
		return nil
	})
	return shown, err
}

// recording plays cases from a saved run.
type recording struct {
	Run   *results.Run
	Paced bool // entries come about as fast as they did, with long waits cut short
}

func (r recording) Notice() string {
	e := r.Run.Environment
	return fmt.Sprintf("This is a recording of a real run, made on %s with Kubernetes %s. Nothing runs on this machine.",
		e.Started.Format(time.DateOnly), e.Kubernetes)
}

// find returns the recorded result of a case's last stage.
func (r recording) find(c scenario.Case) (results.Result, error) {
	stage := c.Stages[len(c.Stages)-1]
	for _, result := range r.Run.Cases {
		if result.Name() == c.Scenario.Name+"/"+c.Variant.Name && result.Stage == stage.Name && result.Helm == stage.Helm &&
			result.Via == c.Via &&
			result.FromHelm == 0 {
			return result, nil
		}
	}
	return results.Result{}, exit.Inputf("there is no recording of %s; leave out --replay to run it", c)
}

func (r recording) Play(
	ctx context.Context, c scenario.Case, watch func(timeline.Entry), failing func([]string),
) (results.Result, error) {
	result, err := r.find(c)
	if err != nil {
		return result, err
	}
	entries, err := r.Run.Entries(result)
	for i, e := range entries {
		if r.Paced && i > 0 {
			select {
			case <-time.After(time.Duration(min(e.At-entries[i-1].At, 0.5) * float64(time.Second))):
			case <-ctx.Done():
				return result, ctx.Err()
			}
		}
		watch(e)
		if i+1 == result.Decisive && result.Verdict == verdict.Reproduced {
			failing(nil)
		}
	}
	return result, err
}
