// Package prove turns findings into a scenario, and that scenario's results into proofs.
package prove

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"

	"github.com/helm-shoal/shoal/harness/internal/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/check"
	"github.com/helm-shoal/shoal/harness/internal/helm"
	"github.com/helm-shoal/shoal/harness/internal/plan"
	"github.com/helm-shoal/shoal/harness/internal/runner"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
	"github.com/helm-shoal/shoal/harness/internal/store"
)

// The names of things in the generated folder.
const (
	currentChart  = "chart"
	previousChart = "previous"
	noPodsFile    = "no-pods.yaml"
	lifeVariant   = "life"
)

const noPods = `apiVersion: v1
kind: ResourceQuota
metadata: {name: no-pods}
spec: {hard: {pods: "0"}}
`

// Generator makes the scenario for one chart.
type Generator struct {
	Chart, Previous        chartfile.Chart
	Values, PreviousValues helm.Values
	Release                string
	Analysis               *check.Analysis
	StubImages             bool
	Supplied               [][]byte // manifests to apply first
	Images                 []string
	FreeCPU                scenario.MilliCPU

	trials []trial
}

// trial is one finding with its variant.
type trial struct {
	recipe
	finding *check.Finding
	variant string
}

// Plan decides how to try each finding. Those that no run can decide become inconclusive at once.
func (g *Generator) Plan(findings []check.Finding) {
	for i := range findings {
		f := &findings[i]
		if r := g.recipe(f.Hit); r.cannot != "" {
			f.Proof, f.Evidence = check.Inconclusive, r.cannot
		} else {
			g.trials = append(g.trials, trial{r, f, fmt.Sprintf("%s-%d", f.Rule, i+1)})
		}
	}
}

func (g *Generator) scenario(trials []trial, withLife bool) *scenario.Scenario {
	s := &scenario.Scenario{
		FormatVersion: scenario.FormatVersion, Name: "prove", Title: "Findings of shoal check in the chart " + g.Analysis.Name,
		Release: g.Release, Addons: g.addons(), Images: g.Images,
	}
	var supplied []step
	for i := range g.Supplied {
		supplied = append(supplied, step{Apply: &scenario.Apply{File: suppliedFile(i)}})
	}
	for _, t := range trials {
		variant := scenario.Variant{Name: t.variant, Role: scenario.Naive, Summary: t.finding.Message, Hold: t.hold, Steps: slices.Concat(supplied, t.steps)}
		if len(t.finding.Helm) == 1 {
			variant.Helm = t.finding.Helm[0]
		}
		s.Variants = append(s.Variants, variant)
		if !slices.Contains(s.Rules, t.finding.Rule) {
			s.Rules = append(s.Rules, t.finding.Rule)
		}
		if t.finding.Hit.Rule.NeedsRoom() {
			s.FreeCPU = g.FreeCPU
		}
	}
	if withLife {
		s.Variants = append(s.Variants, scenario.Variant{Name: lifeVariant, Role: scenario.Control, Steps: slices.Concat(supplied, g.life())})
	}
	return s
}

func suppliedFile(i int) string { return fmt.Sprintf("supplied-%d.yaml", i+1) }

// addons lists what the chart's objects need in order to be accepted and to start.
func (g *Generator) addons() []scenario.Addon {
	in := g.Analysis.Inputs[0]
	objects := in.Install.All()
	if in.Previous != nil {
		objects = append(objects, in.Previous.All()...)
	}
	var addons []scenario.Addon
	for addon, needs := range map[scenario.Addon]func(*plan.Object) bool{
		scenario.CSI: func(o *plan.Object) bool {
			return o.Group == plan.ClassGroup || slices.ContainsFunc(o.Needs, func(n plan.Need) bool { return n.Group == plan.ClassGroup })
		},
		scenario.Storage: func(o *plan.Object) bool { return o.Kind == "PersistentVolumeClaim" || o.Kind == "StatefulSet" },
		scenario.Flux: func(o *plan.Object) bool {
			return slices.Contains([]string{"helm.toolkit.fluxcd.io", "source.toolkit.fluxcd.io", "kustomize.toolkit.fluxcd.io"}, o.Group)
		},
	} {
		if slices.ContainsFunc(objects, needs) {
			addons = append(addons, addon)
		}
	}
	slices.Sort(addons)
	return addons
}

func (g *Generator) write(dir string, s *scenario.Scenario) error {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	problems := []error{encoder.Encode(s), encoder.Close()}
	files := map[string][]byte{scenario.FileName: text.Bytes()}
	if bytes.Contains(text.Bytes(), []byte(noPodsFile)) {
		files[noPodsFile] = []byte(noPods)
	}
	for i, manifests := range g.Supplied {
		files[suppliedFile(i)] = manifests
	}
	add := func(name string, chart chartfile.Chart, values helm.Values) {
		merged, err := values.Merge()
		if err == nil {
			files[name+"-values.yaml"], err = yaml.Marshal(merged)
		}
		problems = append(problems, err, chart.Write(filepath.Join(dir, name)))
	}
	if add(currentChart, g.Chart, g.Values); g.Previous != nil {
		add(previousChart, g.Previous, g.PreviousValues)
	}
	for name, data := range files {
		problems = append(problems, store.WriteBytes(filepath.Join(dir, name), data))
	}
	return errors.Join(problems...)
}

// Jobs writes the scenario into dir and reads it back, as `shoal run` would. Each finding is tried under the
// first major of Helm that it holds for.
func (g *Generator) Jobs(dir string) ([]runner.Job, error) {
	if err := g.write(dir, g.scenario(g.trials, true)); err != nil {
		return nil, err
	}
	selected, err := scenario.Select([]string{dir}, nil)
	return runner.Plan(selected, scenario.Matrix{Majors: []int{g.Analysis.Inputs[0].Install.Major}}, 1, runner.Shard{}), err
}

// Save writes the scenario of the confirmed findings, and returns how many they are. With none it writes nothing.
func (g *Generator) Save(dir string) (int, error) {
	confirmed := slices.DeleteFunc(slices.Clone(g.trials), func(t trial) bool { return t.finding.Proof != check.Confirmed })
	if len(confirmed) == 0 {
		return 0, nil
	}
	return len(confirmed), g.write(dir, g.scenario(confirmed, false))
}
