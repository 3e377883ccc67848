package argocd

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/fetch"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/version"
)

type helmSource struct {
	ReleaseName, Namespace, Values string
	ValuesObject                   tree.Fields
	ValueFiles                     []string
	Parameters                     []struct {
		Name, Value string
		ForceString bool
	}
	FileParameters []struct{ Name, Path string }

	IgnoreMissingValueFiles, SkipCRDs, SkipSchemaValidation bool
}

// readChart gives the release the chart and the values of one of its sources.
func (r *reader) readChart(release *graph.Release, s source, all []source) {
	helm, isOCI := cmp.Or(s.Helm, &helmSource{}), strings.HasPrefix(s.RepoURL, "oci://")
	switch {
	case s.Chart != "" && strings.Contains(s.RepoURL, "://") && !isOCI:
		release.Chart = graph.Chart{Repository: s.RepoURL, Name: s.Chart, Version: s.TargetRevision}
	case s.Chart != "" && !isOCI: // a registry is written with no scheme
		release.Chart = graph.Chart{Repository: "oci://" + s.RepoURL, Name: s.Chart, Version: s.TargetRevision}
	case isOCI:
		release.Chart = graph.OCI(s.RepoURL, s.TargetRevision)
	case !r.Is(s.RepoURL, s.folder()):
		release.Chart = graph.Chart{Git: s.RepoURL, Path: s.folder(), Version: cmp.Or(s.TargetRevision, "HEAD")}
	case r.IsChart(s.folder()):
		release.Chart.Path = s.folder()
		r.Reach(path.Join(s.folder(), "Chart.yaml"))
	default:
		release.Failf("the repository has no chart in %s", s.folder())
		return
	}

	expand := variablesOf(release, s).Replace
	release.Name, release.Namespace = cmp.Or(helm.ReleaseName, release.Name), cmp.Or(helm.Namespace, release.Namespace)
	release.Options.SkipCRDs, release.Options.SkipSchema = helm.SkipCRDs, helm.SkipSchemaValidation
	for _, name := range helm.ValueFiles {
		release.Layers = append(release.Layers, r.valueFiles(release, expand(name), helm.IgnoreMissingValueFiles, all)...)
	}
	inline := []byte(helm.Values)
	if helm.ValuesObject != nil {
		inline, _ = kube.Encode(helm.ValuesObject) // it came from JSON
	}
	release.Layers = append(release.Layers, graph.Layer{Data: inline, File: release.File})

	flags := &release.Flags
	for _, p := range helm.Parameters {
		if assignment := p.Name + "=" + escaped(expand(p.Value)); p.ForceString {
			flags.SetString = append(flags.SetString, assignment)
		} else {
			flags.Set = append(flags.Set, assignment)
		}
	}
	for _, p := range helm.FileParameters {
		if files := r.valueFiles(release, expand(p.Path), false, all); len(files) > 0 && files[0].InChart == "" {
			flags.SetLiteral = append(flags.SetLiteral, p.Name+"="+string(files[0].Data))
		} else {
			release.Missf("the value %s is in a file outside the repository", p.Name)
		}
	}
}

// variablesOf replaces those of Argo CD's build environment that the repository shows.
func variablesOf(app *graph.Release, s source) *strings.Replacer {
	var pairs []string
	for _, variable := range [][2]string{ // a name comes before any that it begins with
		{"NAMESPACE", app.Namespace}, {"NAME", app.ID.Name}, {"SOURCE_PATH", s.Path}, {"SOURCE_REPO_URL", s.RepoURL},
		{"SOURCE_TARGET_REVISION", s.TargetRevision},
	} {
		name := "ARGOCD_APP_" + variable[0]
		pairs = append(pairs, "${"+name+"}", variable[1], "$"+name, variable[1])
	}
	return strings.NewReplacer(pairs...)
}

var anyComma = regexp.MustCompile(`\\?,`)

// escaped keeps Helm from splitting a parameter at its commas, unless it is written as a list.
func escaped(value string) string {
	if strings.HasPrefix(value, "{") && strings.HasSuffix(value, "}") {
		return value
	}
	return anyComma.ReplaceAllString(value, `\,`)
}

// valueFiles reads one entry of valueFiles, which may be a pattern.
func (r *reader) valueFiles(release *graph.Release, name string, optional bool, sources []source) (layers []graph.Layer) {
	pattern := path.Join(release.Chart.Path, name)
	ref, inRef, _ := strings.Cut(name, "/")
	i := slices.IndexFunc(sources, func(s source) bool { return s.Ref != "" && "$"+s.Ref == ref })
	switch {
	case i >= 0 && r.Is(sources[i].RepoURL, path.Dir(tree.Clean(inRef))):
		pattern = tree.Clean(inRef)
	case i >= 0 || strings.Contains(name, "://"):
		release.Missf("the values in %s are not in this repository", plain.URL(name))
		return nil
	case !release.Chart.Local():
		return []graph.Layer{{InChart: tree.Clean(name), Optional: optional}}
	case path.IsAbs(name):
		pattern = tree.Clean(name)
	}

	files, _ := fs.Glob(r.FS(), pattern) // a bad pattern matches nothing
	if len(files) == 0 && !optional {
		release.Failf("the repository has no values file %s", pattern)
	}
	for _, file := range files {
		data, err := r.Text(file)
		if err != nil {
			release.Failf("%v", err)
		}
		layers = append(layers, graph.Layer{Data: data, File: file})
	}
	return layers
}

// render returns the objects of a release whose chart is in the repository. Its dependencies are not fetched for that.
func (r *reader) render(release *graph.Release) ([]tree.Object, error) {
	chart := &render.Source{Path: filepath.Join(r.Root, release.Chart.Path)}
	(&fetch.Fetcher{Offline: true}).Complete(context.Background(), chart)
	values, err := release.Values(chart.Read)
	if err != nil {
		return nil, err
	}
	result, err := render.Here(render.Request{
		Chart: chart, Values: values, Release: release.Name, Namespace: release.Namespace,
		KubeVersion: version.Kubernetes, Major: 3, Manner: render.Manner{AsTemplate: true},
	})
	if err != nil {
		return nil, errors.New(r.Brief(err))
	}
	var objects []tree.Object
	for _, d := range result.Install {
		_, inChart, _ := strings.Cut(d.Template, "/")
		items, _ := kube.DecodeJSON(result.Contents[d.Content]) // the release's own check says what is wrong
		for _, item := range items {
			objects = append(objects, tree.Object{Object: item, Place: graph.Place{File: path.Join(release.Chart.Path, inChart)}})
		}
	}
	return objects, nil
}
