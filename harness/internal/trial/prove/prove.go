// Package prove turns findings into a scenario, and that scenario's results into proofs.
package prove

import (
	"context"
	"fmt"
	"os"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/static/check"
	"github.com/helm-shoal/shoal/harness/internal/trial/run"
	"github.com/helm-shoal/shoal/harness/internal/trial/subject"
)

// maxFreeCPU is the millicores that a node has free beside the control plane and the add-ons.
const maxFreeCPU = 600

// maxNodes is the most that a scenario can ask for.
const maxNodes = 4

const scenarioName = "prove"

var standIn = subject.StandIn(scenarioName)

// Options say how to try a chart.
type Options = subject.Options

// Prover tries the findings of one chart.
type Prover struct {
	*subject.Subject
	analysis *check.Analysis // of the chart in the namespace standIn
	trials   []trial
}

// trial is one finding with the variant that tries it.
type trial struct {
	recipe
	finding *finding.Finding
	variant string
	// repaired is the chart with the finding's repair, or nil if that is not tried.
	repaired chartfile.Chart
}

// New decides how to try each finding of a checked chart. Those that no run can decide become inconclusive at once.
func New(ctx context.Context, checked check.Checked, findings []finding.Finding, o Options) (*Prover, error) {
	tried, err := subject.New(scenarioName, checked.Request, o)
	if err != nil {
		return nil, err
	}
	p := &Prover{Subject: tried}
	if p.analysis, err = check.Run(ctx, p.Request); err != nil {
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
			p.trials = append(p.trials, trial{recipe: r, finding: f, variant: fmt.Sprintf("%s-%d", f.Rule, i+1)})
		}
	}
	return p, nil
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
	for i, t := range p.trials {
		if t.repaired == nil {
			continue
		}
		variant := t.repairedVariant(s.Variants[i])
		if err := p.WriteChart(dir, variant.Name, t.repaired, p.Request.Values); err != nil {
			return nil, err
		}
		s.Variants = append(s.Variants, variant)
	}
	s.Variants = append(s.Variants,
		scenario.Variant{Name: lifeVariant, Role: scenario.Control, Steps: p.AfterSupplies(p.life())})
	if err := p.write(dir, s); err != nil {
		return nil, err
	}
	selected, err := scenario.Select([]string{dir}, nil)
	return scenario.Plan(selected, scenario.Matrix{Majors: []int{p.Major()}}, 1, scenario.Shard{}), err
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
