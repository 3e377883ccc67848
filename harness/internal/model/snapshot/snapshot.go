// Package snapshot is what a cluster shows of its releases at one moment, as plain data that holds no Secret's value.
package snapshot

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// Snapshot is all that a diagnosis rests on.
type Snapshot struct {
	Time time.Time
	// Release is the name that was asked for, or "" for all.
	Release string
	Records []Record
	// Neighbours are the records of the other releases. They are read only if the named one has lost an object.
	Neighbours []Record
	// Reported is the error that the user has had from Helm, or the zero value.
	Reported Reported
	// Objects are those of the releases and of their namespaces, with HelmReleases and Applications.
	Objects []*kube.Object
	// Looked lists what has been asked for. An ID with no name stands for all of its kind in its namespace.
	Looked []ID
	// Warnings are the events of that type.
	Warnings []Warning
	Logs     []Log
	// Free is what each node has left. It is empty unless a pod lacks room.
	Free map[string]capacity.Amount
	// Unseen says, in sentences, what could not be read.
	Unseen []string
	// IsBlind says that Helm's records or the workloads are among that, so that no release can be called healthy.
	IsBlind bool
}

// ID names an object. Namespace is "" for a kind that has none.
type ID struct{ Group, Kind, Namespace, Name string }

func (id ID) String() string { return id.Kind + "/" + id.Name }

// All stands for all the objects of the kind in the namespace.
func (id ID) All() ID {
	id.Name = ""
	return id
}

// IDOf names an object.
func IDOf(o *kube.Object) ID {
	return ID{Group: o.GroupVersionKind().Group, Kind: o.GetKind(), Namespace: o.GetNamespace(), Name: o.GetName()}
}

// Warning is an event.
type Warning struct {
	About           ID
	Reason, Message string
	Last            time.Time
}

// Log is the last lines of a container, from the run that has failed if one has.
type Log struct {
	Pod       ID
	Container string
	Lines     string
}

// Index finds things in a snapshot.
type Index struct {
	*Snapshot
	byID     map[ID]*kube.Object
	byKind   map[ID][]*kube.Object
	children map[ID][]*kube.Object
	looked   sets.Set[ID]
}

// Index prepares the snapshot for lookups. It must not change afterwards.
func (s *Snapshot) Index() *Index {
	x := &Index{
		Snapshot: s,
		byID:     map[ID]*kube.Object{},
		byKind:   map[ID][]*kube.Object{},
		children: map[ID][]*kube.Object{},
		looked:   sets.New(s.Looked...),
	}
	for _, o := range s.Objects {
		id := IDOf(o)
		x.byID[id] = o
		x.byKind[id.All()] = append(x.byKind[id.All()], o)
		if owner, isOwned := ownerOf(o); isOwned {
			x.children[owner] = append(x.children[owner], o)
		}
	}
	return x
}

func ownerOf(o *kube.Object) (ID, bool) {
	owner := metav1.GetControllerOf(o)
	if owner == nil {
		return ID{}, false
	}
	group := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).Group
	return ID{Group: group, Kind: owner.Kind, Namespace: o.GetNamespace(), Name: owner.Name}, true
}

// Find returns nil for an object that the snapshot does not have.
func (x *Index) Find(id ID) *kube.Object { return x.byID[id] }

// Lacks reports whether the object was looked for, and is not there.
func (x *Index) Lacks(id ID) bool { return x.byID[id] == nil && x.looked.HasAny(id, id.All()) }

// OfKind lists the objects of a kind of the core group in a namespace.
func (x *Index) OfKind(kind, namespace string) []*kube.Object {
	return x.byKind[ID{Kind: kind, Namespace: namespace}]
}

// Children lists the objects that one controls, such as a Deployment's ReplicaSets.
func (x *Index) Children(id ID) []*kube.Object { return x.children[id] }

// Root follows an object's controllers upwards, as from a pod to its Deployment.
func (x *Index) Root(o *kube.Object) ID {
	const deepest = 4 // owners can form a ring
	id := IDOf(o)
	for range deepest {
		owner, isOwned := ownerOf(o)
		if !isOwned {
			break
		}
		id = owner
		if o = x.Find(owner); o == nil {
			break
		}
	}
	return id
}

// Pods lists those of a workload, the newest first. A pod is its own workload.
func (x *Index) Pods(workload ID) []*corev1.Pod {
	candidates := slices.Clone(x.Children(workload))
	for _, child := range x.Children(workload) {
		candidates = append(candidates, x.Children(IDOf(child))...)
	}
	if o := x.Find(workload); o != nil {
		candidates = append(candidates, o)
	}
	var pods []*corev1.Pod
	for _, o := range candidates {
		if o.GetKind() != "Pod" {
			continue
		}
		if pod, err := kube.As[corev1.Pod](o); err == nil {
			pods = append(pods, pod)
		}
	}
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int {
		return b.CreationTimestamp.Compare(a.CreationTimestamp.Time)
	})
	return pods
}

// PodID names a pod.
func PodID(pod *corev1.Pod) ID { return ID{Kind: "Pod", Namespace: pod.Namespace, Name: pod.Name} }
