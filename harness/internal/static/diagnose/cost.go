package diagnose

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// The functions of this file give sentences that each begin with a space, or "" if there is nothing to say.

// costOfRollback tells what a rollback does beside sending the revision's manifests.
func (p *patient) costOfRollback(to *snapshot.Record) string {
	cost := p.lossOf(p.droppedBy(to))
	for _, o := range to.Ordinary {
		id := snapshot.IDOf(o)
		live := p.Find(id)
		if id.Kind == "PersistentVolumeClaim" && p.Lacks(id) {
			cost += fmt.Sprintf(" %s is made anew, and is empty.", id)
		}
		if live != nil && deletesClaims(live, "whenScaled") && replicasOf(o) < replicasOf(live) {
			cost += fmt.Sprintf(" It DELETES the claims of the pods that %s loses, with the data.", id)
		}
	}
	for _, hook := range to.Hooks {
		if sets.New(hook.Events...).HasAny("pre-rollback", "post-rollback") {
			cost += fmt.Sprintf(" The rollback's hook %s runs, and may change data.", kube.Name(hook.Object))
		}
	}
	return cost
}

// droppedBy lists the objects of the latest revision that another lacks.
func (p *patient) droppedBy(other *snapshot.Record) []*kube.Object {
	return slices.DeleteFunc(slices.Clone(p.latest.Ordinary), func(o *kube.Object) bool {
		return other.Find(snapshot.IDOf(o)) != nil
	})
}

// lossOf names those of the objects whose deletion loses data.
func (p *patient) lossOf(deleted []*kube.Object) string {
	var lost []string
	for _, o := range deleted {
		live := p.Find(snapshot.IDOf(o))
		isKept := o.GetAnnotations()["helm.sh/resource-policy"] == "keep"
		if !isKept && !p.Lacks(snapshot.IDOf(o)) && (holdsData(cmp.Or(live, o)) || p.isAdopted(live)) {
			lost = append(lost, kube.Name(o))
		}
	}
	if len(lost) == 0 {
		return ""
	}
	return " It DELETES " + plain.List(lost) + ", with the data."
}

// isAdopted reports whether an object is new in the latest revision, and older than that. It may then hold what no
// chart would bring back. The object may be nil.
func (p *patient) isAdopted(live *kube.Object) bool {
	if live == nil || p.previous.Find(snapshot.IDOf(live)) != nil {
		return false
	}
	began := p.latest.Started.Truncate(time.Second) // as an object's time is
	return live.GetCreationTimestamp().Time.Before(began)
}

// holdsData counts every custom resource, since its controller may delete a database with it.
func holdsData(o *kube.Object) bool {
	kinds := []string{"PersistentVolumeClaim", "PersistentVolume", "Secret", "Namespace", kube.CRD}
	isCustom := !kube.BuiltInGroup(o.GroupVersionKind().Group)
	return slices.Contains(kinds, o.GetKind()) || deletesClaims(o, "whenDeleted") || isCustom
}

func deletesClaims(statefulSet *kube.Object, when string) bool {
	return kube.Text(statefulSet.Object, "spec", "persistentVolumeClaimRetentionPolicy", when) == "Delete"
}

// replicasOf is 1 for a workload that states none.
func replicasOf(workload *kube.Object) int {
	replicas, err := strconv.Atoi(fmt.Sprint(kube.Field(workload.Object, "spec", "replicas")))
	if err != nil {
		return 1
	}
	return replicas
}

// doomedClaims lists the claims that are being deleted, and stay only because a pod of the release uses them.
func (p *patient) doomedClaims() []snapshot.ID {
	var doomed []snapshot.ID
	for _, o := range p.parts() {
		for _, pod := range p.Pods(o.ID) {
			for _, id := range claimsOf(pod) {
				if claim := p.Find(id); claim != nil && claim.GetDeletionTimestamp() != nil && !slices.Contains(doomed, id) {
					doomed = append(doomed, id)
				}
			}
		}
	}
	return doomed
}

func claimsOf(pod *corev1.Pod) []snapshot.ID {
	var claims []snapshot.ID
	for _, volume := range pod.Spec.Volumes {
		if source := volume.PersistentVolumeClaim; source != nil {
			id := snapshot.ID{Kind: "PersistentVolumeClaim", Namespace: pod.Namespace, Name: source.ClaimName}
			claims = append(claims, id)
		}
	}
	return claims
}
