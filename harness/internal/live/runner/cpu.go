package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helm-shoal/shoal/harness/internal/host/image"
	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

func (c *liveCase) readNode(ctx context.Context) (capacity.Node, error) {
	nodes, err := c.rig.Client.Nodes(ctx, c.node)
	if err != nil {
		return capacity.Node{}, err
	}
	return nodes[0], nil
}

// arrangeCPU starts a pod that requests all of the node's CPU but what the scenario wants free, and reads that back.
func (c *liveCase) arrangeCPU(ctx context.Context) error {
	client, wanted := c.rig.Client, int64(c.Scenario.FreeCPU)
	var spare int64
	err := client.Patience.Until(ctx, time.Minute, func(ctx context.Context) error {
		node, err := c.readNode(ctx)
		spare = node.Free().MilliCPU - wanted
		if err == nil && spare < 0 {
			return fmt.Errorf("node %s has %dm CPU free, and the scenario needs %dm", node.Name, node.Free().MilliCPU, wanted)
		}
		return err
	})
	if err != nil {
		return err
	}
	if _, err := client.CoreV1().Pods(c.rig.Namespace).Create(ctx, c.ballast(spare), metav1.CreateOptions{}); err != nil {
		return err
	}

	// A running ballast also shows that the node can start pods, before any timeout of the scenario is running.
	return client.Patience.Until(ctx, 3*time.Minute, func(ctx context.Context) error {
		if c.rig.Pod("Pod/"+timeline.Ballast, 0) == "" {
			return fmt.Errorf("the ballast pod does not run on node %s", c.node)
		}
		node, err := c.readNode(ctx)
		if err == nil && node.Free().MilliCPU != wanted {
			return fmt.Errorf("node %s has %dm CPU free, not %dm", node.Name, node.Free().MilliCPU, wanted)
		}
		return err
	})
}

func (c *liveCase) ballast(milliCPU int64) *corev1.Pod {
	requests := corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(milliCPU, resource.DecimalSI)}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: timeline.Ballast, Labels: map[string]string{kube.FixtureLabel: "true"}},
		Spec: corev1.PodSpec{
			AutomountServiceAccountToken: new(false),
			Containers: []corev1.Container{{
				Name:      timeline.Ballast,
				Image:     c.runner.Lab.Images.Reference(image.Busybox),
				Command:   []string{"sleep", "2147483647"},
				Resources: corev1.ResourceRequirements{Requests: requests},
			}},
		},
	}
}

func (s *liveStage) readCPU(ctx context.Context) (timeline.Entry, error) {
	if s.node == "" {
		return timeline.Entry{}, errors.New("free CPU is a node's, and the cluster has several")
	}
	node, err := s.readNode(ctx)
	e := timeline.Entry{
		Type:     timeline.CPU,
		Status:   fmt.Sprintf("%dm", node.Free().MilliCPU),
		Text:     fmt.Sprintf("%dm allocatable", node.Allocatable.MilliCPU),
		MilliCPU: map[string]int64{},
	}
	for _, pod := range node.Pods {
		if pod.Namespace != s.rig.Namespace || pod.Name == timeline.Ballast {
			pod.Name = timeline.OtherPods
		}
		e.MilliCPU[pod.Name] += pod.Requests.MilliCPU
	}
	if err == nil {
		e.Waiting, err = s.waitingPods(ctx)
	}
	return e, err
}

// waitingPods gives the CPU that each of the case's pods requests that no node has taken.
func (s *liveStage) waitingPods(ctx context.Context) (map[string]int64, error) {
	pods, err := s.rig.Client.CoreV1().Pods(s.rig.Namespace).List(ctx,
		metav1.ListOptions{FieldSelector: "spec.nodeName="})
	if err != nil {
		return nil, err
	}
	waiting := map[string]int64{}
	for i, pod := range pods.Items {
		waiting[pod.Name] = capacity.Requests(&pods.Items[i]).MilliCPU
	}
	return waiting, nil
}

// sampleCPU records the node's CPU at the start, and whenever a pod takes some, finds none or gives it back.
func (s *liveStage) sampleCPU(ctx context.Context) {
	seen := 0
	movesCPU := func(entries []timeline.Entry) bool {
		fresh := entries[seen:]
		seen = len(entries)
		return slices.ContainsFunc(fresh, func(e timeline.Entry) bool {
			moves := slices.Contains([]string{"Scheduled", "Unschedulable", "Succeeded", "Failed", "Deleted"}, e.Status)
			return e.Type == timeline.State && e.Pod > 0 && moves
		})
	}
	for {
		if e, err := s.readCPU(ctx); err == nil { // a failure here is the watches' to report
			s.timeline.Add(e)
		}
		if !s.timeline.Await(ctx, movesCPU) {
			return
		}
	}
}
