package rule

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

var unorderedRelease = Rule{
	Name:     finding.UnorderedRelease,
	Scenario: "release-order",
	Summary:  "A release needs a CRD, an object or a webhook of another, and nothing puts that one first",
	Remedy: "Name the other in dependsOn, or in helmfile's needs, at the cost of waiting whenever that one is not " +
		"ready. Between two Kustomizations, the first must also wait for its HelmRelease, by wait or by healthChecks.",
	WithWaves: "Put both Applications into one app of apps, give the other a lower argocd.argoproj.io/sync-wave, and " +
		"give Applications a health check in argocd-cm, without which no wave waits for one. Or set syncPolicy.retry " +
		"with a long backoff, at the cost of syncs that fail first.",
	across: func(s *survey) {
		offered := offersOf(s.rendered())
		for _, m := range s.rendered() {
			unmet := slices.DeleteFunc(offered.to(m), func(r reliance) bool { return s.isMet(m, r) })
			for _, alike := range groupBy(unmet, func(r reliance) string { return fmt.Sprint(r.suppliers[0].ID) }) {
				s.reportUnordered(m, alike)
			}
		}
	},
}

// reliance is an object of one release that needs something of another.
type reliance struct {
	user      *plan.Object
	suppliers []*Member // any of which will do
	how       way
	needed    fmt.Stringer
}

func (r reliance) String() string { return r.user.String() }

// way is how an object relies on another release.
type way struct{ verb, otherwise string }

var (
	onKind    = way{"is defined by", `the install fails with "no matches for kind"`}
	onObject  = way{"needs", "its pods cannot start until the other has caught up"}
	onWebhook = way{"must pass", `the install fails with "failed calling webhook" while the other is starting`}
)

func (s *survey) isMet(m *Member, r reliance) bool {
	return m.Retries || slices.ContainsFunc(r.suppliers, func(supplier *Member) bool {
		if supplier.ID == m.ID { // the charts of one Application are synced together
			return true
		}
		if r.how == onWebhook { // what is there before the webhook never meets it
			serves := s.order.Awaited(supplier.Release, m.Release) && !supplier.Traits.NeverWaits
			return serves || s.order.Before(m.Release, supplier.Release)
		}
		return s.order.Before(supplier.Release, m.Release)
	})
}

func (s *survey) reportUnordered(m *Member, alike []reliance) {
	// The way that fails the install says the most.
	r := alike[max(0, slices.IndexFunc(alike, func(r reliance) bool { return r.how == onKind }))]
	supplier := r.suppliers[0]
	severity, order := finding.Warning, "Nothing puts that release first, so on a new cluster "+r.how.otherwise+"."
	switch {
	case len(r.suppliers) == 1 && r.how == onKind && s.order.Before(m.Release, supplier.Release),
		len(r.suppliers) == 1 && r.how == onObject && s.order.Awaited(m.Release, supplier.Release) && m.Traits.AlwaysWaits:
		severity, order = finding.Error, "That release comes only after this one, so on a new cluster neither is installed."
	case slices.ContainsFunc(s.members, func(parent *Member) bool {
		return parent.Bundle && parent.ID == supplier.Parent && s.order.Awaited(parent.Release, m.Release)
	}) && !s.order.Awaited(supplier.Release, m.Release):
		order = supplier.Parent.String() + " comes first but does not wait for that release, so on a new cluster " +
			r.how.otherwise + "."
	case r.how == onWebhook && s.order.Awaited(supplier.Release, m.Release):
		order = "That release comes first but is not waited for, so on a new cluster " + r.how.otherwise + "."
	}
	others := slices.DeleteFunc(slices.Clone(alike), func(other reliance) bool { return other.user == r.user })
	others = slices.CompactFunc(others, func(a, b reliance) bool { return a.user == b.user })
	hit := s.hit(severity, m, m.Declaration(), "%s %s %s, of %s. %s%s",
		r.user, r.how.verb, r.needed, supplier, order, likewise(append([]reliance{r}, others...)))
	hit.Others = []*plan.Object{supplier.Declaration(), r.user}
}

// offers is what the releases of a cluster have for each other.
type offers struct {
	kinds    map[schema.GroupKind][]*Member
	crds     map[schema.GroupKind]*plan.Object
	objects  map[plan.ID][]*Member
	webhooks []guard
}

// guard is a configuration with fail-closed webhooks that its own release serves.
type guard struct {
	*Member
	config   *plan.Object
	webhooks []webhook
}

func offersOf(members []*Member) offers {
	all := offers{
		kinds: map[schema.GroupKind][]*Member{}, crds: map[schema.GroupKind]*plan.Object{}, objects: map[plan.ID][]*Member{},
	}
	for _, m := range members {
		lasting := where(m.Now.All(), func(o *plan.Object) bool { return o.Hook == nil || isLeftBehind(o) })
		for kind, crd := range definitions(lasting) {
			all.kinds[kind], all.crds[kind] = append(all.kinds[kind], m), crd
		}
		for _, o := range lasting {
			for _, id := range append([]plan.ID{o.ID}, o.Makes...) {
				all.objects[id] = append(all.objects[id], m)
			}
		}
		own := &pass{Input: Input{Install: m.Now}}
		for _, config := range ofKind(lasting, "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration") {
			all.webhooks = append(all.webhooks, guard{m, config, own.closedWebhooks(config)})
		}
	}
	return all
}

// isDeployers reports whether the object is of a kind of Flux or Argo CD, which are there before they deploy anything.
func isDeployers(o *plan.Object) bool {
	return strings.HasSuffix(o.Group, ".toolkit.fluxcd.io") || o.Group == "fluxcd.controlplane.io" ||
		o.Group == "argoproj.io" && (graph.Declares(o.Kind) || o.Kind == "AppProject")
}

// to lists what one release takes from the others on its first install.
func (all offers) to(m *Member) []reliance {
	var reliances []reliance
	for _, o := range m.Now.All() {
		if o.Hook != nil && !o.Runs("pre-install", "post-install", deployer.SyncEvent) {
			continue
		}
		if suppliers := all.kinds[kindOf(o)]; len(suppliers) > 0 && !slices.Contains(suppliers, m) && !isDeployers(o) {
			reliances = append(reliances, reliance{o, suppliers, onKind, all.crds[kindOf(o)]})
		}
		for _, need := range o.Required() {
			if suppliers := all.objects[need.ID]; len(suppliers) > 0 && len(m.Now.Suppliers(need.ID)) == 0 && o.Kind != "CronJob" {
				reliances = append(reliances, reliance{o, suppliers, onObject, need.ID})
			}
		}
	}
	sent := indexSubjects(m.Now, all.crds)
	for _, g := range all.webhooks {
		if o := first(sent.admitted(g.webhooks)); o != nil && g.Member != m {
			reliances = append(reliances, reliance{o, []*Member{g.Member}, onWebhook, g.config})
		}
	}
	return reliances
}
