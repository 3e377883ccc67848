package rule

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// tenancy is the cluster as it would be without the release, which may be installed already.
type tenancy struct {
	free []capacity.Amount // by node
	own  capacity.Amount   // what the release's running pods request
	pods int
}

func (p *pass) vacate(workloads []workload) tenancy {
	t := tenancy{free: make([]capacity.Amount, len(p.Cluster.Nodes))}
	for i, node := range p.Cluster.Nodes {
		t.free[i] = node.Free()
		for _, pod := range node.Pods {
			if slices.ContainsFunc(workloads, func(w workload) bool {
				selector := kube.Map(w.Fields, "spec", "selector")
				return w.Namespace == pod.Namespace && (len(selector) > 0 &&
					selectorOf(selector).Matches(labels.Set(pod.Labels)) || w.Kind == "Pod" && w.Name == pod.Name)
			}) {
				t.free[i], t.own, t.pods = t.free[i].Plus(1, pod.Requests), t.own.Plus(1, pod.Requests), t.pods+1
			}
		}
	}
	return t
}

var insufficientCapacity = Rule{
	Name:         finding.InsufficientCapacity,
	Scenario:     "cpu-deadlock",
	NeedsCluster: true,
	Summary:      "The release's pods do not fit the nodes or the namespace's quota",
	Remedy: "Lower the requests before you install, at the cost of a smaller guaranteed share; or make room. " +
		"`shoal capacity` shows who holds it. Once a waiting install has begun, no change is taken until its timeout.",
	find: findShortage,
}

// overQuota is in the API server's refusal of a pod.
const overQuota = "exceeded quota"

const pendingForever = "Pods stay Pending unless a node is added or others are preempted, and a waiting " +
	"install is locked until its timeout."

func findShortage(p *pass) {
	defer p.pointAtRequests(len(p.Hits))
	workloads := p.workloads(p.Install, false)
	t := p.vacate(workloads)
	for _, w := range p.workloads(p.Install, true) {
		if !fitsOne(t.free, w) {
			p.hit(finding.Error, w.Object, "The pod of %s requests %s. It stays Pending unless a node is added or "+
				"others are preempted.", w, compare(w, t.free))
		}
	}
	if p.overQuota(workloads, t) {
		return
	}
	p.passingOverQuota(workloads, t)
	free := slices.Clone(t.free)
	for _, w := range workloads {
		if place(free, w) == 0 {
			continue
		}
		// Packing in one order can fail where another would not. Only what no order can fit is an error.
		if short := shortfall(workloads, t.free); short != "" {
			p.hit(finding.Error, w.Object, "%s %s", short, pendingForever)
		} else if left := place(slices.Clone(t.free), w); left > 0 {
			p.hit(finding.Error, w.Object, "%d of the %d pods of %s find no node: each requests %s. %s", left, w.total(), w,
				compare(w, t.free), pendingForever)
		} else {
			p.hit(finding.Warning, w.Object, "The cluster has enough in all, but once the larger pods are placed, a pod "+
				"of %s requests %s. It may stay Pending.", w, compare(w, free))
		}
		return
	}
}

// pointAtRequests gives the hits from that place on their field, where only one container has resources.
func (p *pass) pointAtRequests(from int) {
	for i := from; i < len(p.Hits); i++ {
		hit := &p.Hits[i]
		stated := hit.Object.PodPath().Search(hit.Object.Fields, func(at kube.Path, value any) bool {
			amounts, _ := value.(map[string]any)
			return at.Last() == "resources" && len(amounts) > 0
		})
		if len(stated) == 1 {
			hit.atValue(stated[0].To("requests"), stated[0])
		}
	}
}

// fitsOne reports whether one more pod of the workload finds room.
func fitsOne(free []capacity.Amount, w workload) bool {
	w.replicas = 1
	return place(slices.Clone(free), w) == 0
}

// demand sums one dimension over the workloads, and shows the sum.
func demand(workloads []workload, d dimension, of func(workload) capacity.Amount) (total int64, sum string) {
	var terms []string
	for _, w := range workloads {
		if each := d.of(of(w)); each > 0 && w.total() > 0 {
			total += each * int64(w.total())
			terms = append(terms, fmt.Sprintf("%d x %s for %s", w.total(), d.show(each), w))
		}
	}
	if len(terms) > 6 {
		terms = append(terms[:6], fmt.Sprintf("%d more", len(terms)-6))
	}
	return total, strings.Join(terms, " + ")
}

func requestsOf(w workload) capacity.Amount { return w.requests }

func shortfall(workloads []workload, free []capacity.Amount) string {
	for _, d := range dimensions {
		wanted, sum := demand(workloads, d, requestsOf)
		available := int64(0)
		for i := range free {
			if slices.ContainsFunc(workloads, func(w workload) bool { return slices.Contains(w.nodes, i) }) {
				available = min(capacity.Unlimited, available+max(0, d.of(free[i])))
			}
		}
		if wanted > available {
			return fmt.Sprintf("The release requests %s %s (%s), and %s is free: %s short.", d.show(wanted), d.name, sum,
				d.show(available), d.show(wanted-available))
		}
	}
	return ""
}

// allowance is one line of a quota.
type allowance struct {
	quota  string
	name   corev1.ResourceName
	left   int64 // were the release not installed
	show   func(int64) string
	perPod func(workload) int64
}

func (p *pass) allowances(t tenancy) []allowance {
	var all []allowance
	for _, quota := range p.Cluster.Quotas {
		if isScoped(quota) {
			p.skip("ResourceQuota/%s, which applies only to some pods", quota.Name)
			continue
		}
		add := func(name corev1.ResourceName, own int64, show func(int64) string, perPod func(workload) int64) {
			if hard, limited := quota.Spec.Hard[name]; limited {
				used := quota.Status.Used[name]
				limit, taken := hard.Value(), used.Value()
				if strings.HasSuffix(string(name), "cpu") {
					limit, taken = hard.MilliValue(), used.MilliValue()
				}
				a := allowance{quota: quota.Name, name: name, show: show, perPod: perPod}
				if t.pods == 0 && p.Previous != nil { // a quota's own figures include the release that is installed
					own = a.takenBy(p.inNamespace(p.workloads(p.Previous, false)))
				}
				a.left = limit - max(0, taken-own)
				all = append(all, a)
			}
		}
		add(corev1.ResourcePods, int64(t.pods), func(n int64) string { return fmt.Sprint(n) }, func(workload) int64 { return 1 })
		for _, d := range dimensions {
			for _, name := range []corev1.ResourceName{d.name, "requests." + d.name} {
				add(name, d.of(t.own), d.show, func(w workload) int64 { return d.of(w.requests) })
			}
			if t.pods == 0 { // what the release's running pods use of the limits is not known
				add("limits."+d.name, 0, d.show, func(w workload) int64 { return d.of(w.limits) })
			}
		}
	}
	return all
}

func (p *pass) inNamespace(workloads []workload) []workload {
	return slices.DeleteFunc(slices.Clone(workloads), func(w workload) bool { return w.Namespace != p.Install.Namespace })
}

func (a allowance) takenBy(workloads []workload) (n int64) {
	for _, w := range workloads {
		n += a.perPod(w) * int64(w.total())
	}
	return n
}

func (p *pass) overQuota(workloads []workload, t tenancy) bool {
	workloads = p.inNamespace(workloads)
	for _, a := range p.allowances(t) {
		if taken := a.takenBy(workloads); taken > a.left && taken > 0 {
			p.hit(finding.Error, workloads[0].Object, "The release takes %s of %s, and ResourceQuota/%s leaves %s. "+
				"Pods are refused, and a waiting install is locked until its timeout.",
				a.show(taken), a.name, a.quota, a.show(a.left)).Refusal = overQuota
			return true
		}
	}
	return false
}
