package argocd

import (
	"cmp"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
)

type applicationSpec struct {
	Source      *source
	Sources     []source
	Destination struct{ Server, Name, Namespace string }
	SyncPolicy  struct {
		Automated   *struct{ Prune bool }
		SyncOptions []string
		Retry       struct{ Limit int }
	}
	IgnoreDifferences []struct {
		Kind, Name, Namespace           string
		JSONPointers, JQPathExpressions []string
	}
}

func (s applicationSpec) has(option string) bool {
	return slices.Contains(s.SyncPolicy.SyncOptions, option+"=true")
}

// cluster is "" for the one that Argo CD runs in.
func (s applicationSpec) cluster() string {
	name := cmp.Or(s.Destination.Name, s.Destination.Server)
	if name == "in-cluster" || strings.HasPrefix(name, "https://kubernetes.default.svc") {
		return ""
	}
	return name
}

// unsynced lists the objects of which a sync leaves the data or the replicas alone. Without the option, an ignored
// difference is only not shown, and the next sync overwrites it.
func (s applicationSpec) unsynced() (ids []plan.ID) {
	for _, ignored := range s.IgnoreDifferences {
		paths := strings.Join(slices.Concat(ignored.JSONPointers, ignored.JQPathExpressions), " ")
		isMeant := func(field string) bool { return strings.Contains(paths, field) }
		if s.has("RespectIgnoreDifferences") &&
			slices.ContainsFunc([]string{"/data", ".data", "replicas", "caBundle"}, isMeant) {
			ids = append(ids, plan.ID{Kind: ignored.Kind, Namespace: ignored.Namespace, Name: ignored.Name})
		}
	}
	return ids
}

// readApplication returns one release for each chart of an Application. Its other sources stand beside the first.
func (r *reader) readApplication(parent *graph.Release, o tree.Object) []*graph.Release {
	app := r.declare(parent, o)
	if app == nil {
		return nil
	}
	if !*cmp.Or(parent.Options.ServerSideApply, new(false)) {
		dropNulls(o.Fields())
	}
	spec, err := tree.Decode[applicationSpec](o)
	if err != nil {
		app.Failf("its spec cannot be read: %v", err)
	} else if len(spec.Sources) == 0 && spec.Source != nil {
		spec.Sources = []source{*spec.Source}
	} else if len(spec.Sources) == 0 {
		app.Failf("it names no source")
	}
	app.Cluster, app.Namespace = spec.cluster(), cmp.Or(spec.Destination.Namespace, "default")
	app.Retries, app.Unsynced = spec.SyncPolicy.Retry.Limit != 0, spec.unsynced()
	app.Options = deployer.Options{
		ServerSideApply: new(spec.has("ServerSideApply")),
		Replace:         spec.has("Replace"),
		NoPrune:         spec.SyncPolicy.Automated != nil && !spec.SyncPolicy.Automated.Prune,
	}

	var releases []*graph.Release
	var manifests, rendered []tree.Object
	for _, s := range spec.Sources {
		if !r.isChart(s) {
			manifests = append(manifests, r.readManifests(app, s)...)
			continue
		}
		chart := new(*app)
		chart.Why, chart.Missing, chart.Caveats = "", nil, nil
		r.readChart(chart, s, spec.Sources)
		releases, rendered = append(releases, chart), append(rendered, r.applicationsOf(chart)...)
	}
	if len(releases) == 0 {
		releases = append(releases, app)
	} else {
		releases[0].Missing = append(releases[0].Missing, app.Missing...)
		releases[0].Caveats = append(releases[0].Caveats, app.Caveats...)
	}
	releases[0].Manifests = tree.Stream(manifests)
	r.Releases = append(r.Releases, releases...)
	r.follow(releases[0], slices.Concat(manifests, rendered))
	return releases
}

// dropNulls does what a client-side apply does to an Application on its way into the cluster. A null in valuesObject
// therefore removes no default of the chart.
func dropNulls(fields tree.Fields) {
	for key, value := range fields {
		if value == nil {
			delete(fields, key)
		}
		for _, inner := range append(kube.Maps(fields, key), kube.Map(fields, key)) {
			dropNulls(inner)
		}
	}
}

// applicationsOf renders a release whose chart is in the repository and may declare further ones.
func (r *reader) applicationsOf(release *graph.Release) []tree.Object {
	if release.Why != "" || !release.Chart.Local() || !holdsApplications(r.Tree, release.Chart.Path) {
		return nil
	}
	objects, err := r.render(release)
	if err != nil {
		release.Warnf("the Applications of its chart, which does not render: %v", err)
	}
	return objects
}
