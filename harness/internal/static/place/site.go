// Package place gives a finding its line in the user's tree, and the excerpt of that line.
package place

import (
	"context"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/static/trace"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// Site is where the user writes one release. Its paths are as the user would name them.
type Site struct {
	// Chart is the chart's folder, or "" if it has none in the user's tree.
	Chart string
	// Root is the folder outside which nothing may be changed.
	Root string
	// Values lists the files that may give the release values. Each overrides those before it.
	Values []ValuesFile
	// Whole is the place of a finding that has no better one: the release's declaration, or else the first line of the
	// Chart.yaml, the archive or the file of manifests.
	Whole finding.Place
	// Manifest gives the file of an object that is a plain manifest, or "". It may be nil.
	Manifest func(*plan.Object) string

	// declared is the name of the release's declaration, or "".
	declared string

	// Open sets these three. Each function does its work only when it is first called.
	traced           func() *trace.Map
	learnSecretsOnce func()
	edited           render.Edited

	// files has those that have been read, by name.
	files map[string]*file
}

// ValuesFile names a file that may give values.
type ValuesFile struct {
	Name        string
	Declaration int // as in trace.ValuesFile
}

// file is a file of the user's that has been read.
type file struct {
	text string
	// shown has its lines as they may be quoted.
	shown     func() []string
	manifests func() trace.Manifests
	values    func() trace.ValuesFile
}

// OfChart is the site of a chart that the user has named. folder is "" if it is no folder.
func OfChart(name, folder string, r change.Request) *Site {
	s := &Site{Chart: folder, Root: folder, Whole: finding.Place{File: filepath.ToSlash(name), Line: 1}}
	isStandardInput := name == "-"
	if folder != "" {
		s.Whole.File = s.InChart("Chart.yaml")
	} else if r.Chart.Manifests != nil && !isStandardInput {
		s.Manifest = func(*plan.Object) string { return s.Whole.File }
	}
	for _, valuesFile := range r.Values.Names {
		s.Values = append(s.Values, ValuesFile{Name: filepath.ToSlash(valuesFile)})
	}
	return s
}

// Open tells the site how its release was rendered, and what came of it. To trace the objects of the hits costs
// another rendering, and so waits until a finding needs it.
func (s *Site) Open(ctx context.Context, r change.Request, rendered *plan.Release, hits []rule.Hit) {
	s.edited = r.Chart.Edited
	s.learnSecretsOnce = sync.OnceFunc(func() { learnSecrets(rendered) })
	s.traced = sync.OnceValue(func() *trace.Map {
		if r.Chart.Manifests != nil {
			return nil // plain manifests have no templates to trace
		}
		objects, rendering := objectsOf(hits), r.RenderingBy(r.Deployers[0])
		rendering.InstallOnly = hasAll(rendered, objects)
		traced, err := trace.Chart(ctx, r.Renderers, rendering, objects)
		if err != nil {
			return nil // each finding then stands at its object's first line
		}
		return traced
	})
}

// objectsOf lists the objects that hits are about, or whose correction they ask for.
func objectsOf(hits []rule.Hit) []*plan.Object {
	var objects []*plan.Object
	for _, hit := range hits {
		objects = append(append(objects, hit.Object), hit.Others...)
		for _, c := range hit.Corrections {
			objects = append(append(objects, c.Object), c.Others...)
		}
	}
	return objects
}

// hasAll reports whether the release has each of the objects, just as it is.
func hasAll(release *plan.Release, objects []*plan.Object) bool {
	fields := map[plan.ID]map[string]any{}
	for _, o := range release.All() {
		fields[o.ID] = o.Fields
	}
	return !slices.ContainsFunc(objects, func(o *plan.Object) bool { return !reflect.DeepEqual(fields[o.ID], o.Fields) })
}

// Close lets go of what was read, which is too much to keep for a whole repository.
func (s *Site) Close() {
	s.traced = nil
	s.learnSecretsOnce = nil
	s.files = nil
}

// Traced leads from what the chart renders to its lines. It is nil where there is no chart, or it cannot be traced.
func (s *Site) Traced() *trace.Map {
	if s.traced == nil {
		return nil
	}
	return s.traced()
}

// find gives an object as its template has printed it, or nil if it cannot be traced.
func (s *Site) find(o *plan.Object) *trace.Document {
	if o.Template == "" || o.InCRDs || s.Traced() == nil {
		return nil
	}
	return s.Traced().Find(o)
}

// InChart gives a file of the chart as the user would name it.
func (s *Site) InChart(name string) string { return filepath.ToSlash(filepath.Join(s.Chart, name)) }

// Owns reports whether a file of the chart is in the user's tree.
func (s *Site) Owns(name string) bool {
	return s.Chart != "" && name != "" && s.Text(s.InChart(name)) != ""
}

// Text gives the content of a file, with Unix line ends. It is "" for a file that is not there.
func (s *Site) Text(name string) string { return s.file(name).text }

func (s *Site) file(name string) *file {
	if s.files[name] != nil {
		return s.files[name]
	}
	text := strings.ReplaceAll(string(s.read(name)), "\r\n", "\n")
	if s.files == nil {
		s.files = map[string]*file{}
	}
	s.files[name] = &file{
		text:      text,
		shown:     sync.OnceValue(func() []string { return secret.HideLines(text) }),
		manifests: sync.OnceValue(func() trace.Manifests { return trace.ReadManifests(text) }),
		values:    sync.OnceValue(func() trace.ValuesFile { return trace.ReadValues(text) }),
	}
	return s.files[name]
}

// read gives a file's content, or what a patch is about to make of it.
func (s *Site) read(name string) []byte {
	if data, isEdited := s.edited[store.IDOf(name)]; isEdited {
		return data
	}
	if info, err := os.Stat(name); err != nil || !info.Mode().IsRegular() {
		return nil // it is not there, or it is a pipe, which cannot be read a second time
	}
	data, _ := plain.ReadFile(name, kube.MaxManifestBytes) // one that cannot be read has no lines
	return data
}

// inManifests gives the line of a field in a file of plain manifests, or 0 if the object is not there. The search for
// the object begins at the line from.
func (s *Site) inManifests(name string, o *plan.Object, from int, field kube.Path) int {
	return s.file(name).manifests().Line(o.Kind, o.Name, from, field)
}
