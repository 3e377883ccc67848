package rule

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/resource"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"github.com/helm-shoal/shoal/harness/internal/capacity"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/plan"
)

// Room is what a cluster has to offer a release.
type Room struct {
	Nodes  []capacity.Node
	Quotas []corev1.ResourceQuota // of the release's namespace
	Ranges []corev1.LimitRange
}

// Unlimited is an amount of CPU or memory that was not given.
const Unlimited = math.MaxInt64 / 4

// RoomOf is one node with that much free.
func RoomOf(free capacity.Amount) *Room {
	return &Room{Nodes: []capacity.Node{{Allocatable: free, Schedulable: true}}}
}

// ReadRoom reads a live cluster, and writes nothing to it.
func ReadRoom(ctx context.Context, client *kube.Client, namespace string) (*Room, error) {
	nodes, err := capacity.Read(ctx, client, "")
	if err != nil {
		return nil, err
	}
	quotas, err := client.CoreV1().ResourceQuotas(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	ranges, err := client.CoreV1().LimitRanges(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return &Room{nodes, quotas.Items, ranges.Items}, nil
}

// workload is a set of like pods.
type workload struct {
	*plan.Object
	replicas         int // of a DaemonSet, on each of its nodes
	requests, limits capacity.Amount
	nodes            []int // where its pods may run, as places in Room.Nodes
}

// total is the number of its pods in the cluster.
func (w workload) total() int {
	if w.Kind == "DaemonSet" {
		return len(w.nodes)
	}
	return w.replicas
}

// workloads lists what the release keeps running, or with finite what it runs for a while. The largest come first.
func (p *pass) workloads(release *plan.Release, finite bool) []workload {
	minimum := map[plan.ID]int{}
	for _, scaler := range ofKind(release.Ordinary, "HorizontalPodAutoscaler") {
		target := kube.Map(scaler.Fields, "spec", "scaleTargetRef")
		minimum[plan.ID{Group: "apps", Kind: kube.Text(target, "kind"), Namespace: scaler.Namespace, Name: kube.Text(target, "name")}] = count(scaler.Fields, "spec", "minReplicas")
	}
	var all []workload
	for _, o := range release.All() {
		ends := o.Hook != nil || o.Kind == "Job" || o.Kind == "CronJob"
		if o.PodTemplate() == nil || ends != finite || o.Runs("test") {
			continue
		}
		pod, err := kube.As[corev1.Pod](&kube.Object{Object: map[string]any{"spec": o.PodTemplate()["spec"]}})
		if err != nil {
			p.skip("the requests of %s, whose pod cannot be read: %v", o, err)
			continue
		}
		p.Room.applyDefaults(pod)
		w := workload{
			Object: o, replicas: max(count(o.Fields, "spec", "replicas"), minimum[o.ID]), requests: capacity.Requests(pod),
			limits: capacity.AmountOf(resource.PodLimits(pod, resource.PodResourcesOptions{})),
		}
		for i, node := range p.Room.Nodes {
			if admits(node, pod) {
				w.nodes = append(w.nodes, i)
			}
		}
		if len(w.nodes) == 0 && w.replicas > 0 && o.Kind != "DaemonSet" {
			p.skip("the requests of %s, whose selector or tolerations fit no node that exists now", o)
			continue
		}
		all = append(all, w)
	}
	slices.SortStableFunc(all, func(a, b workload) int {
		pinned := func(w workload) int { return map[bool]int{true: 1}[w.Kind == "DaemonSet"] }
		return cmp.Or(pinned(b)-pinned(a), cmp.Compare(b.requests.MilliCPU, a.requests.MilliCPU), cmp.Compare(b.requests.Memory, a.requests.Memory))
	})
	return all
}

// applyDefaults does what the API server does: a limit stands in for a missing request, and then a LimitRange for either.
func (r *Room) applyDefaults(pod *corev1.Pod) {
	fill := func(list *corev1.ResourceList, from corev1.ResourceList) {
		for name, quantity := range from {
			if *list == nil {
				*list = corev1.ResourceList{}
			}
			if _, given := (*list)[name]; !given {
				(*list)[name] = quantity
			}
		}
	}
	for _, containers := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for i := range containers {
			own := &containers[i].Resources
			fill(&own.Requests, own.Limits)
			for _, limitRange := range r.Ranges {
				for _, item := range limitRange.Spec.Limits {
					if item.Type == corev1.LimitTypeContainer {
						fill(&own.Requests, item.DefaultRequest)
						fill(&own.Limits, item.Default)
					}
				}
			}
		}
	}
}

func admits(node capacity.Node, pod *corev1.Pod) bool {
	if node.Object == nil {
		return true
	}
	matches, _ := nodeaffinity.GetRequiredNodeAffinity(pod).Match(node.Object) // a malformed term matches nothing
	_, tainted := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), node.Object.Spec.Taints, pod.Spec.Tolerations,
		func(t *corev1.Taint) bool { return t.Effect != corev1.TaintEffectPreferNoSchedule }, true)
	return node.Schedulable && matches && !tainted
}

// slots is how many pods of that size fit into free.
func slots(free, pod capacity.Amount) int64 {
	n := int64(math.MaxInt32)
	if pod.MilliCPU > 0 {
		n = min(n, free.MilliCPU/pod.MilliCPU)
	}
	if pod.Memory > 0 {
		n = min(n, free.Memory/pod.Memory)
	}
	return max(n, 0)
}

// place takes the workload's pods out of free, node by node, and returns how many found no room.
func place(free []capacity.Amount, w workload) int {
	left := int64(w.total())
	for _, i := range w.nodes {
		n := min(left, slots(free[i], w.requests))
		if w.Kind == "DaemonSet" {
			n = min(n, 1)
		}
		free[i], left = free[i].Plus(-n, w.requests), left-n
	}
	return int(left)
}

// dimension is CPU or memory.
type dimension struct {
	of   func(capacity.Amount) int64
	show func(int64) string
	name corev1.ResourceName
}

var dimensions = []dimension{
	{func(a capacity.Amount) int64 { return a.MilliCPU }, func(n int64) string { return fmt.Sprintf("%dm", n) }, corev1.ResourceCPU},
	{func(a capacity.Amount) int64 { return a.Memory }, capacity.Mebibytes, corev1.ResourceMemory},
}

// compare words a pod's requests against the most that any of its nodes has free.
func compare(w workload, free []capacity.Amount) string {
	var parts []string
	for _, d := range dimensions {
		most := int64(0)
		for _, i := range w.nodes {
			most = max(most, d.of(free[i]))
		}
		if d.of(w.requests) > 0 && most < Unlimited/2 {
			parts = append(parts, fmt.Sprintf("%s %s with at most %s free on a node", d.show(d.of(w.requests)), d.name, d.show(most)))
		}
	}
	return list(parts)
}
