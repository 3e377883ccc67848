package argocd

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	"sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// source is one of an Application's.
type source struct {
	RepoURL, Path, Chart, TargetRevision, Ref string

	Helm      *helmSource
	Kustomize *kustomizeSource
	Directory *directorySource
	Plugin    *struct{ Name string }
}

type directorySource struct {
	Recurse          bool
	Include, Exclude string
}

// kustomizeSource has what Argo CD writes into the kustomization, as far as it bears on a rule.
type kustomizeSource struct {
	NamePrefix, NameSuffix, Namespace string
	Components                        []string
	Patches                           []tree.Fields
}

func (s source) folder() string { return tree.Clean(s.Path) }

// isChart decides as Argo CD does: by the block that the source has, and else by the files in its folder.
func (r *reader) isChart(s source) bool {
	switch {
	case s.Plugin != nil:
		return false
	case s.Chart != "" || s.Helm != nil && s.Path != "":
		return true
	case s.Kustomize != nil || s.Directory != nil || s.Path == "":
		return false
	}
	return r.Is(s.RepoURL, s.folder()) && r.IsChart(s.folder()) && r.Kustomization(s.folder()) == ""
}

// readManifests returns the objects of a source that is no chart.
func (r *reader) readManifests(app *graph.Release, s source) (objects []tree.Object) {
	var err error
	switch folder := s.folder(); {
	case s.Path == "" && s.Ref != "":
	case s.Plugin != nil:
		app.Missf("its manifests come from a plugin, which is not run")
	case !r.Is(s.RepoURL, folder):
		app.Missf("its manifests are in %s, which is not this repository", plain.URL(s.RepoURL))
	case !r.Has(folder):
		app.Missf("the repository has no folder %s", folder)
	case s.Directory == nil && r.Kustomization(folder) != "":
		var dropped []string
		objects, dropped, err = r.Kustomize(folder, r.edited(folder, s.Kustomize))
		app.Missing = append(app.Missing, dropped...)
	default:
		objects, err = r.readDirectory(app, folder, cmp.Or(s.Directory, &directorySource{}))
	}
	if err != nil {
		app.Missf("%v", err)
	}
	return objects
}

// edited returns the folder's kustomization with the source's changes, or nil if it stays as it is.
func (r *reader) edited(folder string, edit *kustomizeSource) []byte {
	var k tree.Fields
	text, _ := r.Text(r.Kustomization(folder)) // the build says what is wrong with it
	if edit == nil || yaml.Unmarshal(text, &k) != nil || k == nil {
		return nil
	}
	for key, value := range map[string]string{
		"namePrefix": edit.NamePrefix, "nameSuffix": edit.NameSuffix, "namespace": edit.Namespace,
	} {
		if value != "" {
			k[key] = value
		}
	}
	components, _ := k["components"].([]any)
	for _, component := range edit.Components {
		components = append(components, component)
	}
	k["components"], k["patches"] = components, append(kube.Maps(k, "patches"), edit.Patches...)
	text, _ = yaml.Marshal(k) // it came from YAML
	return text
}

func (r *reader) readDirectory(app *graph.Release, folder string, d *directorySource) (objects []tree.Object, err error) {
	include, includeErr := glob.Compile(cmp.Or(d.Include, "*"))
	exclude, excludeErr := glob.Compile(d.Exclude)
	if err := errors.Join(includeErr, excludeErr); err != nil {
		return nil, fmt.Errorf("its include or exclude is no pattern: %w", err)
	}
	err = fs.WalkDir(r.FS(), folder, func(name string, entry fs.DirEntry, err error) error {
		relative := strings.TrimPrefix(name, folder+"/")
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != folder && (!d.Recurse || entry.Name() == ".git"):
			return fs.SkipDir
		case entry.IsDir() || !include.Match(relative) || exclude.Match(relative):
		case path.Ext(name) == ".jsonnet":
			app.Missf("it has Jsonnet, which is not evaluated")
		case slices.Contains([]string{".yaml", ".yml", ".json"}, path.Ext(name)):
			r.Reach(name)
			if text, _ := r.Text(name); bytes.Contains(text, []byte("+argocd:skip-file-rendering")) {
				return nil
			}
			more, err := r.Objects(name)
			if objects = append(objects, more...); err != nil {
				app.Missf("%v", err)
			}
		}
		return nil
	})
	return objects, err
}
