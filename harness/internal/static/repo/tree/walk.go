package tree

import (
	"cmp"
	"errors"
	"path"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/static/graph"
)

// Walk follows one starting point of a repository to all that it deploys. The group's name is that starting point.
type Walk struct {
	*Tree
	graph.Group

	own  []string // the files that it starts from
	read sets.Set[string]
}

// Walk starts one at a folder or a file.
func (t *Tree) Walk(start string, own ...string) *Walk {
	return &Walk{Tree: t, Group: graph.Group{Name: start}, own: own, read: sets.New(own...)}
}

// Reach records that a file or a chart is deployed from here, and so is no starting point itself.
func (w *Walk) Reach(name string) { w.read.Insert(name) }

// Start returns the objects at the starting point: what its kustomization builds, or else those of the files in it.
func (w *Walk) Start() []Object {
	if w.Kustomization(w.Name) != "" && slices.Contains(w.own, w.Kustomization(w.Name)) {
		objects, dropped, err := w.Kustomize(w.Name, nil)
		if err != nil {
			dropped = append(dropped, err.Error())
		}
		for _, why := range dropped {
			w.Unresolvedf(graph.Place{File: w.Kustomization(w.Name)}, "%s", why)
		}
		return objects
	}
	var objects []Object
	for _, name := range w.loose {
		if path.Dir(name) != w.Name {
			continue
		}
		more, err := w.Objects(name)
		if !slices.Contains(w.own, name) { // it may hold values for a release, and any release of its own has been found
			more = slices.DeleteFunc(more, func(o Object) bool { return o.GetAPIVersion() != "v1" })
		} else if err != nil {
			w.Unresolvedf(graph.Place{File: name}, "it cannot be read: %v", cmp.Or(errors.Unwrap(err), err))
		}
		objects = append(objects, more...)
	}
	return objects
}

// Explorer finds the starting points of a repository: the walks that no other walk leads to.
type Explorer struct {
	*Tree
	walks []*Walk
}

// Keep takes a walk that has been followed to its ends.
func (e *Explorer) Keep(w *Walk) { e.walks = append(e.walks, w) }

// Reached reports whether a walk has come to a file or a chart.
func (e *Explorer) Reached(name string) bool { return reaches(e.walks, name) }

func reaches(walks []*Walk, name string) bool {
	return slices.ContainsFunc(walks, func(w *Walk) bool { return w.read.Has(name) })
}

// Cover follows further walks until each of the files in scope has been reached. A walk starts at each outermost
// kustomization that includes the file, and else at the file's folder.
func (e *Explorer) Cover(files []string, follow func(*Walk)) {
	for _, file := range files {
		if e.Reached(file) {
			continue
		}
		overlays := e.outermost(file, sets.New[string]())
		for _, folder := range overlays {
			if !e.Reached(e.Kustomization(folder)) {
				w := e.Walk(folder, e.Kustomization(folder))
				follow(w)
				e.Keep(w)
			}
		}
		if !e.Reached(file) && e.InScope(file) {
			w := e.Walk(path.Dir(file), slices.DeleteFunc(slices.Clone(files), func(other string) bool {
				return path.Dir(other) != path.Dir(file) || e.Reached(other)
			})...)
			follow(w)
			e.Keep(w)
		}
	}
}

// Groups returns what the starting points deploy.
func (e *Explorer) Groups() []graph.Group {
	var groups []graph.Group
	for i, w := range e.walks {
		// The environments of one helmfile are several walks from the same files.
		later := slices.DeleteFunc(slices.Clone(e.walks[i+1:]), func(other *Walk) bool { return slices.Equal(other.own, w.own) })
		isStart := slices.ContainsFunc(w.own, func(name string) bool { return !reaches(later, name) })
		if isStart || len(w.own) == 0 {
			groups = append(groups, w.Group)
		}
	}
	return groups
}
