package apiserver

import (
	"context"
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
)

// Nodes lists the cluster's nodes, or the one that is named, with what is requested of each. It only reads.
func (c *Client) Nodes(ctx context.Context, only string) ([]capacity.Node, error) {
	nodeOptions := metav1.ListOptions{}
	podOptions := metav1.ListOptions{FieldSelector: "status.phase!=Succeeded,status.phase!=Failed"}
	if only != "" {
		nodeOptions.FieldSelector = "metadata.name=" + only
		podOptions.FieldSelector += ",spec.nodeName=" + only
	}
	nodes, err := c.CoreV1().Nodes().List(ctx, nodeOptions)
	if err != nil {
		return nil, err
	}
	if len(nodes.Items) == 0 {
		return nil, fmt.Errorf("the cluster has no node %s", only)
	}
	pods, err := c.CoreV1().Pods("").List(ctx, podOptions)
	if err != nil {
		return nil, err
	}
	return capacity.Count(nodes.Items, pods.Items), nil
}

// Capacity reads what the cluster has to offer a release in that namespace.
func (c *Client) Capacity(ctx context.Context, namespace string) (*capacity.Cluster, error) {
	nodes, err := c.Nodes(ctx, "")
	if err != nil {
		return nil, err
	}
	quotas, err := c.CoreV1().ResourceQuotas(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	ranges, err := c.CoreV1().LimitRanges(namespace).List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	return &capacity.Cluster{Nodes: nodes, Quotas: quotas.Items, Ranges: ranges.Items}, nil
}
