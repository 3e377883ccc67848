// Package chartfile holds a chart as plain files, which either major of Helm can load.
package chartfile

import (
	"io/fs"
	"path/filepath"
	"slices"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"

	"github.com/helm-shoal/shoal/harness/internal/store"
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
	loaded, err := loader.Load(path)
	if err != nil {
		return nil, err
	}
	return From(loaded), nil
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
		if err := store.WriteBytes(filepath.Join(dir, f.Name), f.Data); err != nil {
			return err
		}
	}
	return nil
}
