package prove

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// The names of things in the generated folder.
const (
	currentChart  = "chart"
	previousChart = "previous"
	noPodsFile    = "no-pods.yaml"
	noPodsQuota   = "ResourceQuota/no-pods"
	lifeVariant   = "life"
)

const noPods = `apiVersion: v1
kind: ResourceQuota
metadata: {name: no-pods}
spec: {hard: {pods: "0"}}
`

func valuesFile(chart string) string { return chart + "-values.yaml" }
func suppliedFile(i int) string      { return fmt.Sprintf("supplied-%d.yaml", i+1) }

func (p *Prover) scenario(trials []trial) *scenario.Scenario {
	s := &scenario.Scenario{
		FormatVersion: scenario.FormatVersion,
		Name:          "prove",
		Title:         "Findings of shoal check in the chart " + p.analysis.Name,
		Release:       p.request.Release,
		Addons:        p.addons(),
		Images:        p.Images,
	}
	for _, t := range trials {
		variant := scenario.Variant{
			Name: t.variant, Role: scenario.Naive, Summary: t.finding.Message, Hold: t.hold, Steps: p.withSupplied(t.steps),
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

func (p *Prover) withSupplied(steps []step) []step {
	var supplied []step
	for i := range p.Supplied {
		supplied = append(supplied, step{Apply: &scenario.Apply{File: suppliedFile(i)}})
	}
	// Until a quota has its status, the API server admits any pod.
	for _, o := range p.request.Existing.Objects {
		if o.GetKind() == "ResourceQuota" {
			counted := pattern{Read: timeline.Present, Of: kube.Name(o), Text: "{"}
			supplied = append(supplied, step{Require: &scenario.Check{Pattern: counted, Field: ".status.used"}})
		}
	}
	return append(supplied, steps...)
}

// addons lists what the chart's objects need in order to be accepted and to start.
func (p *Prover) addons() []scenario.Addon {
	in := p.analysis.Inputs[0]
	objects := in.Install.All()
	if in.Previous != nil {
		objects = append(objects, in.Previous.All()...)
	}
	addons := sets.New[scenario.Addon]()
	if p.via() == scenario.ViaArgoCD {
		addons.Insert(scenario.ArgoCD)
	}
	for _, o := range objects {
		if o.Group == plan.ClassGroup ||
			slices.ContainsFunc(o.Needs, func(n plan.Need) bool { return n.Group == plan.ClassGroup }) {
			addons.Insert(scenario.CSI)
		}
		if o.Kind == "PersistentVolumeClaim" || o.Kind == "StatefulSet" {
			addons.Insert(scenario.Storage)
		}
		switch o.Group {
		case "helm.toolkit.fluxcd.io", "source.toolkit.fluxcd.io", "kustomize.toolkit.fluxcd.io":
			addons.Insert(scenario.Flux)
		}
	}
	return sets.List(addons)
}

// write puts the scenario into dir, with all that it names.
func (p *Prover) write(dir string, s *scenario.Scenario) error {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(s), encoder.Close()); err != nil {
		return err
	}
	files := chartfile.Chart{
		{Name: scenario.FileName, Data: bytes.ReplaceAll(text.Bytes(), []byte(standIn), []byte("${namespace}"))},
	}
	if bytes.Contains(text.Bytes(), []byte(noPodsFile)) {
		files = append(files, chartfile.File{Name: noPodsFile, Data: []byte(noPods)})
	}
	for i, manifests := range p.Supplied {
		files = append(files, chartfile.File{Name: suppliedFile(i), Data: manifests})
	}
	err := errors.Join(files.Write(dir), p.writeChart(dir, currentChart, p.chart, p.request.Values))
	if err != nil || p.previous == nil {
		return err
	}
	return p.writeChart(dir, previousChart, p.previous, p.request.PreviousValues)
}

func (p *Prover) writeChart(dir, name string, chart chartfile.Chart, values chartfile.Values) error {
	merged, err := values.Merge(p.major())
	if err != nil {
		return err
	}
	text, err := yaml.Marshal(merged)
	return errors.Join(err, chart.Write(filepath.Join(dir, name)),
		store.Create(filepath.Join(dir, valuesFile(name)), text))
}
