// Package prove turns findings into a scenario, and that scenario's results into proofs.
package prove

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/static/check"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/trial/run"
)

// maxFreeCPU is the millicores that a node has free beside the control plane and the add-ons.
const maxFreeCPU = 600

// maxNodes is the most that a scenario can ask for.
const maxNodes = 4

// standIn is rendered in place of the namespace that a case will get, and is as long. Where it turns up in a name, the
// scenario says ${namespace}.
const standIn = "shoal-prove-q0x0z"

// Options say how to try a chart.
type Options struct {
	StubImages bool
	Images     []string // of the local engine
	Supplied   [][]byte // manifests to apply first
	FreeCPU    int64    // millicores, or 0 if the user gave none
}

// Prover tries the findings of one chart.
type Prover struct {
	Options
	request         check.Request
	analysis        *check.Analysis // of the chart in the namespace standIn
	chart, previous chartfile.Chart
	trials          []trial
}

// trial is one finding with the variant that tries it.
type trial struct {
	recipe
	finding *finding.Finding
	variant string
}

// Of is New for the one release of a report.
func Of(ctx context.Context, checked []check.Checked, report *finding.Report, o Options) (*Prover, error) {
	switch releases := report.Releases; {
	case len(releases) > 1:
		return nil, exit.Inputf("a proof takes one release, and these are %d: %s; pick one with --cluster or -f",
			len(releases), plain.Series(releases))
	case len(checked) == 0:
		return nil, exit.Inputf("there is nothing to try: %s", releases[0].Why)
	}
	return New(ctx, checked[0], report.Findings, o)
}

// New decides how to try each finding of a checked chart. Those that no run can decide become inconclusive at once.
func New(ctx context.Context, checked check.Checked, findings []finding.Finding, o Options) (*Prover, error) {
	p := &Prover{Options: o, request: checked.Request}
	var err error
	if p.chart, err = files(p.request.Chart); err == nil && p.request.Previous != nil {
		p.previous, err = files(p.request.Previous)
	}
	if err != nil {
		return nil, exit.Input(err)
	}
	if err := p.supplyExisting(); err != nil {
		return nil, err
	}
	p.request.Namespace = standIn
	if p.analysis, err = check.Run(ctx, p.request); err != nil {
		return nil, err
	}

	for i := range findings {
		f := &findings[i]
		r := cannot("it holds only in the namespace " + checked.Request.Namespace + ", and a case gets one of its own")
		if hit, found := twin(checked.Analysis.Hits, f.Hit, p.analysis.Hits); found {
			r = p.recipe(hit)
		}
		if r.cannot != "" {
			f.Proof, f.Evidence = finding.Inconclusive, r.cannot
		} else {
			p.trials = append(p.trials, trial{r, f, fmt.Sprintf("%s-%d", f.Rule, i+1)})
		}
	}
	return p, nil
}

// supplyExisting has each case create the objects of --existing, as new ones and in its own namespace.
func (p *Prover) supplyExisting() error {
	var manifests []byte
	var objects []*kube.Object
	for _, live := range p.request.Existing.Objects {
		if live.GetKind() == "Namespace" || cmp.Or(live.GetNamespace(), p.request.Namespace) != p.request.Namespace {
			continue
		}
		o := &kube.Object{Object: maps.Clone(live.Object)}
		delete(o.Object, "status")
		o.Object["metadata"] = map[string]any{"name": live.GetName()}
		o.SetLabels(live.GetLabels())
		o.SetAnnotations(live.GetAnnotations())
		data, err := kube.Encode(o.Object)
		if err != nil {
			return err
		}
		manifests, objects = fmt.Appendf(manifests, "%s\n", data), append(objects, o)
	}
	if p.request.Existing.Objects = objects; manifests != nil {
		p.Supplied = append(slices.Clip(p.Supplied), manifests)
	}
	return nil
}

func files(source *render.Source) (chartfile.Chart, error) {
	if source.Manifests != nil {
		return nil, errors.New("a proof takes the chart itself, not rendered manifests")
	}
	return source.Read()
}

// twin finds the hit of the other rendering that is hits[i] under another name: it has the same rule, template and
// kind, and the same place among those that do.
func twin(hits []check.Hit, i int, others []check.Hit) (check.Hit, bool) {
	alike := func(list []check.Hit) []check.Hit {
		return slices.DeleteFunc(slices.Clone(list), func(h check.Hit) bool {
			o, wanted := h.Object, hits[i].Object
			return h.Rule != hits[i].Rule || o.Template != wanted.Template || o.Kind != wanted.Kind
		})
	}
	twins := alike(others)
	if len(twins) != len(alike(hits)) {
		return check.Hit{}, false
	}
	return twins[len(alike(hits[:i]))], true
}

// major is the one that a finding is tried under, unless it holds only for the other.
func (p *Prover) major() int { return p.request.Deployers[0].Traits().Major }

// Run tries the findings on a cluster, and gives each its proof. It also returns what the chart's life showed.
func (p *Prover) Run(ctx context.Context, how run.Run) (*results.Run, []finding.Observation, error) {
	dir, err := os.MkdirTemp("", "shoal-prove-")
	if err != nil {
		return nil, nil, err
	}
	defer os.RemoveAll(dir)
	cases, err := p.cases(dir)
	if err != nil {
		return nil, nil, err
	}
	saved, err := how.Do(ctx, cases)
	if err != nil {
		return nil, nil, err
	}
	observations, err := p.conclude(saved, how.Out)
	return saved, observations, err
}

// cases writes the scenario into dir and reads it back, as `shoal run` would.
func (p *Prover) cases(dir string) ([]scenario.Case, error) {
	s := p.scenario(p.trials)
	s.Variants = append(s.Variants,
		scenario.Variant{Name: lifeVariant, Role: scenario.Control, Steps: p.withSupplied(p.life())})
	if err := p.write(dir, s); err != nil {
		return nil, err
	}
	selected, err := scenario.Select([]string{dir}, nil)
	return scenario.Plan(selected, scenario.Matrix{Majors: []int{p.major()}}, 1, scenario.Shard{}), err
}

// Save writes the scenario of the confirmed findings, and returns how many they are. With none it writes nothing.
func (p *Prover) Save(dir string) (int, error) {
	confirmed := slices.DeleteFunc(slices.Clone(p.trials),
		func(t trial) bool { return t.finding.Proof != finding.Confirmed })
	if len(confirmed) == 0 {
		return 0, nil
	}
	return len(confirmed), p.write(dir, p.scenario(confirmed))
}
