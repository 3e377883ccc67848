package rule

import (
	"reflect"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// definitions gives the CRDs among the objects, by the kind that each defines.
func definitions(objects []*plan.Object) map[schema.GroupKind]*plan.Object {
	defined := map[schema.GroupKind]*plan.Object{}
	for _, crd := range ofKind(objects, kube.CRD) {
		defined[schema.GroupKind{
			Group: kube.Text(crd.Fields, "spec", "group"), Kind: kube.Text(crd.Fields, "spec", "names", "kind"),
		}] = crd
	}
	return defined
}

func kindOf(o *plan.Object) schema.GroupKind { return schema.GroupKind{Group: o.Group, Kind: o.Kind} }

var crdWithResource = Rule{
	Name:     finding.CRDWithResource,
	Scenario: "crd-with-resource",
	Summary:  "A custom resource is in the same release as its templated CRD",
	Remedy: "Install the CRD in an earlier release, at the cost of a second release; or move it to crds/, where Helm " +
		"never upgrades it. Where the release is installed, first annotate the live CRD with " +
		"helm.sh/resource-policy=keep, or that upgrade deletes it and every object of its kind.",
	find: func(p *pass) {
		if p.traits.Waves {
			return
		}
		early := definitions(slices.Concat(p.Existing.Objects, p.Install.CRDs))
		templated := definitions(slices.Concat(p.Install.Ordinary, p.Install.Hooks))
		for _, o := range slices.Concat(p.Install.Ordinary, p.Install.Hooks) {
			crd := templated[kindOf(o)]
			// Helm maps all ordinary objects to their kinds before it sends anything, but each hook only when its turn comes.
			if crd == nil || early[kindOf(o)] != nil {
				continue
			}
			if o.Hook != nil && (!o.Runs("pre-install") || crd.Runs("pre-install") && crd.Hook.Position < o.Hook.Position) {
				continue
			}
			hit := p.hit(finding.Error, o, "%s is defined by %s, a template of the same release. On a cluster without that "+
				"CRD the install fails with \"no matches for kind\".", o, crd)
			hit.Field = kube.Path{"kind"}
			hit.Others, hit.Refusal = []*plan.Object{crd}, `no matches for kind "`+o.Kind+`"`
		}
	},
}

var crdNotUpgraded = Rule{
	Name:          finding.CRDNotUpgraded,
	Scenario:      "crd-not-upgraded",
	NeedsPrevious: true,
	Summary:       "A CRD in crds/ changes, and no upgrade applies it",
	Remedy: "Apply the CRDs before the upgrade, or keep them as templates of a release of their own. A pre-upgrade Job " +
		"can apply them too, at the cost of an account that may change CRDs and of hook objects that the release does " +
		"not manage.",
	find: func(p *pass) {
		changed := where(ofKind(p.Upgrade.CRDs, kube.CRD), func(crd *plan.Object) bool {
			old := p.Previous.FindOrdinary(crd.ID)
			deleted := old != nil && !p.Deployer.Spares(old) // which is worse, and another rule's
			return p.Upgrade.FindOrdinary(crd.ID) == nil && !deleted && p.changeOf(crd) != ""
		})
		if len(changed) == 0 || p.traits.UpgradesCRDs {
			return
		}
		writers := p.accountsThatMay(p.Upgrade, "customresourcedefinitions")
		appliers := where(p.Upgrade.All(), func(o *plan.Object) bool {
			return o.PodTemplate() != nil && (o.Ordinary() || o.Runs("pre-upgrade", "post-upgrade")) && writers[o.Account()]
		})
		if len(appliers) > 0 {
			p.skip("crd-not-upgraded: whether %s that changed will be applied by %s, which may change CRDs",
				plain.Count(len(changed), "CRD"), plain.Series(appliers))
			return
		}
		hit := p.hit(finding.Warning, changed[0], "%s %s, but Helm applies crds/ only on install. The cluster keeps what it has, "+
			"and refuses or drops what is new.%s", changed[0], p.changeOf(changed[0]), likewise(changed))
		if hit.Others = p.Previous.Find(changed[0].ID); len(hit.Others) > 0 {
			hit.at(differenceAt(hit.Others[0], changed[0], kube.Path{"spec"}))
		}
		if p.traits.UpgradeCRDsBy != "" {
			hit.Remedy = "Set " + p.traits.UpgradeCRDsBy + ", at the cost of CRDs that no rollback takes back."
		}
	},
}

// changeOf says how a CRD differs from the one that is installed, or gives "".
func (p *pass) changeOf(crd *plan.Object) string {
	old := first(p.Previous.Find(crd.ID))
	if old == nil {
		return "is new"
	}
	path := differenceAt(old, crd, kube.Path{"spec"}).String()
	if path == "" {
		return ""
	}
	// The path in the schema is shortened to that in the resource.
	if _, inSchema, found := strings.Cut(path, "openAPIV3Schema.properties."); found {
		path = strings.ReplaceAll(inSchema, ".properties.", ".")
	}
	return "has changed at " + path
}

// differenceAt gives the path below a field at which two objects first differ, or nil.
func differenceAt(old, o *plan.Object, field kube.Path) kube.Path {
	before, _ := field.In(old.Fields)
	after, _ := field.In(o.Fields)
	return firstDifference(before, after, field)
}

// firstDifference passes over descriptions, which change nothing that the API server does.
func firstDifference(a, b any, path kube.Path) kube.Path {
	aFields, aIsMap := a.(map[string]any)
	bFields, bIsMap := b.(map[string]any)
	aItems, _ := a.([]any)
	bItems, _ := b.([]any)
	switch {
	case reflect.DeepEqual(a, b):
	case aIsMap && bIsMap:
		for _, key := range sets.List(sets.KeySet(aFields).Union(sets.KeySet(bFields))) {
			if key == "description" && kube.Map(aFields, key) == nil && kube.Map(bFields, key) == nil {
				continue
			}
			if found := firstDifference(aFields[key], bFields[key], path.To(key)); found != nil {
				return found
			}
		}
	case len(aItems) > 0 && len(aItems) == len(bItems):
		for i := range aItems {
			if found := firstDifference(aItems[i], bItems[i], path.Item(i)); found != nil {
				return found
			}
		}
	default:
		return path
	}
	return nil
}
