package check

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/trace"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// site is where the user writes one release. Its paths are as the user would name them.
type site struct {
	// chart is the chart's folder, or "" if it has none in the user's tree.
	chart string
	// root is the folder outside which nothing may be changed.
	root string
	// values lists the files that may give the release values, with the last word last.
	values []valuesFile
	// whole stands for all that the user does not write: a declaration, an archive or a file of manifests.
	whole finding.Place
	// manifest gives the file of an object that is a plain manifest, or "". It may be nil.
	manifest func(*plan.Object) string

	// traced gives nil where there is no chart, or it cannot be traced.
	traced func() *trace.Map
	edited map[string][]byte // as in Checker
	texts  map[string]string
	lines  map[string][]string
	parsed map[string]trace.Manifests
}

type valuesFile struct {
	name        string
	declaration int // as in trace.ValuesFile
}

// siteOf is that of a chart which the user has named.
func siteOf(name string, l located) *site {
	s := &site{whole: finding.Place{File: filepath.ToSlash(name), Line: 1}}
	if info, err := os.Stat(Folder(name)); err == nil && info.IsDir() {
		s.chart, s.root = Folder(name), Folder(name)
		s.whole.File = s.inChart("Chart.yaml")
	} else if l.Chart.Manifests != nil && name != "-" {
		s.manifest = func(*plan.Object) string { return s.whole.File }
	}
	for _, file := range l.Values.Names {
		s.values = append(s.values, valuesFile{name: filepath.ToSlash(file)})
	}
	return s
}

// open lets the site trace the release's chart, which costs a rendering and so waits until a finding needs it.
func (s *site) open(ctx context.Context, r Request) {
	s.traced = sync.OnceValue(func() *trace.Map {
		if r.Chart == nil || r.Chart.Manifests != nil {
			return nil
		}
		traits := r.Deployers[0].Traits()
		r.Major, r.Manner, r.KubeVersion = traits.Major, traits.Manner, r.kubeVersion()
		traced, err := trace.Chart(ctx, r.Renderers, r.Request)
		if err != nil {
			return nil // each finding then stands at its object's first line
		}
		return traced
	})
}

// close lets go of what was read, which is too much to keep for a whole repository.
func (s *site) close() { s.traced, s.texts, s.lines, s.parsed = nil, nil, nil, nil }

// find gives nil for an object that cannot be traced.
func (s *site) find(o *plan.Object) *trace.Document {
	if s.traced == nil || o.Template == "" || o.InCRDs || s.traced() == nil {
		return nil
	}
	return s.traced().Find(o)
}

func (s *site) inChart(file string) string { return filepath.ToSlash(filepath.Join(s.chart, file)) }

// owns reports whether a file of the chart is in the user's tree.
func (s *site) owns(file string) bool {
	return s.chart != "" && file != "" && s.text(s.inChart(file)) != ""
}

// text is "" for a file that is not there.
func (s *site) text(file string) string {
	if _, read := s.texts[file]; !read {
		data, edited := s.edited[file]
		if info, err := os.Stat(file); !edited && err == nil && info.Mode().IsRegular() { // a pipe has been read already
			data, _ = plain.ReadFile(file, kube.MaxManifestBytes)
		}
		if s.texts == nil {
			s.texts, s.lines, s.parsed = map[string]string{}, map[string][]string{}, map[string]trace.Manifests{}
		}
		s.texts[file] = string(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")))
	}
	return s.texts[file]
}

// inManifests gives the line of a field in a file of plain manifests, or 0.
func (s *site) inManifests(file string, o *plan.Object, from int, field kube.Path) int {
	text := s.text(file)
	if _, parsed := s.parsed[file]; !parsed {
		s.parsed[file] = trace.ReadManifests(text)
	}
	return s.parsed[file].Line(o.Kind, o.Name, from, field)
}

// line is "" past the end of the file.
func (s *site) line(at finding.Place) string {
	text := s.text(at.File)
	if s.lines[at.File] == nil {
		s.lines[at.File] = strings.Split(text, "\n")
	}
	if lines := s.lines[at.File]; at.Line >= 1 && at.Line <= len(lines) {
		return strings.TrimRight(lines[at.Line-1], " \t")
	}
	return ""
}

// editedFiles gives the edits that bear on the chart, by their names in it.
func (s *site) editedFiles() map[string][]byte {
	files := map[string][]byte{}
	for file, data := range s.edited {
		if name, err := filepath.Rel(s.chart, file); s.chart != "" && err == nil && filepath.IsLocal(name) {
			files[filepath.ToSlash(name)] = data
		}
	}
	return files
}
