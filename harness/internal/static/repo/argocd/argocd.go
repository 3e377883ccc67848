// Package argocd reads the releases that Argo CD would deploy from a repository.
package argocd

import (
	"bytes"
	"cmp"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/release"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
)

const (
	group           = "argoproj.io"
	applicationKind = "Application"
	setKind         = "ApplicationSet"
	// home is the namespace of an Application that names none.
	home = "argocd"
)

// Read returns a group for each Application, ApplicationSet or chart of them that nothing else in the repository
// deploys. Such a chart is rendered with the given values.
func Read(t *tree.Tree, given chartfile.Values) []graph.Group {
	explorer, ordered := &tree.Explorer{Tree: t}, wavesWaitForApplications(t)
	start := func(w *tree.Walk) *reader { return &reader{Walk: w, ordered: ordered, seen: sets.New[plan.ID]()} }
	for _, chart := range t.Charts {
		file := path.Join(chart, "Chart.yaml")
		if !t.InScope(chart) || explorer.Reached(file) || !holdsApplications(t, chart) {
			continue
		}
		r := start(t.Walk(chart, file))
		root := &graph.Release{Name: release.DefaultName, Namespace: home, Chart: graph.Chart{Path: chart}, Flags: given}
		objects, err := r.render(root)
		if err != nil {
			r.Unresolvedf(graph.Place{File: file}, "its Applications, as it does not render without values of yours: %v", err)
		}
		r.follow(&graph.Release{Namespace: home}, objects)
		explorer.Keep(r.Walk)
	}
	explorer.Cover(t.Declaring(group, applicationKind, setKind), func(w *tree.Walk) {
		start(w).follow(&graph.Release{Namespace: home}, w.Start())
	})
	return explorer.Groups()
}

// holdsApplications reports whether a chart's templates seem to declare any.
func holdsApplications(t *tree.Tree, chart string) (found bool) {
	_ = fs.WalkDir(t.FS(), path.Join(chart, "templates"), func(name string, _ fs.DirEntry, _ error) error {
		text, _ := t.Text(name) // what cannot be read declares nothing
		found = found || tree.Declares(text, group, applicationKind, setKind)
		return nil
	})
	return found
}

// wavesWaitForApplications reports whether the repository gives Applications a health check. They have none by default,
// and a wave of them is then over as soon as it is applied.
func wavesWaitForApplications(t *tree.Tree) bool {
	hasCheck := func(_ string, text []byte) bool {
		return bytes.Contains(text, []byte("health.argoproj.io_Application")) ||
			bytes.Contains(text, []byte("argoproj.io/Application:"))
	}
	return len(t.Find(hasCheck)) > 0 || slices.ContainsFunc(t.Charts, func(chart string) bool {
		values, _ := t.Text(path.Join(chart, "values.yaml")) // a chart need not have any
		return hasCheck(chart, values)
	})
}

// reader follows Applications from one starting point.
type reader struct {
	*tree.Walk
	ordered bool // as wavesWaitForApplications says
	seen    sets.Set[plan.ID]
}

// follow reads the Applications among the objects that a parent syncs.
func (r *reader) follow(parent *graph.Release, objects []tree.Object) {
	byWave := map[int][]*graph.Release{}
	for _, o := range objects {
		switch {
		case o.Is(group, applicationKind):
			wave, _ := strconv.Atoi(o.GetAnnotations()["argocd.argoproj.io/sync-wave"]) // with none it is 0
			byWave[wave] = append(byWave[wave], r.readApplication(parent, o)...)
		case o.Is(group, setKind):
			r.readSet(parent, o)
		}
	}
	if !r.ordered || parent.ID == (plan.ID{}) {
		return
	}
	var earlier []plan.ID
	for _, wave := range slices.Sorted(maps.Keys(byWave)) {
		for _, child := range byWave[wave] {
			child.After, parent.Awaits = earlier, append(parent.Awaits, child.ID)
		}
		earlier = slices.Clone(parent.Awaits)
	}
}

// declare starts the release of an Application or an ApplicationSet. It returns nil for one that has been read before,
// as an app of apps often holds itself.
func (r *reader) declare(parent *graph.Release, o tree.Object) *graph.Release {
	id := o.ID(cmp.Or(parent.Namespace, home))
	if r.seen.Has(id) {
		return nil
	}
	r.seen.Insert(id)
	return &graph.Release{
		ID: id, Place: o.Place, Annotations: o.GetAnnotations(), Parent: parent.ID,
		Name: id.Name, Namespace: id.Namespace, Via: scenario.ViaArgoCD,
	}
}
