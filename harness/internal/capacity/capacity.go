// Package capacity counts requests against what nodes offer, as the scheduler does.
package capacity

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/component-helpers/resource"

	"github.com/helm-shoal/shoal/harness/internal/kube"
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

// Read lists the cluster's nodes, or the one that is named. It only reads.
func Read(ctx context.Context, client *kube.Client, only string) ([]Node, error) {
	nodeOptions, podOptions := metav1.ListOptions{}, metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}
	if only != "" {
		nodeOptions.FieldSelector = "metadata.name=" + only
		podOptions.FieldSelector += ",spec.nodeName=" + only
	}
	nodeList, err := client.CoreV1().Nodes().List(ctx, nodeOptions)
	if err != nil {
		return nil, err
	}
	if len(nodeList.Items) == 0 {
		return nil, fmt.Errorf("the cluster has no node %s", only)
	}
	podList, err := client.CoreV1().Pods("").List(ctx, podOptions)
	if err != nil {
		return nil, err
	}
	bound := map[string][]Pod{}
	for i := range podList.Items {
		pod := &podList.Items[i]
		bound[pod.Spec.NodeName] = append(bound[pod.Spec.NodeName], Pod{pod.Namespace, pod.Name, Requests(pod), pod.Labels})
	}
	nodes := make([]Node, len(nodeList.Items))
	for i := range nodeList.Items {
		object := &nodeList.Items[i]
		node := Node{
			Name: object.Name, Allocatable: AmountOf(object.Status.Allocatable), Object: object,
			Pods: append([]Pod{}, bound[object.Name]...), Schedulable: !object.Spec.Unschedulable,
		}
		for _, pod := range node.Pods {
			node.Requested = node.Requested.Plus(1, pod.Requests)
		}
		slices.SortStableFunc(node.Pods, func(a, b Pod) int {
			return cmp.Or(cmp.Compare(b.Requests.MilliCPU, a.Requests.MilliCPU), cmp.Compare(b.Requests.Memory, a.Requests.Memory))
		})
		nodes[i] = node
	}
	return nodes, nil
}
