package render

import (
	"fmt"
	"maps"
	"path"
	"path/filepath"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v3/pkg/chart"
	"sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// Edited is the new content of some files. It goes by their identity on disk, since two charts may share a file.
type Edited map[store.FileID][]byte

// Source is a chart, or manifests that were rendered elsewhere. One of the first three fields is set.
type Source struct {
	Path      string // a folder or an archive
	Files     chartfile.Chart
	Manifests []byte

	// Beside are manifests that are deployed together with the chart.
	Beside []byte
	// Dependencies are laid into the chart's charts/ folder, and Lacks names those that could not be had.
	Dependencies []*Source
	Lacks        []string
	// Defaults, if not nil, take the place of the chart's values.yaml.
	Defaults []byte
	// BuildMetadata, if set, takes the place of what the chart's version has after a +.
	BuildMetadata string
	// Edited has the content of files that are to be taken as changed, wherever the chart or a dependency has them.
	Edited Edited
	// PostRenderers change what the chart renders: hooks too, unless SparesHooks.
	PostRenderers []helmv2.Kustomize
	SparesHooks   bool
}

// Read returns the chart's files, with its dependencies and its defaults in place.
func (s *Source) Read() (chartfile.Chart, error) { return s.read(chartfile.Read) }

// reader gives the files of the folder or the archive at a path, in a list of their own.
type reader func(path string) (chartfile.Chart, error)

func (s *Source) read(fromDisk reader) (chartfile.Chart, error) {
	files, err := s.ownFiles(fromDisk)
	if err != nil {
		return nil, err
	}
	if s.BuildMetadata != "" {
		if err := setBuildMetadata(files, s.BuildMetadata); err != nil {
			return nil, err
		}
	}
	if s.Defaults != nil {
		secret.Notice(string(s.Defaults)) // so that messages hide any secret among them
		files = slices.DeleteFunc(files, func(f chartfile.File) bool { return f.Name == "values.yaml" })
		files = append(files, chartfile.File{Name: "values.yaml", Data: s.Defaults})
	}
	for i, dependency := range s.Dependencies {
		dependencyFiles, err := dependency.With(s.Edited).read(fromDisk)
		if err != nil {
			return nil, err
		}
		// Any folder will do, as Helm goes by the name in Chart.yaml.
		folder := fmt.Sprintf("charts/fetched-%d", i)
		for _, f := range dependencyFiles {
			files = append(files, chartfile.File{Name: path.Join(folder, f.Name), Data: f.Data})
		}
	}
	return files, nil
}

// setBuildMetadata changes the version in a chart's own Chart.yaml.
func setBuildMetadata(files chartfile.Chart, build string) error {
	at := slices.IndexFunc(files, func(f chartfile.File) bool { return f.Name == "Chart.yaml" })
	if at < 0 {
		return nil // loading the chart tells of that
	}
	var metadata chart.Metadata
	if err := yaml.Unmarshal(files[at].Data, &metadata); err != nil {
		return err
	}
	withoutBuild, _, _ := strings.Cut(metadata.Version, "+")
	metadata.Version = withoutBuild + "+" + build
	data, err := yaml.Marshal(metadata)
	files[at].Data = data
	return err
}

// ownFiles returns a copy of the chart's own files, with the edits.
func (s *Source) ownFiles(fromDisk reader) (chartfile.Chart, error) {
	if s.Path == "" {
		return slices.Clone(s.Files), nil
	}
	files, err := fromDisk(s.Path)
	if err != nil {
		return nil, err
	}
	if len(s.Edited) == 0 {
		return files, nil
	}
	for i, f := range files {
		id := store.IDOf(filepath.Join(s.Path, f.Name))
		if data, isEdited := s.Edited[id]; isEdited {
			files[i].Data = data
		}
	}
	return files, nil
}

// With returns a copy in which further files are edited.
func (s *Source) With(edited Edited) *Source {
	changed := *s
	changed.Edited = Edited{}
	maps.Copy(changed.Edited, s.Edited)
	maps.Copy(changed.Edited, edited)
	return &changed
}

// isAltered reports whether the chart's files differ from those at its Path.
func (s *Source) isAltered() bool {
	return s.Defaults != nil || len(s.Dependencies) > 0 || len(s.Edited) > 0 || s.BuildMetadata != ""
}
