// Package inspect takes a snapshot of the releases in a user's cluster. It only reads.
package inspect

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
)

// Scope says which releases to look at.
type Scope struct {
	Namespace string // "" for all
	Release   string // "" for all; it may also be the name of a HelmRelease or an Application
	// Error is what Helm has said of that release, or "".
	Error string
}

// usualKinds are read in each namespace that a release uses, whatever its manifests have.
var usualKinds = []snapshot.ID{
	{Kind: "Secret"},
	{Kind: "ConfigMap"},
	{Kind: "ServiceAccount"},
	{Kind: "PersistentVolumeClaim"},
	{Kind: "ResourceQuota"},
	{Kind: "Pod"},
	{Group: "apps", Kind: "Deployment"},
	{Group: "apps", Kind: "ReplicaSet"},
	{Group: "apps", Kind: "StatefulSet"},
	{Group: "apps", Kind: "DaemonSet"},
	{Group: "batch", Kind: "Job"},
}

// Take reads all that a diagnosis needs. What the user may not read is no error, and the snapshot names it.
func Take(ctx context.Context, client *apiserver.Client, scope Scope) (*snapshot.Snapshot, error) {
	r := &reader{
		client:   client,
		snapshot: &snapshot.Snapshot{Time: time.Now().UTC(), Release: scope.Release},
		types:    map[schema.GroupKind]*kube.Type{},
		asked:    sets.New[snapshot.ID](),
		refused:  map[string]sets.Set[string]{},
	}
	declarations := r.readDeclarations(ctx, scope)
	r.readRecords(ctx, scope, declarations)
	wanted := r.objectsOf(declarations)
	if len(wanted) == 0 {
		wanted = r.customKindsIn(scope.Namespace) // an uninstall may have left some of them
	}

	namespaces := sets.New(scope.Namespace)
	for _, id := range wanted {
		r.want(ctx, id)
		namespaces.Insert(id.Namespace)
	}
	for _, namespace := range sets.List(namespaces.Delete("")) {
		for _, kind := range usualKinds {
			kind.Namespace = namespace
			r.want(ctx, kind)
		}
		r.readWarnings(ctx, namespace)
	}
	r.readReported(ctx, scope)
	r.readNeighbours(ctx, scope)
	r.readRoom(ctx)
	r.readLogs(ctx, scope, wanted)

	r.snapshot.Unseen = append(r.refusals(), r.snapshot.Unseen...)
	for _, namespace := range append(sets.List(namespaces), scope.Namespace) {
		lacksRecords := len(r.snapshot.Records)+len(declarations) == 0 && r.refused[namespace].Has("secrets")
		lacksWorkloads := namespace != "" &&
			r.refused[namespace].HasAny("pods", "deployments", "replicasets", "statefulsets", "daemonsets", "jobs")
		r.snapshot.IsBlind = r.snapshot.IsBlind || lacksRecords || lacksWorkloads
		if r.refused[namespace].Has("secrets") {
			r.snapshot.WithholdOutput(namespace)
		}
	}
	r.snapshot.HideSecrets()
	return r.snapshot, r.err
}

// readDeclarations looks in all namespaces if it may, since a declaration often stands apart from its release.
func (r *reader) readDeclarations(ctx context.Context, scope Scope) []*kube.Object {
	var declarations []*kube.Object
	for _, kind := range []schema.GroupKind{snapshot.HelmRelease, snapshot.Application} {
		all := snapshot.ID{Group: kind.Group, Kind: kind.Kind}
		objects, isAllowed := r.listOrNote(ctx, all, metav1.ListOptions{})
		if !isAllowed && scope.Namespace != "" {
			all.Namespace = scope.Namespace
			objects, _ = r.listOrNote(ctx, all, metav1.ListOptions{})
		}
		for _, o := range objects {
			if scope.has(o) {
				declarations = append(declarations, o)
			}
		}
	}
	r.snapshot.Objects = append(r.snapshot.Objects, declarations...)
	return declarations
}

func (s Scope) has(declaration *kube.Object) bool {
	declared, _ := snapshot.DeclaredBy(declaration)
	isInNamespace := slices.Contains([]string{"", declaration.GetNamespace(), declared.Namespace}, s.Namespace)
	return isInNamespace && slices.Contains([]string{"", declaration.GetName(), declared.Name}, s.Release)
}

// objectsOf lists the objects of the records and of the Applications.
func (r *reader) objectsOf(declarations []*kube.Object) []snapshot.ID {
	var ids []snapshot.ID
	for _, revision := range r.snapshot.Records {
		for _, o := range revision.Objects() {
			ids = append(ids, snapshot.IDOf(o))
		}
	}
	for _, o := range declarations {
		for _, resource := range snapshot.ResourcesOf(o) {
			ids = append(ids, resource.ID)
		}
	}
	return ids
}

func (r *reader) customKindsIn(namespace string) []snapshot.ID {
	types, err := r.client.CustomTypes()
	r.err = cmp.Or(r.err, err)
	var kinds []snapshot.ID
	for _, t := range types {
		kind := schema.GroupKind{Group: t.Group, Kind: t.Kind}
		if t.Namespaced && namespace != "" && kind != snapshot.HelmRelease && kind != snapshot.Application {
			kinds = append(kinds, snapshot.ID{Group: t.Group, Kind: t.Kind, Namespace: namespace})
		}
	}
	return kinds
}

// readReported asks the cluster about what the error names.
func (r *reader) readReported(ctx context.Context, scope Scope) {
	reported := snapshot.ReadError(scope.Error, scope.Namespace)
	if reported.InTheWay.Kind != "" {
		if t, err := r.client.TypeNamed(reported.InTheWay.Kind); err == nil { // the error alone says much without it
			reported.InTheWay.Group = t.Group
			r.want(ctx, reported.InTheWay)
		}
	}
	if reported.Unserved.Kind != "" {
		if t := r.typeOf(reported.Unserved); t != nil {
			reported.Served = schema.GroupVersion{Group: t.Group, Version: t.Version}.String()
		}
	}
	r.snapshot.Reported = reported
}

func (r *reader) readWarnings(ctx context.Context, namespace string) {
	all := snapshot.ID{Kind: "Event", Namespace: namespace}
	objects, _ := r.listOrNote(ctx, all, metav1.ListOptions{FieldSelector: "type=Warning"})
	for _, o := range objects {
		e, err := kube.As[corev1.Event](o)
		if err != nil {
			continue
		}
		about := e.InvolvedObject
		r.snapshot.Warnings = append(r.snapshot.Warnings, snapshot.Warning{
			About: snapshot.ID{
				Group: about.GroupVersionKind().Group, Kind: about.Kind, Namespace: about.Namespace, Name: about.Name,
			},
			Reason:  e.Reason,
			Message: e.Message,
			Last:    cmp.Or(e.LastTimestamp.Time, e.EventTime.Time),
		})
	}
	slices.SortStableFunc(r.snapshot.Warnings, func(a, b snapshot.Warning) int { return a.Last.Compare(b.Last) })
}
