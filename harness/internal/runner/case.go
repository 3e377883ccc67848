package runner

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"go.yaml.in/yaml/v3"

	"github.com/helm-shoal/shoal/harness/internal/addon"
	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/gitops"
	"github.com/helm-shoal/shoal/harness/internal/results"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
	"github.com/helm-shoal/shoal/harness/internal/verdict"
)

// session is one case while it runs.
type session struct {
	*slot
	runner    *Runner
	variables *strings.Replacer
	git       *gitops.Repository
	paused    sync.Once
}

// runCase takes a case through its parts, and stops at the first that goes wrong.
func (r *Runner) runCase(ctx context.Context, s *slot, tell func(results.Result, []timeline.Entry)) {
	c := &session{slot: s, runner: r}
	var blocked verdict.Outcome
	if ctx.Err() == nil {
		if blocked = r.obstacle(ctx, s.Job); blocked.Verdict == "" {
			r.Lab.Log.Printf("%s: starting %s", s, s.Parts[0].Stage)
			if err := c.open(ctx); err != nil {
				blocked = verdict.Outcome{Verdict: verdict.Error, Cause: "the case could not be set up: " + err.Error()}
			}
		}
	}
	wrong := false
	for _, part := range s.Parts {
		outcome, entries, start := blocked, []timeline.Entry(nil), time.Now()
		if blocked.Verdict == "" && ctx.Err() == nil {
			outcome, entries = c.runPart(ctx, part)
		}
		if errors.Is(context.Cause(ctx), errFailFast) && !outcome.Verdict.AsExpected() && !wrong {
			outcome = verdict.Outcome{Verdict: verdict.Skipped, Cause: errFailFast.Error()}
		} else if ctx.Err() != nil && !wrong && !outcome.Verdict.AsExpected() {
			break
		}
		result := c.result(part, outcome, time.Since(start))
		if bad := result.ExitCode() != fault.ExitOK; bad || !part.SetUp {
			tell(result, entries)
			wrong = wrong || bad
		}
		if !outcome.Verdict.AsExpected() && (blocked.Verdict == "" || wrong) && outcome.Verdict != verdict.Skipped {
			blocked = verdict.Outcome{Verdict: verdict.Skipped, Cause: fmt.Sprintf("not run, because the %s stage went wrong", part.Stage)}
		}
	}
	if s.rig != nil {
		if err := s.rig.Close(ctx); err != nil {
			r.Lab.Log.Printf("%s: %v", s, err)
		}
		r.dispose(ctx, s, wrong)
	}
}

func (c *session) open(ctx context.Context) (err error) {
	if c.rig, err = c.runner.Lab.NewRig(ctx, c.Scenario.Name, c.node, c.Addons()); err != nil {
		return err
	}
	pairs := []string{"${namespace}", c.rig.Namespace}
	for _, name := range c.Scenario.Secrets {
		value := "s" + rand.Text()
		c.rig.Secrets.Learn(value)
		pairs = append(pairs, "${secret."+name+"}", value)
	}
	c.variables = strings.NewReplacer(pairs...)
	c.git = &gitops.Repository{Client: c.rig.Client, Namespace: c.rig.Namespace}
	if slices.Contains(c.Addons(), scenario.FluxCancel) {
		c.git.Shard = addon.CancelShard
	}
	if c.Via == scenario.ViaFlux {
		if err := c.rig.WatchKinds(gitops.Kinds...); err != nil {
			return err
		}
	}
	if c.needsLane() {
		return c.arrangeCPU(ctx)
	}
	return nil
}

// expand returns a copy with the case's variables filled in. Their values need no quoting.
func expand[T any](variables *strings.Replacer, in T) (out T, err error) {
	text, err := yaml.Marshal(in)
	if err == nil {
		err = yaml.Unmarshal([]byte(variables.Replace(string(text))), &out)
	}
	return out, err
}

func (c *session) result(part scenario.Part, outcome verdict.Outcome, took time.Duration) results.Result {
	r := results.Result{
		Scenario: c.Scenario.Name, Variant: c.Variant.Name, Stage: part.Stage, Helm: part.Helm, FromHelm: part.FromHelm, Via: c.Via,
		Attempt: c.Attempt, Verdict: outcome.Verdict, Cause: outcome.Cause, Seconds: timeline.Round(took.Seconds()),
		Kubernetes: c.runner.Lab.Version, Role: c.Variant.Role, Recommended: c.Variant.Recommended, Cost: part.Cost,
		Unforced: c.Unforced, Decisive: outcome.Decisive, Measures: outcome.Measures, Position: c.Position,
	}
	if c.Variant.Differs != nil {
		r.Differs = c.Variant.Differs.Note
	}
	if c.rig != nil {
		r.Cause = c.rig.Secrets.Text(r.Cause)
	}
	return r
}
