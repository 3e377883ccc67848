package rule

import (
	"reflect"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// definitions gives the CRDs among the objects, by the kind that each defines.
func definitions(objects []*plan.Object) map[schema.GroupKind]*plan.Object {
	defined := map[schema.GroupKind]*plan.Object{}
	for _, crd := range ofKind(objects, kube.CRD) {
		defined[schema.GroupKind{Group: kube.Text(crd.Fields, "spec", "group"), Kind: kube.Text(crd.Fields, "spec", "names", "kind")}] = crd
	}
	return defined
}

func kindOf(o *plan.Object) schema.GroupKind { return schema.GroupKind{Group: o.Group, Kind: o.Kind} }

var crdWithResource = Rule{
	Name:     finding.CRDWithResource,
	Scenario: "crd-with-resource",
	Summary:  "A custom resource is in the same release as its templated CRD",
	Remedy:   "Install the CRD in an earlier release, at the cost of a second release; or move it to crds/, where Helm never upgrades it.",
	find: func(p *pass) {
		early, templated := definitions(p.Install.CRDs), definitions(slices.Concat(p.Install.Ordinary, p.Install.Hooks))
		for _, o := range slices.Concat(p.Install.Ordinary, p.Install.Hooks) {
			crd := templated[kindOf(o)]
			// Helm maps all ordinary objects to their kinds before it sends anything, but each hook only when its turn comes.
			if crd == nil || early[kindOf(o)] != nil || o.Hook != nil && (!o.Runs("pre-install") || crd.Runs("pre-install") && crd.Hook.Position < o.Hook.Position) {
				continue
			}
			hit := p.hit(finding.Error, o, "%s is defined by %s, a template of the same release. On a cluster without that CRD the install fails with "+
				"\"no matches for kind\".", o, crd)
			hit.Others, hit.Refusal = []*plan.Object{crd}, `no matches for kind "`+o.Kind+`"`
		}
	},
}

var crdNotUpgraded = Rule{
	Name:          finding.CRDNotUpgraded,
	Scenario:      "crd-not-upgraded",
	NeedsPrevious: true,
	Summary:       "A CRD in crds/ changes, and no upgrade applies it",
	Remedy: "Apply the CRDs before the upgrade, or keep them as templates of a release of their own. A pre-upgrade Job can apply them too, " +
		"at the cost of an account that may change CRDs and of hook objects that the release does not manage.",
	find: func(p *pass) {
		writers := p.accountsThatMay(p.Upgrade, "customresourcedefinitions")
		appliers := where(p.Upgrade.All(), func(o *plan.Object) bool {
			return o.Awaited() && (o.Ordinary() || o.Runs("pre-upgrade", "post-upgrade")) && writers[o.Account()]
		})
		changed := where(ofKind(p.Upgrade.CRDs, kube.CRD), func(crd *plan.Object) bool {
			old := p.Previous.Find(crd.ID)
			return p.Upgrade.FindOrdinary(crd.ID) == nil && (len(old) == 0 || !sameSchema(old[0].Fields["spec"], crd.Fields["spec"]))
		})
		if len(changed) > 0 && len(appliers) > 0 {
			p.skip("crd-not-upgraded: whether %s, which may change CRDs, really applies the %d that changed", plain.Series(appliers), len(changed))
			return
		}
		for _, crd := range changed {
			if old := p.Previous.Find(crd.ID); len(old) > 0 {
				p.hit(finding.Warning, crd, "%s has changed, but Helm applies crds/ only on install. After the upgrade the cluster keeps the old "+
					"schema, and refuses or drops the new fields.", crd).Others = old
			} else {
				p.hit(finding.Warning, crd, "%s is new, but Helm applies crds/ only on install. After the upgrade the cluster does not have it.", crd)
			}
		}
	},
}

// sameSchema compares all but descriptions, which change nothing that the API server does.
func sameSchema(a, b any) bool {
	switch x := a.(type) {
	case map[string]any:
		y, ok := b.(map[string]any)
		for _, side := range []map[string]any{x, y} {
			for key, value := range side {
				if _, text := value.(string); key == "description" && text {
					continue
				}
				if _, inX := x[key]; !inX {
					return false
				} else if _, inY := y[key]; !inY {
					return false
				}
			}
		}
		for key, value := range x {
			if _, text := value.(string); (key != "description" || !text) && !sameSchema(value, y[key]) {
				return false
			}
		}
		return ok
	case []any:
		y, ok := b.([]any)
		return ok && slices.EqualFunc(x, y, sameSchema)
	}
	return reflect.DeepEqual(a, b)
}
