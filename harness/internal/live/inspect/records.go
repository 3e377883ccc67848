package inspect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
)

// readRecords takes Helm's records from Secrets and from ConfigMaps, with those that the HelmReleases keep elsewhere.
func (r *reader) readRecords(ctx context.Context, scope Scope, declarations []*kube.Object) {
	namespaces := sets.New(scope.Namespace)
	names := sets.New(scope.Release)
	declared := sets.New[snapshot.Declared]()
	for _, o := range declarations {
		d, _ := snapshot.DeclaredBy(o)
		names.Insert(d.Name)
		if d.Storage != "" && scope.Namespace != "" {
			namespaces.Insert(d.Storage)
			declared.Insert(d)
		}
	}
	selector := "owner=helm"
	if scope.Release != "" {
		selector += ",name in (" + strings.Join(sets.List(names), ",") + ")"
	}

	for _, namespace := range sets.List(namespaces) {
		for _, kind := range []string{"Secret", "ConfigMap"} {
			all := snapshot.ID{Kind: kind, Namespace: namespace}
			stored, _ := r.listOrNote(ctx, all, metav1.ListOptions{LabelSelector: selector})
			for _, revision := range r.decode(worthReading(stored)) {
				d := snapshot.Declared{Name: revision.Name, Namespace: revision.Namespace, Storage: namespace}
				if namespace == scope.Namespace || declared.Has(d) {
					r.snapshot.Records = append(r.snapshot.Records, revision)
				}
			}
		}
	}
}

// readNeighbours takes the other records of the namespace if the named release has lost an object, since one of those
// may have deleted it.
func (r *reader) readNeighbours(ctx context.Context, scope Scope) {
	index := r.snapshot.Index()
	isLost := func(o *kube.Object) bool { return !kube.MakesPods(o.GetKind()) && index.Lacks(snapshot.IDOf(o)) }
	hasLost := func(revision snapshot.Record) bool {
		return revision.Status == snapshot.Deployed && slices.ContainsFunc(revision.Ordinary, isLost)
	}
	if scope.Release == "" || !slices.ContainsFunc(r.snapshot.Records, hasLost) {
		return
	}
	others := metav1.ListOptions{LabelSelector: "owner=helm,name!=" + scope.Release}
	stored, _ := r.list(ctx, r.snapshot.Records[0].Stored.All(), others) // the same has been allowed before
	r.snapshot.Neighbours = r.decode(worthReading(stored))
}

// worthReading keeps, of each release, the last two revisions, and the last before them that is deployed or that has
// been superseded. It goes by their labels, since to decode a record is slow.
func worthReading(stored []*kube.Object) []*kube.Object {
	revisionOf := func(o *kube.Object) int {
		revision, _ := strconv.Atoi(o.GetLabels()["version"]) // one with no number comes last
		return revision
	}
	slices.SortStableFunc(stored, func(a, b *kube.Object) int { return revisionOf(b) - revisionOf(a) })

	var kept []*kube.Object
	seen := map[string]int{}
	statusesSeen := sets.New[string]()
	for _, o := range stored {
		key := o.GetNamespace() + "/" + o.GetLabels()["name"]
		status := o.GetLabels()["status"]
		mayBeWayBack := status == snapshot.Deployed || status == snapshot.Superseded
		if seen[key] < 2 || mayBeWayBack && !statusesSeen.HasAny(key+" "+status, key+" "+snapshot.Deployed) {
			kept = append(kept, o)
		}
		if seen[key] > 0 {
			statusesSeen.Insert(key + " " + status)
		}
		seen[key]++
	}
	return kept
}

func (r *reader) decode(stored []*kube.Object) []snapshot.Record {
	var records []snapshot.Record
	for _, o := range stored {
		revision, err := snapshot.ReadRecord(o)
		if err != nil { // the error is left out, as it may quote a secret
			r.snapshot.Unseen = append(r.snapshot.Unseen,
				fmt.Sprintf("%s in the namespace %s is no record that Helm could read.", kube.Name(o), o.GetNamespace()))
			r.snapshot.IsBlind = true
			continue
		}
		for _, manifest := range revision.Objects() {
			r.place(manifest, revision.Namespace)
		}
		records = append(records, revision)
	}
	return records
}

// place gives a manifest the namespace that its object has in the cluster.
func (r *reader) place(manifest *kube.Object, usual string) {
	if t := r.typeOf(snapshot.IDOf(manifest)); t != nil && !t.Namespaced {
		manifest.SetNamespace("")
		return
	}
	manifest.SetNamespace(cmp.Or(manifest.GetNamespace(), usual))
}
