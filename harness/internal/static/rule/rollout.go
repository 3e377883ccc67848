package rule

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// rollout is what a Deployment's strategy comes to.
type rollout struct {
	replicas, surge, unavailable int
	recreates                    bool
}

func rolloutOf(deployment *plan.Object, replicas int) rollout {
	scaled := func(field string, roundUp bool) int {
		amount := intstr.FromString("25%")
		if given := kube.Field(deployment.Fields, "spec", "strategy", "rollingUpdate", field); given != nil {
			amount = intstr.Parse(fmt.Sprint(given))
		}
		n, _ := intstr.GetScaledValueFromIntOrPercent(&amount, replicas, roundUp) // the API server refuses a malformed one
		return n
	}
	r := rollout{replicas, scaled("maxSurge", true), scaled("maxUnavailable", false), recreates(deployment)}
	if r.surge == 0 && r.unavailable == 0 {
		r.unavailable = 1 // as the controller does when both round to zero
	}
	return r
}

func recreates(deployment *plan.Object) bool {
	return kube.Text(deployment.Fields, "spec", "strategy", "type") == "Recreate"
}

// startsFirst reports whether no old pod may stop until a new one is ready.
func (r rollout) startsFirst() bool { return !r.recreates && r.unavailable == 0 && r.replicas > 0 }

const stopFirst = "Set maxSurge: 0 and maxUnavailable: 1, at the cost of one pod fewer during each rollout, which for " +
	"one replica is an outage"

var blockedRollout = Rule{
	Name:     finding.BlockedRollout,
	Scenario: "blocked-rollout",
	Summary:  "A new pod needs what the old one holds, and the old one stays until the new one is ready",
	Remedy: stopFirst + " that Helm 3's --wait does not wait out. Or use Recreate, under which the old pod has ended " +
		"before the new one starts. " + switchToRecreate,
	find: func(p *pass) {
		replicas := replicaCounts(p.Upgrade)
		for _, o := range ofKind(p.Upgrade.Ordinary, "Deployment") {
			if r := rolloutOf(o, replicas(o)); r.startsFirst() {
				if hit := p.judgeRollout(o, r); hit != nil && hit.Field == nil {
					hit.ByValue = false
					hit.at(heldFields(o, first(hit.Others))...)
				}
			}
		}
		for _, o := range ofKind(p.Upgrade.Ordinary, "DaemonSet") {
			surge := kube.Field(o.Fields, "spec", "updateStrategy", "rollingUpdate", "maxSurge")
			if held := onePerNode(o); held.what != "" && surge != nil && !isZero(surge) {
				hit := p.hit(p.ifRolledNow(o), o, "A rollout of %s starts the new pod beside the old one on each node, and %s "+
					"keeps it from there. The rollout never ends.", o, held.what)
				hit.Remedy, hit.Refusal = stopFirst+".", held.refusal
				rolling := kube.ParsePath("spec.updateStrategy.rollingUpdate")
				hit.atValue(rolling.To("maxSurge")).set(o, rolling, Entry{"maxSurge", "0"}, Entry{"maxUnavailable", "1"})
			}
		}
	},
}

// judgeRollout returns its hit, or nil.
func (p *pass) judgeRollout(o *plan.Object, r rollout) (hit *Hit) {
	const message = "A rollout of %s must have a new pod ready before it stops an old one, and %s"
	claim, held := p.soleClaim(o), onePerNode(o)
	nodes := p.nodesFor(o)
	switch {
	case claim != nil && slices.Contains(accessModes(claim), "ReadWriteOncePod"):
		hit = p.hit(p.ifRolledNow(o), o, message+" admits only one pod. The rollout never ends.", o, claim)
		hit.stopsFirst().Others, hit.Refusal = []*plan.Object{claim}, "ReadWriteOncePod"
	case held.what != "" && held.ofNode && nodes > 0 && r.replicas >= nodes:
		hit = p.hit(p.ifRolledNow(o), o, message+" allows one on a node. With %s on %s, the rollout never ends.",
			o, held.what, plain.Count(r.replicas, "replica"), plain.Count(nodes, "node"))
		hit.stopsFirst().Refusal = held.refusal
	case claim != nil:
		severity := finding.Warning
		if nodes == 1 {
			severity = finding.Note
		}
		hit = p.hit(severity, o, message+" is ReadWriteOnce. On another node the new pod cannot attach it, and on the "+
			"same one the two share its files and any lock on them.", o, claim)
		hit.stopsFirst().Others, hit.Guessed = []*plan.Object{claim}, true
	case held.what != "" && !held.ofNode:
		hit = p.hit(finding.Note, o, message+" keeps the pods apart. It never ends unless there is room for %d of them.",
			o, held.what, r.replicas+1)
	case held.what != "" && nodes == 0:
		hit = p.hit(finding.Note, o, message+" allows one on a node. It never ends with fewer than %d nodes; --nodes says how "+
			"many there are.", o, held.what, r.replicas+1)
		hit.Refusal = held.refusal
	}
	return hit
}

// heldFields lists where a pod names what its successor needs too. claim may be nil.
func heldFields(o, claim *plan.Object) []kube.Path {
	if claim != nil {
		return o.PathsTo(claim.ID)
	}
	return o.PodPath().Search(o.Fields, func(at kube.Path, value any) bool {
		isPort := at.Last() == "hostPort" && value != nil || at.Last() == "hostNetwork" && value == true
		return isPort || at.Parent().Last() == "podAntiAffinity" && strings.HasPrefix(at.Last(), "required")
	})
}

// ifRolledNow is an error if the upgrade from the previous chart replaces the workload's pods, and else a warning.
func (p *pass) ifRolledNow(o *plan.Object) finding.Severity {
	if p.Previous != nil {
		if old := p.Previous.FindOrdinary(o.ID); old != nil && !reflect.DeepEqual(old.PodTemplate(), o.PodTemplate()) {
			return finding.Error
		}
	}
	return finding.Warning
}

// nodesFor counts the nodes that can take the workload's pods, or gives 0 if that is unknown.
func (p *pass) nodesFor(o *plan.Object) int {
	if o.Pod().NodeName != "" || o.Pod().NodeSelector[corev1.LabelHostname] != "" {
		return 1
	}
	nodes := p.Nodes
	if nodes == 0 && p.Cluster != nil {
		for _, node := range p.Cluster.Nodes {
			if node.Object != nil && admits(node, &corev1.Pod{Spec: *o.Pod()}) {
				nodes++
			}
		}
	}
	return nodes
}

// soleClaim returns a claim that the pods write to and that only one node can have, or nil.
func (p *pass) soleClaim(o *plan.Object) *plan.Object {
	for _, need := range o.Needs {
		claim := cmp.Or(first(p.Upgrade.Find(need.ID)), p.Existing.Find(need.ID))
		if need.Use != plan.AsClaim || claim == nil {
			continue
		}
		modes := accessModes(claim)
		if len(modes) > 0 && !slices.Contains(modes, "ReadWriteMany") && !slices.Contains(modes, "ReadOnlyMany") {
			return claim
		}
	}
	return nil
}

func accessModes(claim *plan.Object) []string {
	modes, _, _ := unstructured.NestedStringSlice(claim.Fields, "spec", "accessModes") // invalid-field tells of others
	return modes
}

// exclusion is what keeps two pods of a workload apart. The zero exclusion is none.
type exclusion struct {
	what    string
	ofNode  bool   // and not of a zone or another domain
	refusal string // in the scheduler's words
}

func onePerNode(o *plan.Object) exclusion {
	for _, container := range o.Pod().Containers {
		for _, port := range container.Ports {
			if port.HostPort > 0 || o.Pod().HostNetwork {
				what := fmt.Sprint("its host port ", cmp.Or(port.HostPort, port.ContainerPort))
				return exclusion{what, true, "free ports"}
			}
		}
	}
	if o.Pod().Affinity == nil || o.Pod().Affinity.PodAntiAffinity == nil {
		return exclusion{}
	}
	for _, term := range o.Pod().Affinity.PodAntiAffinity.RequiredDuringSchedulingIgnoredDuringExecution {
		selector, err := metav1.LabelSelectorAsSelector(term.LabelSelector)
		ownRevisionOnly := slices.Contains(term.MatchLabelKeys, appsv1.DefaultDeploymentUniqueLabelKey)
		if err == nil && !ownRevisionOnly && selector.Matches(podLabels(o)) {
			return exclusion{"its required anti-affinity", term.TopologyKey == corev1.LabelHostname, "anti-affinity"}
		}
	}
	return exclusion{}
}

func podLabels(o *plan.Object) labels.Set { return (&kube.Object{Object: o.PodTemplate()}).GetLabels() }

// isZero reports whether an amount such as maxSurge is given as none.
func isZero(amount any) bool { return slices.Contains([]string{"0", "0%"}, fmt.Sprint(amount)) }

// autoscalers gives each autoscaler by the workload that it scales.
func autoscalers(objects []*plan.Object) map[plan.ID]*plan.Object {
	scalers := map[plan.ID]*plan.Object{}
	for _, scaler := range ofKind(objects, "HorizontalPodAutoscaler", "ScaledObject") {
		target := kube.Map(scaler.Fields, "spec", "scaleTargetRef")
		kind := cmp.Or(kube.Text(target, "kind"), "Deployment")
		scalers[plan.ID{Group: "apps", Kind: kind, Namespace: scaler.Namespace, Name: kube.Text(target, "name")}] = scaler
	}
	return scalers
}

// replicaCounts returns a function for how many pods a workload has at least, its autoscaler included.
func replicaCounts(release *plan.Release) func(*plan.Object) int {
	scalers := autoscalers(release.Ordinary)
	return func(o *plan.Object) int {
		replicas := count(o.Fields, "spec", "replicas")
		if scaler := scalers[o.ID]; scaler != nil {
			return max(replicas, count(scaler.Fields, "spec", "minReplicas"))
		}
		return replicas
	}
}

// count reads a number that Kubernetes takes to be 1 when it is left out.
func count(fields map[string]any, path ...string) int {
	if n, ok := kube.Field(fields, path...).(int64); ok {
		return int(n)
	}
	return 1
}
