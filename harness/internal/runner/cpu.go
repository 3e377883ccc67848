package runner

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helm-shoal/shoal/harness/internal/capacity"
	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/record"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
)

const ballast = "ballast"

func (c *session) readNode(ctx context.Context) (capacity.Node, error) {
	nodes, err := capacity.Read(ctx, c.rig.Client, c.node)
	if err != nil {
		return capacity.Node{}, err
	}
	return nodes[0], nil
}

// arrangeCPU starts a pod that requests all of the node's CPU but what the scenario wants free, and reads that back.
func (c *session) arrangeCPU(ctx context.Context) error {
	wanted := int64(c.Scenario.FreeCPU)
	var node capacity.Node
	if err := kube.Until(ctx, time.Minute, func(ctx context.Context) (err error) {
		if node, err = c.readNode(ctx); err == nil && node.Free().MilliCPU < wanted {
			return fmt.Errorf("node %s has %dm CPU free, and the scenario needs %dm", node.Name, node.Free().MilliCPU, wanted)
		}
		return err
	}); err != nil {
		return err
	}
	rest := corev1.ResourceList{corev1.ResourceCPU: *resource.NewMilliQuantity(node.Free().MilliCPU-wanted, resource.DecimalSI)}
	if _, err := c.rig.Client.CoreV1().Pods(c.rig.Namespace).Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: ballast, Labels: map[string]string{record.FixtureLabel: "true"}},
		Spec: corev1.PodSpec{
			AutomountServiceAccountToken: new(false),
			Containers: []corev1.Container{{
				Name: ballast, Image: c.runner.Lab.Images.Reference(image.Busybox), Command: []string{"sleep", "2147483647"},
				Resources: corev1.ResourceRequirements{Requests: rest},
			}},
		},
	}, metav1.CreateOptions{}); err != nil {
		return err
	}
	// A running ballast also shows that the node can start pods, before any timeout of the scenario is running.
	return kube.Until(ctx, 3*time.Minute, func(ctx context.Context) (err error) {
		if c.rig.Pod("Pod/"+ballast, 0) == "" {
			return fmt.Errorf("the ballast pod does not run on node %s", node.Name)
		}
		if node, err = c.readNode(ctx); err == nil && node.Free().MilliCPU != wanted {
			return fmt.Errorf("node %s has %dm CPU free, not %dm", node.Name, node.Free().MilliCPU, wanted)
		}
		return err
	})
}

func (s *stage) readCPU(ctx context.Context) (timeline.Entry, error) {
	if s.node == "" {
		return timeline.Entry{}, fmt.Errorf("free CPU is a node's, and the cluster has several")
	}
	node, err := s.readNode(ctx)
	e := timeline.Entry{
		Type: timeline.CPU, Status: fmt.Sprintf("%dm", node.Free().MilliCPU), Text: fmt.Sprintf("%dm allocatable", node.Allocatable.MilliCPU),
		MilliCPU: map[string]int64{},
	}
	for _, pod := range node.Pods {
		if pod.Namespace != s.rig.Namespace || pod.Name == ballast {
			pod.Name = "others"
		}
		e.MilliCPU[pod.Name] += pod.Requests.MilliCPU
	}
	return e, err
}

// sampleCPU records the node's CPU at the start, and whenever a pod takes some or gives it back.
func (s *stage) sampleCPU(ctx context.Context) {
	for seen := 0; ; {
		if e, err := s.readCPU(ctx); err == nil {
			s.timeline.Add(e) // a failure here is the watches' to report
		}
		if !s.timeline.Await(ctx, func(entries []timeline.Entry) bool {
			fresh := entries[seen:]
			seen = len(entries)
			return slices.ContainsFunc(fresh, func(e timeline.Entry) bool {
				return e.Type == timeline.State && e.Pod > 0 && slices.Contains([]string{"Scheduled", "Succeeded", "Failed", "Deleted"}, e.Status)
			})
		}) {
			return
		}
	}
}
