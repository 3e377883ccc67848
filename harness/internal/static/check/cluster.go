package check

import (
	"cmp"
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Setting is what a user says of the cluster without showing it.
type Setting struct {
	Free     *capacity.Amount // on each node; nil if not given
	Nodes    int              // 0 if not given
	Existing []string         // files of manifests
}

// Describe sets the request's view of the cluster.
func (r *Request) Describe(s Setting) error {
	for _, name := range s.Existing {
		objects, err := ReadManifests(name)
		if err != nil {
			return exit.Inputf("--existing %s: %w", name, err)
		}
		r.Existing.Objects = append(r.Existing.Objects, objects...)
	}
	r.Nodes = s.Nodes
	return exit.Input(r.Offer(s.Free))
}

// Offer sets the request's capacity from its nodes, from what each has free, and from its existing quotas.
func (r *Request) Offer(free *capacity.Amount) error {
	quotas, quotaErr := kube.OfKind[corev1.ResourceQuota](r.Existing, "ResourceQuota", r.Namespace)
	ranges, rangeErr := kube.OfKind[corev1.LimitRange](r.Existing, "LimitRange", r.Namespace)
	if free != nil || len(quotas) > 0 {
		unlimited := capacity.Amount{MilliCPU: capacity.Unlimited, Memory: capacity.Unlimited}
		node := capacity.OneNode(*cmp.Or(free, &unlimited)).Nodes
		r.Cluster = &capacity.Cluster{Nodes: slices.Repeat(node, max(1, r.Nodes)), Quotas: quotas, Ranges: ranges}
	}
	return errors.Join(quotaErr, rangeErr)
}

// ReadManifests reads a user's file of manifests.
func ReadManifests(name string) ([]*kube.Object, error) {
	data, err := plain.ReadFile(name, kube.MaxManifestBytes)
	if err != nil {
		return nil, err
	}
	return kube.DecodeStream(data)
}

// existing joins what the request holds with what a live cluster has of the chart's objects.
func (r Request) existing(ctx context.Context, in rule.Input) (plan.Existing, error) {
	inventory := r.Existing
	if r.Look != nil {
		var manifests []*kube.Object
		for _, release := range []*plan.Release{in.Install, in.Upgrade, cmp.Or(in.Previous, in.Install)} {
			for _, o := range release.All() {
				manifests = append(manifests, o.Manifest())
			}
		}
		live, err := r.Look(ctx, manifests)
		if err != nil {
			return plan.Existing{}, err
		}
		inventory = kube.Inventory{Objects: slices.Concat(live.Objects, inventory.Objects), Serves: live.Serves}
	}
	return plan.ExistingIn(inventory, r.Namespace), nil
}
