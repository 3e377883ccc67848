package prove

import (
	"errors"
	"path/filepath"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
	"github.com/helm-shoal/shoal/harness/internal/trial/subject"
)

// The names of things in the generated folder.
const (
	noPodsFile  = "no-pods.yaml"
	noPodsQuota = "ResourceQuota/no-pods"
	lifeVariant = "life"
)

const noPods = `apiVersion: v1
kind: ResourceQuota
metadata: {name: no-pods}
spec: {hard: {pods: "0"}}
`

func (p *Prover) scenario(trials []trial) *scenario.Scenario {
	s := &scenario.Scenario{
		FormatVersion: scenario.FormatVersion,
		Name:          scenarioName,
		Title:         "Findings of shoal check in the chart " + p.analysis.Name,
		Release:       p.Request.Release,
		Addons:        subject.Addons(p.analysis.Inputs[0], p.via()),
		Images:        p.Images,
	}
	for _, t := range trials {
		variant := scenario.Variant{
			Name: t.variant, Role: scenario.Naive, Summary: t.finding.Message, Hold: t.hold, Steps: p.AfterSupplies(t.steps),
		}
		variant.Addons, variant.Nodes, variant.Helm = t.addons, t.nodes, t.major
		if len(t.finding.Helm) == 1 && t.addons == nil && p.via() == scenario.ViaHelm {
			variant.Helm = t.finding.Helm[0]
		}
		s.Variants = append(s.Variants, variant)
		if !slices.Contains(s.Rules, t.finding.Rule) {
			s.Rules = append(s.Rules, t.finding.Rule)
		}
		if t.fillsNode {
			s.FreeCPU = scenario.MilliCPU(p.FreeCPU)
		}
	}
	return s
}

// write puts the scenario into dir, with all that it names.
func (p *Prover) write(dir string, s *scenario.Scenario) error {
	problems := []error{p.WriteScenario(filepath.Join(dir, scenario.FileName), s), p.WriteFiles(dir)}
	for _, variant := range s.Variants {
		if slices.Contains(variant.Steps, forbidPods) {
			problems = append(problems, store.Create(filepath.Join(dir, noPodsFile), []byte(noPods)))
		}
	}
	return errors.Join(problems...)
}
