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

	"github.com/helm-shoal/shoal/harness/internal/host/image"
	"github.com/helm-shoal/shoal/harness/internal/live/addon"
	"github.com/helm-shoal/shoal/harness/internal/live/deployer"
	"github.com/helm-shoal/shoal/harness/internal/live/gitops"
	"github.com/helm-shoal/shoal/harness/internal/live/helm"
	"github.com/helm-shoal/shoal/harness/internal/live/proxy"
	"github.com/helm-shoal/shoal/harness/internal/live/rig"
	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
)

// liveCase is a case with its share of the cluster.
type liveCase struct {
	scenario.Case
	node   string
	others []string // the further nodes of a case that asks for several

	runner    *Runner
	rig       *rig.Rig
	git       *gitops.Repository
	deployers map[scenario.Via]deployer.Deployer
	variables *strings.Replacer
	paused    sync.Once
	marks     []mark // those that the last mark step has left
}

func (c *liveCase) nodes() []string { return append([]string{c.node}, c.others...) }

// runCase takes a case through its stages, and stops at the first that goes wrong.
func (r *Runner) runCase(ctx context.Context, c *liveCase, tell func(results.Result, []timeline.Entry)) {
	c.runner = r
	blocked := c.start(ctx) // once set, the outcome of every further stage
	wrong := false
	for _, stage := range c.Stages {
		outcome, entries, start := blocked, []timeline.Entry(nil), time.Now()
		if blocked.Verdict == "" && ctx.Err() == nil {
			outcome, entries = c.runStage(ctx, stage)
		}
		if cutShort := ctx.Err() != nil && !wrong && !outcome.Verdict.AsExpected(); cutShort {
			if !errors.Is(context.Cause(ctx), errFailFast) {
				break
			}
			outcome = verdict.Outcome{Verdict: verdict.Skipped, Cause: errFailFast.Error()}
		}

		result := c.result(stage, outcome, time.Since(start))
		if result.Wrong() || !stage.SetUp {
			tell(result, entries)
		}
		wrong = wrong || result.Wrong()
		if !outcome.Verdict.AsExpected() && outcome.Verdict != verdict.Skipped {
			cause := fmt.Sprintf("not run, because the %s stage went wrong", stage.Name)
			blocked = verdict.Outcome{Verdict: verdict.Skipped, Cause: cause}
		}
	}

	if c.rig != nil {
		if r.Look != nil {
			r.Look(c.Case, c.rig.Namespace)
		}
		if err := c.rig.Close(ctx); err != nil {
			r.Lab.Log.Printf("%s: %v", c, err)
		}
		r.dispose(ctx, c, wrong)
	}
}

// start sets the case up. It returns the outcome of one that cannot run, or the zero Outcome.
func (c *liveCase) start(ctx context.Context) verdict.Outcome {
	if ctx.Err() != nil {
		return verdict.Outcome{}
	}
	if obstacle := c.runner.obstacle(ctx, c.Case); obstacle.Verdict != "" {
		return obstacle
	}
	c.runner.Lab.Log.Printf("%s: starting %s", c, c.Stages[0].Name)
	if err := c.open(ctx); err != nil {
		return verdict.Outcome{Verdict: verdict.Error, Cause: "the case could not be set up: " + err.Error()}
	}
	return verdict.Outcome{}
}

func (c *liveCase) open(ctx context.Context) (err error) {
	l := c.runner.Lab
	c.rig, err = l.NewRig(ctx, c.Scenario.Name, c.nodes(), c.Addons())
	if err != nil {
		return err
	}

	pairs := []string{"${namespace}", c.rig.Namespace}
	for _, name := range c.Scenario.Secrets {
		value := "s" + rand.Text()
		c.rig.Secrets.Learn(value)
		pairs = append(pairs, "${secret."+name+"}", value)
	}
	c.variables = strings.NewReplacer(pairs...)

	c.git = &gitops.Repository{Client: l.Client, Namespace: c.rig.Namespace}
	c.deployers = deployer.All(deployer.Setting{
		Rig: c.rig, Git: c.git, Relay: c.relay, FluxShard: addon.FluxShard(c.Addons()),
		StubImage: l.Images.Reference(image.Busybox), Preflight: c.preflight, BuiltIn: c.Scenario.BuiltIn,
	})
	if c.FillsNode() {
		return c.arrangeCPU(ctx)
	}
	return nil
}

// relay runs in the Git server's pod, which is there wherever a controller is.
func (c *liveCase) relay(ctx context.Context) (proxy.Endpoint, error) {
	pod, err := c.rig.Client.PodOf(ctx, gitops.ServerNamespace, gitops.ServerApp)
	if err != nil {
		return proxy.Endpoint{}, err
	}
	return c.rig.Relay(ctx, pod, gitops.Helper)
}

// leave lets the controllers of a case that is kept go on without Shoal.
func (c *liveCase) leave(ctx context.Context) {
	ctx, cancel := c.rig.Client.Patience.Limit(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()
	for _, d := range c.deployers {
		if err := d.Leave(ctx); err != nil {
			c.runner.Lab.Log.Printf("%s: %v", c, err)
		}
	}
}

// preflight is `shoal check --kubeconfig` on the case's node.
func (c *liveCase) preflight(ctx context.Context, request helm.Request) (string, error) {
	cluster, err := c.rig.Client.Capacity(ctx, c.rig.Namespace)
	if err != nil {
		return "", err
	}
	if c.node != "" {
		// The namespace sends its pods to these nodes, whatever their taints.
		cluster.Nodes = slices.DeleteFunc(cluster.Nodes, func(n capacity.Node) bool {
			return !slices.Contains(c.nodes(), n.Name)
		})
		for i := range cluster.Nodes {
			cluster.Nodes[i].Object = nil
		}
	}
	return c.runner.Preflight(ctx, request, cluster, c.runner.Lab.Version)
}

// expand returns a copy with the case's variables filled in. Their values need no quoting.
func expand[T any](variables *strings.Replacer, in T) (out T, err error) {
	text, err := yaml.Marshal(in)
	if err == nil {
		err = yaml.Unmarshal([]byte(variables.Replace(string(text))), &out)
	}
	return out, err
}

func (c *liveCase) result(stage scenario.Stage, outcome verdict.Outcome, took time.Duration) results.Result {
	r := results.Of(c.Case, stage)
	r.Verdict = outcome.Verdict
	r.Cause = outcome.Cause
	r.Decisive = outcome.Decisive
	r.Measures = outcome.Measures
	r.Seconds = timeline.Round(took.Seconds())
	r.Kubernetes = c.runner.Lab.Version
	if c.Variant.Differs != nil {
		r.Differs = c.Variant.Differs.Note
	}
	if c.rig != nil {
		r.Cause = timeline.Hide(r.Cause, &c.rig.Secrets)
	}
	return r
}
