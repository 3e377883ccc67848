package subject

import (
	"bytes"
	"errors"
	"fmt"
	"path/filepath"

	"go.yaml.in/yaml/v3"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

func valuesFile(chart string) string { return chart + "-values.yaml" }
func suppliedFile(i int) string      { return fmt.Sprintf("supplied-%d.yaml", i+1) }

// WriteFiles puts into dir the charts, their values and the supplied manifests.
func (s *Subject) WriteFiles(dir string) error {
	var supplied chartfile.Chart
	for i, manifests := range s.Supplied {
		supplied = append(supplied, chartfile.File{Name: suppliedFile(i), Data: manifests})
	}
	err := errors.Join(supplied.Write(dir), s.WriteChart(dir, CurrentChart, s.Chart, s.Request.Values))
	if err != nil || s.Previous == nil {
		return err
	}
	return s.WriteChart(dir, PreviousChart, s.Previous, s.Request.PreviousValues)
}

// WriteChart puts one chart into dir, as Source names it.
func (s *Subject) WriteChart(dir, name string, chart chartfile.Chart, values chartfile.Values) error {
	merged, err := values.Merge(s.Major())
	if err != nil {
		return err
	}
	text, err := yaml.Marshal(merged)
	return errors.Join(err, chart.Write(filepath.Join(dir, name)),
		store.Create(filepath.Join(dir, valuesFile(name)), text))
}

// WriteScenario writes a scenario's own file.
func (s *Subject) WriteScenario(file string, written *scenario.Scenario) error {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	if err := errors.Join(encoder.Encode(written), encoder.Close()); err != nil {
		return err
	}
	return store.Create(file, bytes.ReplaceAll(text.Bytes(), []byte(s.Request.Namespace), []byte("${namespace}")))
}
