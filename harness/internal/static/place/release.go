package place

import (
	"bytes"
	"os"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/source"
)

// OfRelease is the site of a release of a repository. usersValues are the files of values that the user has named,
// which apply only to a chart that nothing in the repository deploys.
func OfRelease(r *graph.Release, in *source.Revision, usersValues []string) *Site {
	line := max(1, r.Line) // the first line stands in for an unknown one
	s := &Site{Root: in.Top, Whole: finding.Place{File: in.Path(r.File), Line: line}, declared: r.ID.Name}
	if folder := in.Path(r.Chart.Path); r.Chart.Local() && isFolder(folder) {
		s.Chart = folder
	}
	s.Manifest = func(o *plan.Object) string {
		// A comment before each of the release's plain manifests names its file.
		comment := []byte("# Source: " + o.Template + "\n")
		if o.Template != "" && bytes.Contains(r.Manifests, comment) {
			return in.Path(o.Template)
		}
		return ""
	}

	for _, layer := range slices.Concat(r.Defaults, r.Layers) {
		isInDeclaration := layer.File == r.File && !r.Alone
		if layer.InChart != "" && s.Chart != "" {
			s.Values = append(s.Values, ValuesFile{Name: s.InChart(layer.InChart)})
		} else if layer.File != "" && !isInDeclaration {
			s.Values = append(s.Values, ValuesFile{Name: in.Path(layer.File)})
		}
	}
	if !r.Alone { // the values in the declaration itself override those of the files
		s.Values = append(s.Values, ValuesFile{Name: s.Whole.File, Declaration: s.Whole.Line})
		return s
	}
	for _, name := range usersValues {
		s.Values = append(s.Values, ValuesFile{Name: name})
	}
	return s
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}
