package rule

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

var quotaNeedsResources = Rule{
	Name:         finding.QuotaNeedsResources,
	Scenario:     "leftover-hook",
	NeedsCluster: true,
	Summary:      "A quota counts a resource that a pod does not state, and so refuses the pod",
	Remedy: "State those resources for each container, init containers too; or give the namespace a LimitRange with " +
		"defaults, at the cost of one size for every container that states none.",
	find: func(p *pass) {

		for _, o := range p.Install.All() {
			if o.PodTemplate() == nil || o.Namespace != p.Install.Namespace || o.Pod().Resources != nil {
				continue
			}
			pod := &corev1.Pod{Spec: *o.Pod().DeepCopy()}
			applyDefaults(pod, p.Cluster.Ranges)
			for _, quota := range p.Cluster.Quotas {
				if missing := unstated(pod, quota); len(missing) > 0 && !isScoped(quota) && !p.runsBefore(o, quota.Name) {
					containers := slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)
					lacking := o.ContainerPath(slices.IndexFunc(containers, func(c corev1.Container) bool {
						return len(unstated(&corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{c}}}, quota)) > 0
					}))
					p.refuse(o, "", "ResourceQuota/%s counts %s, which a container of %s does not state. Its pods "+
						"are refused, and whatever waits for them only times out.", quota.Name, plain.SeriesOf(missing), o).
						at(lacking.To("resources"), lacking).Refusal = "must specify"
					break
				}
			}
		}
	},
}

// withOwnQuotas adds the quotas and the limit ranges that the chart itself gives the release's namespace. Helm sends
// them before any workload.
func withOwnQuotas(cluster *capacity.Cluster, release *plan.Release) *capacity.Cluster {
	var own kube.Inventory
	for _, o := range ofKind(release.Ordinary, "ResourceQuota", "LimitRange") {
		own.Objects = append(own.Objects, o.Manifest())
	}
	// The rule invalid-field tells of one that cannot be read.
	quotas, _ := kube.OfKind[corev1.ResourceQuota](own, "ResourceQuota", release.Namespace)
	ranges, _ := kube.OfKind[corev1.LimitRange](own, "LimitRange", release.Namespace)
	if cluster == nil && len(quotas) == 0 {
		return nil
	}
	joined := *cmp.Or(cluster, capacity.WithCPU(capacity.Unlimited))
	for _, quota := range joined.Quotas {
		if !slices.ContainsFunc(quotas, func(q corev1.ResourceQuota) bool { return q.Name == quota.Name }) {
			quotas = append(quotas, quota)
		}
	}
	joined.Quotas, joined.Ranges = quotas, append(ranges, joined.Ranges...)
	return &joined
}

// runsBefore reports whether the object is a hook that has run by the time that the chart creates the quota.
func (p *pass) runsBefore(o *plan.Object, quota string) bool {
	own := p.Install.FindOrdinary(plan.ID{Kind: "ResourceQuota", Namespace: p.Install.Namespace, Name: quota})
	return own != nil && o.Runs("pre-install") && len(o.Hook.Events) == 1
}

// passingOverQuota finds a Job or a hook whose pod the quota has no room for, beside the workloads that run by then.
func (p *pass) passingOverQuota(running []workload, t tenancy) {
	allowances := p.allowances(t)
	for _, w := range p.inNamespace(p.workloads(p.Install, true)) {
		alone := w.Runs("pre-install", "post-delete") && !w.Runs("post-install", "pre-upgrade", "post-upgrade", "pre-delete")
		for _, a := range allowances {
			if !alone {
				a.left -= a.takenBy(p.inNamespace(running))
			}
			if each := a.perPod(w); each > 0 && each > a.left && !p.runsBefore(w.Object, a.quota) {
				hit := p.refuse(w.Object, "", "The pod of %s takes %s of %s, and ResourceQuota/%s leaves %s when it runs. It "+
					"is refused, and whatever waits for it only times out.", w, a.show(each), a.name, a.quota, a.show(max(0, a.left)))
				hit.Refusal = overQuota
				break
			}
		}
	}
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
