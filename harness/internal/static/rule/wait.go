package rule

import (
	"fmt"
	"strings"

	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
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
	r := rollout{replicas, scaled("maxSurge", true), scaled("maxUnavailable", false), kube.Text(deployment.Fields, "spec", "strategy", "type") == "Recreate"}
	if r.surge == 0 && r.unavailable == 0 {
		r.unavailable = 1 // as the controller does when both round to zero
	}
	return r
}

func count(fields map[string]any, path ...string) int {
	if n, ok := kube.Field(fields, path...).(int64); ok {
		return int(n)
	}
	return 1
}

var misleadingWait = Rule{
	Name:     finding.MisleadingWait,
	Scenario: "wait-misleads",
	Summary:  "--wait passes with no ready pod, or waits for a claim that nothing binds",
	Remedy:   "Set maxUnavailable: 0, at the cost of room for one more pod during a rollout; or use Helm 4, whose --wait counts every replica.",
	find: func(p *pass) {
		for _, o := range ofKind(p.Install.Ordinary, "Deployment") {
			r := rolloutOf(o, count(o.Fields, "spec", "replicas"))
			if p.Deployer.Traits().WaitsForEveryReplica || r.recreates || r.replicas == 0 || r.unavailable < r.replicas {
				continue
			}
			severity := finding.Warning
			if r.surge == 0 {
				severity = finding.Note // with no surge allowed, there is no other way to roll
			}
			p.hit(severity, o, "%s has %d replica(s) and allows %d to be unavailable. Helm 3's --wait asks only for the difference, and so "+
				"passes with no pod ready.", o, r.replicas, r.unavailable)
		}
		p.unboundClaims()
	},
}

func (p *pass) unboundClaims() {
	claims := ofKind(p.Install.Ordinary, "PersistentVolumeClaim")
	if len(claims) == 0 {
		return
	}
	consumed := map[plan.ID]bool{}
	var custom strings.Builder // an operator may make the pod
	for _, o := range p.Install.Ordinary {
		for _, need := range o.Needs {
			consumed[need.ID] = consumed[need.ID] || o.Kind != "CronJob" && count(o.Fields, "spec", "replicas") > 0
		}
		if o.Custom() {
			fmt.Fprint(&custom, o.Fields["spec"])
		}
	}
	for _, claim := range claims {
		class := p.Install.FindOrdinary(plan.ID{Group: "storage.k8s.io", Kind: "StorageClass", Name: kube.Text(claim.Fields, "spec", "storageClassName")})
		if consumed[claim.ID] || kube.Text(claim.Fields, "spec", "volumeName") != "" || strings.Contains(custom.String(), claim.Name) ||
			class != nil && class.Fields["volumeBindingMode"] != "WaitForFirstConsumer" {
			continue
		}
		p.hit(finding.Warning, claim, "No pod that starts with the release mounts %s. With a storage class that waits for the first consumer, as most do, "+
			"it stays Pending and --wait times out.", claim).Remedy = "Mount the claim in a pod that starts with the release, such as a short Job, " +
			"at the cost of tying the volume to that pod's zone; or use a class that binds at once."
	}
}
