// Package capacity counts requests against what nodes offer, as the scheduler does.
package capacity

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	corev1 "k8s.io/api/core/v1"
	quantity "k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/component-helpers/resource"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Amount is some CPU and memory.
type Amount struct {
	MilliCPU int64 `json:"milliCPU"`
	Memory   int64 `json:"memoryBytes"`
}

// AmountOf reads the CPU and memory of a list.
func AmountOf(list corev1.ResourceList) Amount {
	return Amount{list.Cpu().MilliValue(), list.Memory().Value()}
}

// Plus adds n times b.
func (a Amount) Plus(n int64, b Amount) Amount {
	return Amount{a.MilliCPU + n*b.MilliCPU, a.Memory + n*b.Memory}
}

// Compare orders amounts by CPU, and then by memory.
func (a Amount) Compare(b Amount) int {
	return cmp.Or(cmp.Compare(a.MilliCPU, b.MilliCPU), cmp.Compare(a.Memory, b.Memory))
}

// Mebibytes writes an amount of memory.
func Mebibytes(bytes int64) string { return fmt.Sprintf("%dMi", (bytes+1<<19)>>20) }

// Pod is one pod's share of a node.
type Pod struct {
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Requests  Amount `json:"requests"`

	Labels map[string]string `json:"-"`
}

// Node is a node with the pods that are bound to it, the largest first.
type Node struct {
	Name        string `json:"name"`
	Schedulable bool   `json:"schedulable"`
	Allocatable Amount `json:"allocatable"`
	Requested   Amount `json:"requested"`
	Pods        []Pod  `json:"pods"`

	Object *corev1.Node `json:"-"`
}

// Free is what is left for new pods.
func (n Node) Free() Amount { return n.Allocatable.Plus(-1, n.Requested) }

// Requests is what the scheduler reserves for a pod, with init containers, sidecars and overhead.
func Requests(pod *corev1.Pod) Amount {
	return AmountOf(resource.PodRequests(pod, resource.PodResourcesOptions{UseStatusResources: true}))
}

// Cluster is what a cluster has to offer a release.
type Cluster struct {
	Nodes  []Node
	Quotas []corev1.ResourceQuota // of the release's namespace
	Ranges []corev1.LimitRange    // likewise
}

// Unlimited is an amount of CPU or memory that was not given.
const Unlimited = math.MaxInt64 / 4

// OneNode is a cluster of one node with that much free.
func OneNode(free Amount) *Cluster {
	return &Cluster{Nodes: []Node{{Allocatable: free, Schedulable: true}}}
}

// WithCPU is one node with that much CPU free and no limit on memory, or nil for 0.
func WithCPU(milliCPU int64) *Cluster {
	if milliCPU == 0 {
		return nil
	}
	return OneNode(Amount{MilliCPU: milliCPU, Memory: Unlimited})
}

// Count gives each node with the requests of the pods that are bound to it.
func Count(objects []corev1.Node, pods []corev1.Pod) []Node {
	bound := map[string][]Pod{}
	for i := range pods {
		pod := &pods[i]
		bound[pod.Spec.NodeName] = append(bound[pod.Spec.NodeName], Pod{pod.Namespace, pod.Name, Requests(pod), pod.Labels})
	}

	nodes := make([]Node, len(objects))
	for i := range objects {
		object := &objects[i]
		node := Node{
			Name:        object.Name,
			Schedulable: !object.Spec.Unschedulable,
			Allocatable: AmountOf(object.Status.Allocatable),
			Pods:        append([]Pod{}, bound[object.Name]...),
			Object:      object,
		}
		for _, pod := range node.Pods {
			node.Requested = node.Requested.Plus(1, pod.Requests)
		}
		slices.SortStableFunc(node.Pods, func(a, b Pod) int { return b.Requests.Compare(a.Requests) })
		nodes[i] = node
	}
	return nodes
}

// ParseFree reads the values of --free-cpu and --free-memory. One that is "" is unlimited.
func ParseFree(cpu, memory string) (Amount, error) {
	parse := func(flag, text, example string, scale quantity.Scale) (int64, error) {
		if text == "" {
			return Unlimited, nil
		}
		parsed, err := quantity.ParseQuantity(text)
		if err != nil || parsed.Sign() < 0 || parsed.AsApproximateFloat64() > 1e15 {
			return 0, fmt.Errorf("--%s takes an amount such as %s, not %q", flag, example, text)
		}
		return parsed.ScaledValue(scale), nil
	}
	milliCPU, cpuErr := parse("free-cpu", cpu, "314m", quantity.Milli)
	bytes, memoryErr := parse("free-memory", memory, "2Gi", 0)
	if bytes > 0 && bytes < plain.MiB {
		memoryErr = fmt.Errorf("--free-memory %s is %d byte(s); mebibytes are written as in 512Mi", memory, bytes)
	}
	return Amount{milliCPU, bytes}, errors.Join(cpuErr, memoryErr)
}
