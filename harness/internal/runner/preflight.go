package runner

import (
	"context"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/capacity"
	"github.com/helm-shoal/shoal/harness/internal/check"
	"github.com/helm-shoal/shoal/harness/internal/helm"
	"github.com/helm-shoal/shoal/harness/internal/render"
	"github.com/helm-shoal/shoal/harness/internal/rule"
)

// preflight is `shoal check --kubeconfig` on the case's node. It returns the first error found, or "".
func (s *stage) preflight(ctx context.Context, r helm.Request) (string, error) {
	room, err := rule.ReadRoom(ctx, s.rig.Client, r.Namespace)
	if err != nil {
		return "", err
	}
	if s.node != "" {
		// The namespace sends its pods to this node, whatever its taints.
		room.Nodes = slices.DeleteFunc(room.Nodes, func(n capacity.Node) bool { return n.Name != s.node })
		room.Nodes[0].Object = nil
	}
	analysis, err := check.Run(ctx, check.Request{Majors: []int{r.Major}, Room: room, Request: render.Request{
		Chart: &render.Source{Files: r.Chart}, Values: r.Values, Release: r.Release, Namespace: r.Namespace, KubeVersion: s.runner.Lab.Version,
	}})
	if err != nil || len(analysis.Hits) == 0 || analysis.Hits[0].Severity != rule.Error {
		return "", err
	}
	return analysis.Hits[0].Message, nil
}
