package render

import (
	"encoding/json"
	"slices"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"
	chart4 "helm.sh/helm/v4/pkg/chart/v2"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// mostRemembered is how many bytes of text a memory may have parsed before it starts anew.
const mostRemembered = 24 * plain.MiB

// memory has what a process has parsed for earlier requests. One check renders a chart many times, and each rendering
// has nearly the same files and prints nearly the same documents.
type memory struct {
	charts    map[string]*readChart     // by their Source, as JSON
	documents map[string]parsedDocument // by their text
	schemas   map[string]compiledSchema // by their text
	varying   map[string]bool           // whether each template varies, by its text
	apis      map[string][]string       // those that each CRD defines, by its JSON
	served    map[string][]string       // the built-in APIs, by the version of Kubernetes
	size      int
}

func newMemory() *memory {
	return &memory{
		charts:    map[string]*readChart{},
		documents: map[string]parsedDocument{},
		schemas:   map[string]compiledSchema{},
		varying:   map[string]bool{},
		apis:      map[string][]string{},
		served:    map[string][]string{},
	}
}

// parsedDocument is a document as JSON, which is nil for one of only comments.
type parsedDocument struct {
	json     json.RawMessage
	repeated RepeatedKey
}

// compiledSchema is a values.schema.json, with the addresses outside it to which it refers.
type compiledSchema struct {
	*jsonschema.Schema
	outside []string
	err     error // why it does not compile
}

// builtInAPIs lists those that a version of Kubernetes serves.
func (m *memory) builtInAPIs(kubeVersion string) []string {
	if m.served[kubeVersion] == nil {
		m.served[kubeVersion] = kube.ServedAPIs(kube.Minor(kubeVersion))
	}
	return m.served[kubeVersion]
}

// readChart is a chart as it is loaded. Helm changes the chart that it renders, so each rendering takes a copy.
type readChart struct {
	files chartfile.Chart
	helm3 *chart.Chart
	helm4 *chart4.Chart // nil until it is asked for
}

// chart loads a source, unless it has done so before.
func (m *memory) chart(source *Source) (*readChart, error) {
	var key []byte
	if source.Path != "" { // a chart that is given by its files seldom comes twice
		key, _ = json.Marshal(source) // it holds only text and bytes
	}
	if known := m.charts[string(key)]; known != nil {
		return known, nil
	}
	loaded, err := m.load(source)
	if err != nil {
		return nil, err
	}
	read := &readChart{files: chartfile.From(loaded), helm3: loaded}
	if key != nil {
		m.charts[string(key)] = read
		for _, f := range read.files {
			m.size += len(f.Data)
		}
	}
	return read, nil
}

func (m *memory) load(source *Source) (*chart.Chart, error) {
	if source.Path != "" && !source.isAltered() {
		return chartfile.Open(source.Path)
	}
	files, err := source.read(func(path string) (chartfile.Chart, error) {
		onDisk, err := m.chart(&Source{Path: path})
		if err != nil {
			return nil, err
		}
		return slices.Clone(onDisk.files), nil
	})
	if err != nil {
		return nil, err
	}
	return files.Load()
}

func (c *readChart) forHelm3() *chart.Chart { return copyOfHelm3(c.helm3) }

func (c *readChart) forHelm4() (_ *chart4.Chart, err error) {
	if c.helm4 == nil {
		if c.helm4, err = c.files.Load4(); err != nil {
			c.helm4 = nil
			return nil, err
		}
	}
	return copyOfHelm4(c.helm4), nil
}

// copyOfHelm3 copies all that Helm or a Narrowing may change: the dependencies, the values and the list of templates.
func copyOfHelm3(original *chart.Chart) *chart.Chart {
	c := *original
	c.Metadata = new(*original.Metadata)
	c.Metadata.Dependencies = copies(original.Metadata.Dependencies)
	c.Values = runtime.DeepCopyJSON(original.Values)
	c.Templates = slices.Clone(original.Templates)
	c.SetDependencies()
	for _, sub := range original.Dependencies() {
		c.AddDependency(copyOfHelm3(sub))
	}
	return &c
}

// copyOfHelm4 is copyOfHelm3 with Helm 4's types.
func copyOfHelm4(original *chart4.Chart) *chart4.Chart {
	c := *original
	c.Metadata = new(*original.Metadata)
	c.Metadata.Dependencies = copies(original.Metadata.Dependencies)
	c.Values = runtime.DeepCopyJSON(original.Values)
	c.Templates = slices.Clone(original.Templates)
	c.SetDependencies()
	for _, sub := range original.Dependencies() {
		c.AddDependency(copyOfHelm4(sub))
	}
	return &c
}

// copies gives a list of pointers to copies. None is nil, since Helm does not load a chart with an empty dependency.
func copies[T any](originals []*T) []*T {
	all := slices.Clone(originals)
	for i, original := range originals {
		all[i] = new(*original)
	}
	return all
}
