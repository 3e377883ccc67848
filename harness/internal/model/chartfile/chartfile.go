// Package chartfile holds a chart and its values as plain files, which either major of Helm can load.
package chartfile

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v4/pkg/chart/loader/archive"
	chart4 "helm.sh/helm/v4/pkg/chart/v2"
	loader4 "helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// File is one file of a chart. Its name is relative to the chart's folder.
type File struct {
	Name string
	Data []byte
}

// Chart is all the files of a chart, those of its subcharts included.
type Chart []File

// Read reads a folder or an archive as Helm does, with .helmignore and symbolic links.
func Read(path string) (Chart, error) {
	loaded, err := Open(path)
	if err != nil {
		return nil, err
	}
	return From(loaded), nil
}

// Open is Read, with the chart as Helm 3 holds it.
func Open(path string) (*chart.Chart, error) {
	if err := checkSize(path); err != nil {
		return nil, err
	}
	loaded, err := loader.Load(path)
	if err != nil {
		return nil, withLineInChart(err, path)
	}
	From(loaded).NoticeSecrets()
	return loaded, nil
}

// withLineInChart is withLine for an error of Helm about one of the files of YAML in a chart's own folder.
func withLineInChart(err error, folder string) error {
	for _, name := range []string{"Chart.yaml", "values.yaml"} {
		cause, isAboutFile := strings.CutPrefix(err.Error(), "cannot load "+name+": ")
		if !isAboutFile {
			continue
		}
		if file, readErr := os.ReadFile(filepath.Join(folder, name)); readErr == nil { // an archive has no such file
			return fmt.Errorf("cannot load %s: %w", name, withLine(errors.New(cause), file))
		}
	}
	return err
}

// NoticeSecrets goes over the files of a chart and of its subcharts that hold values and addresses.
func (c Chart) NoticeSecrets() {
	for _, f := range c.Unpacked() {
		if slices.Contains([]string{"values.yaml", "Chart.yaml", "requirements.yaml"}, path.Base(f.Name)) {
			secret.Notice(string(f.Data))
		}
	}
}

// From takes the files of a loaded chart.
func From(loaded *chart.Chart) Chart {
	files := make(Chart, len(loaded.Raw))
	for i, f := range loaded.Raw {
		files[i] = File{f.Name, f.Data}
	}
	return files
}

// ReadFS reads a built-in chart.
func ReadFS(fsys fs.FS, dir string) (Chart, error) {
	var files Chart
	err := fs.WalkDir(fsys, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(fsys, name)
		files = append(files, File{name[len(dir)+1:], data})
		return err
	})
	return files, err
}

// Load gives the chart to Helm 3.
func (c Chart) Load() (*chart.Chart, error) {
	files := make([]*loader.BufferedFile, len(c))
	for i, f := range c {
		files[i] = &loader.BufferedFile{Name: f.Name, Data: f.Data}
	}
	return loader.LoadFiles(files)
}

// Load4 gives the chart to Helm 4.
func (c Chart) Load4() (*chart4.Chart, error) {
	files := make([]*archive.BufferedFile, len(c))
	for i, f := range c {
		files[i] = &archive.BufferedFile{Name: f.Name, Data: f.Data}
	}
	return loader4.LoadFiles(files)
}

// Unpacked returns the files with those of each packed subchart in place of its archive.
func (c Chart) Unpacked() Chart {
	var files Chart
	for _, f := range c {
		if path.Ext(f.Name) != ".tgz" {
			files = append(files, f)
			continue
		}
		packed, _ := loader.LoadArchiveFiles(bytes.NewReader(f.Data)) // an archive that is no chart holds none
		var inner Chart
		for _, p := range packed {
			inner = append(inner, File{path.Join(f.Name, p.Name), p.Data})
		}
		files = append(files, inner.Unpacked()...)
	}
	return files
}

// Map returns a copy with change applied to the content of each file.
func (c Chart) Map(change func([]byte) []byte) Chart {
	c = slices.Clone(c)
	for i := range c {
		c[i].Data = change(c[i].Data)
	}
	return c
}

// Write puts the files into a folder.
func (c Chart) Write(dir string) error {
	for _, f := range c {
		if err := store.Create(filepath.Join(dir, f.Name), f.Data); err != nil {
			return err
		}
	}
	return nil
}

var kindLine = regexp.MustCompile(`\bkind: *["']?(\w+)`)

// Kinds lists the kinds that the chart's text names. It is a guess, for where the chart cannot be rendered.
func (c Chart) Kinds() []string {
	kinds := sets.New[string]()
	for _, f := range c.Unpacked() {
		for _, match := range kindLine.FindAllSubmatch(f.Data, -1) {
			kinds.Insert(string(match[1]))
		}
	}
	return sets.List(kinds)
}

// Metadata reads the Chart.yaml of a folder alone. It is empty if it cannot be read, and Open then says why.
func Metadata(folder string) chart.Metadata {
	var metadata chart.Metadata
	for _, name := range []string{"Chart.yaml", "requirements.yaml"} { // the second has the dependencies of apiVersion v1
		data, _ := plain.ReadFile(filepath.Join(folder, name), MaxValuesBytes)
		_ = yaml.Unmarshal(data, &metadata)
	}
	return metadata
}
