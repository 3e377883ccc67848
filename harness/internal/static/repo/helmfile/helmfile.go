// Package helmfile reads the releases that helmfile would deploy from a repository. It runs no command that a template
// or a hook names, and reads no variable of the environment.
package helmfile

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	loader4 "helm.sh/helm/v4/pkg/chart/v2/loader"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

const (
	defaultEnvironment = "default"
	folderName         = "helmfile.d"
)

var (
	usualName   = regexp.MustCompile(`(^|/)helmfile(\.d/[^/]+)?\.ya?ml(\.gotmpl)?$`)
	hasReleases = regexp.MustCompile(`(?m)^releases:\s*(#.*)?$`)
)

// Read returns a group for each environment of each helmfile that no other includes.
func Read(t *tree.Tree) []graph.Group {
	files := t.Find(func(name string, text []byte) bool {
		seemsOne := hasReleases.Match(text) && bytes.Contains(text, []byte(" chart:"))
		return t.InScope(name) && (usualName.MatchString(name) || seemsOne)
	})
	// What has the usual name comes first, as it may include the others.
	usual := slices.DeleteFunc(slices.Clone(files), func(name string) bool { return !usualName.MatchString(name) })
	explorer := &tree.Explorer{Tree: t}
	for _, file := range slices.Concat(usual, files) {
		if explorer.Reached(file) {
			continue
		}
		start, own := file, []string{file}
		if folder := path.Dir(file); path.Base(folder) == folderName {
			start = folder
			own = slices.DeleteFunc(slices.Clone(usual), func(name string) bool { return path.Dir(name) != folder })
		}
		for _, w := range readEnvironments(t, start, own) {
			explorer.Keep(w)
		}
	}
	return explorer.Groups()
}

// readEnvironments reads the files once for each environment that they name, and else for the default one.
func readEnvironments(t *tree.Tree, start string, files []string) []*tree.Walk {
	read := func(environment string) *run {
		r := &run{Walk: t.Walk(start, files...), environment: environment, environments: sets.New[string]()}
		for _, file := range files {
			r.readFile(file, nil, nil)
		}
		return r
	}
	first := read(defaultEnvironment)
	others := sets.List(first.environments.Clone().Delete(defaultEnvironment))
	if len(others) == 0 {
		return []*tree.Walk{first.Walk}
	}
	var walks []*tree.Walk
	for _, environment := range sets.List(first.environments) {
		w := read(environment).Walk
		w.Name, w.Apart = start+" -e "+environment, true
		walks = append(walks, w)
	}
	return walks
}

// run is one call of helmfile.
type run struct {
	*tree.Walk
	environment  string
	environments sets.Set[string] // all that the files name
	// earlier lists the releases of the last file that had any. Helmfile goes through its files one after another.
	earlier []plan.ID
}

// readFile reads one helmfile, after those that it includes. parents lists the files that include it.
func (r *run) readFile(file string, overrides tree.Fields, parents []string) {
	if slices.Contains(parents, file) {
		r.Unresolvedf(graph.Place{File: file}, "it includes itself")
		return
	}
	l := &loader{run: r, folder: path.Dir(file), overrides: overrides}
	if err := l.load(file, nil); err != nil {
		r.Unresolvedf(graph.Place{File: file}, "its releases in the environment %s: %s", r.environment, r.Brief(err))
		return
	}
	for _, nested := range l.Helmfiles {
		values, err := l.merge(nested.Values, true)
		files, _ := fs.Glob(r.FS(), path.Join(l.folder, nested.Path)) // a bad pattern matches nothing
		if strings.Contains(nested.Path, "::") || len(files) == 0 || err != nil {
			r.Unresolvedf(graph.Place{File: file}, "the helmfile %s: %v", plain.URL(nested.Path),
				cmp.Or(err, errors.New("it is not in the repository")))
			continue
		}
		for _, name := range files {
			r.readFile(name, loader4.MergeMaps(overrides, values), append(parents, file))
		}
	}
	l.readReleases()
}
