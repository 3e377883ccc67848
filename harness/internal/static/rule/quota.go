package rule

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

var quotaNeedsResources = Rule{
	Name:     finding.QuotaNeedsResources,
	Scenario: "leftover-hook",
	Summary:  "A quota counts a resource that a pod does not state, and so refuses the pod",
	Remedy: "State those resources for each container, init containers too; or give the namespace a LimitRange with " +
		"defaults, at the cost of one size for every container that states none.",
	find: func(p *pass) {
		quotas, ranges := p.quotas()
		for _, o := range p.Install.All() {
			if o.PodTemplate() == nil || o.Namespace != p.Install.Namespace || o.Pod.Resources != nil {
				continue
			}
			pod := &corev1.Pod{Spec: *o.Pod.DeepCopy()}
			applyDefaults(pod, ranges)
			for _, quota := range quotas {
				if missing := unstated(pod, quota); len(missing) > 0 && !isScoped(quota) {
					p.refuse(o, "must specify", "ResourceQuota/%s counts %s, which a container of %s does not state. Its pods "+
						"are refused, and whatever waits for them only times out.", quota.Name, plain.SeriesOf(missing), o)
					break
				}
			}
		}
	},
}

// quotas gives those of the release's namespace, with its limit ranges: the cluster's, and the chart's own.
func (p *pass) quotas() (quotas []corev1.ResourceQuota, ranges []corev1.LimitRange) {
	var own kube.Inventory
	for _, o := range ofKind(p.Install.All(), "LimitRange") {
		own.Objects = append(own.Objects, o.Manifest())
	}
	ranges, _ = kube.OfKind[corev1.LimitRange](own, "LimitRange", p.Install.Namespace) // invalid-field tells of a bad one
	if p.Cluster == nil {
		return nil, ranges
	}
	return p.Cluster.Quotas, append(ranges, p.Cluster.Ranges...)
}

func isScoped(quota corev1.ResourceQuota) bool {
	return len(quota.Spec.Scopes) > 0 || quota.Spec.ScopeSelector != nil
}

// unstated lists the lines of a quota that one of the pod's containers has no figure for.
func unstated(pod *corev1.Pod, quota corev1.ResourceQuota) []string {
	missing := sets.New[string]()
	for _, container := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		for prefix, stated := range map[corev1.ResourceName]corev1.ResourceList{
			"": container.Resources.Requests, "requests.": container.Resources.Requests, "limits.": container.Resources.Limits,
		} {
			for _, d := range dimensions {
				_, counted := quota.Spec.Hard[prefix+d.name]
				if _, has := stated[d.name]; counted && !has {
					missing.Insert(string(prefix + d.name))
				}
			}
		}
	}
	return sets.List(missing)
}
