package rule

import (
	"cmp"
	"fmt"
	"reflect"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

// The marks by which Helm knows that an object is a release's.
const (
	managedByLabel      = "app.kubernetes.io/managed-by"
	nameAnnotation      = "meta.helm.sh/release-name"
	namespaceAnnotation = "meta.helm.sh/release-namespace"
)

func (p *pass) owns(o *plan.Object) bool {
	return kube.Text(o.Fields, "metadata", "labels", managedByLabel) == "Helm" &&
		o.Annotation(nameAnnotation) == p.Install.Name && o.Annotation(namespaceAnnotation) == p.Install.Namespace
}

var ownershipConflict = Rule{
	Name:     finding.OwnershipConflict,
	Scenario: "ownership",
	Summary:  "An object of the chart exists already, and is not the release's",
	Remedy: "Run the command once with --take-ownership. The cost is that an uninstall then deletes the object, " +
		"unless the chart gives it helm.sh/resource-policy: keep, as it must for a CRD or a claim.",
	find: findUnownedObjects,
}

func findUnownedObjects(p *pass) {
	hook := first(p.Install.Find(plan.ID{Kind: "Namespace", Name: p.Install.Namespace}))
	if hook != nil && hook.Runs("pre-install") && p.traits.Records {
		hit := p.hit(finding.Error, hook, "The hook %s is the release's own namespace, which must exist first to hold its "+
			"record. Helm deletes it with all that is in it, or fails to create it.", hook)
		hit.Remedy = ownNamespaceRemedy
	}
	if p.traits.TakesOwnership {
		return
	}
	var leftBehind, unowned []*plan.Object
	for _, o := range p.Upgrade.Ordinary {
		live, old := p.Existing.Find(o.ID), (*plan.Object)(nil)
		if p.Previous != nil {
			old = cmp.Or(p.Previous.FindOrdinary(o.ID), first(p.Previous.Find(o.ID)))
		}
		switch {
		case old != nil && old.Ordinary(), live != nil && p.owns(live), live == nil && old != nil && p.owns(old):
		case o.Kind == "Namespace" && o.Name == p.Install.Namespace:
			hit := p.refuseImport([]*plan.Object{o}, "is the release's own namespace, which must exist first to hold its record")
			hit.Remedy = ownNamespaceRemedy
		case old != nil && (old.InCRDs || isLeftBehind(old)):
			leftBehind = append(leftBehind, o)
		case live != nil && live.Annotation(nameAnnotation) != "":
			hit := p.refuseImport([]*plan.Object{o}, fmt.Sprintf("belongs to the release %s in the namespace %s",
				live.Annotation(nameAnnotation), live.Annotation(namespaceAnnotation)))
			hit.Remedy = "Turn the object off in this release, and leave it to the other. To adopt it would let either " +
				"release delete it."
			if losses[o.Kind] == "" {
				hit.Remedy += " If each needs its own, put the release's name into the object's."
			}
		case live != nil:
			unowned = append(unowned, o)
		}
	}
	if len(leftBehind) > 0 {
		hit := p.refuseImport(leftBehind, "was a hook or in crds/, which Helm leaves in the cluster with no owner")
		hit.Operation = deployer.Upgrade
		if old := first(p.Previous.Find(leftBehind[0].ID)); !old.InCRDs && operationOf(old) != deployer.Install {
			hit.Severity = finding.Warning // it is there only if the release has been upgraded before
		}
	}
	if len(unowned) > 0 {
		p.refuseImport(unowned, "is in the cluster already, with no owner")
	}
}

const ownNamespaceRemedy = "Take it out of the chart, and create it beforehand or with --create-namespace. Do not adopt " +
	"it: an uninstall would then delete all that is in it."

func isLeftBehind(hook *plan.Object) bool {
	return hook.Runs("pre-install", "post-install", "pre-upgrade", "post-upgrade") && hook.Lingers()
}

func (p *pass) refuseImport(objects []*plan.Object, why string) *Hit {
	hit := p.hit(finding.Error, objects[0], "%s %s. Helm stops with \"exists and cannot be imported\".%s",
		objects[0], why, likewise(objects))
	hit.Others, hit.Refusal = objects[1:], objects[0].Name+"*cannot be imported"
	return hit.at(nameField)
}

var fixedName = Rule{
	Name:     finding.FixedName,
	Scenario: "ownership",
	Summary:  "An object with no namespace has a fixed name, so the chart installs only once in a cluster",
	Remedy: "If there may be a second release, put the release's name and namespace into the object's name. The " +
		"upgrade then replaces the object, so whatever names it must change too.",
	find: func(p *pass) {
		// A chart that defines kinds of its own is there once in any case.
		if p.Chart == "" || p.Shared || len(definitions(p.Install.All())) > 0 {
			return
		}
		// The names of the other kinds are what users ask for, or they hold data.
		private := ofKind(p.Install.Ordinary,
			"ClusterRole", "ClusterRoleBinding", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration")
		fixed := where(private, func(o *plan.Object) bool {
			return !strings.Contains(o.Name, p.Install.Name) && !strings.Contains(o.Name, p.Install.Namespace)
		})
		if len(fixed) > 0 {
			p.hit(finding.Note, fixed[0], "%s has no namespace, and its name does not depend on the release. A second "+
				"release of the chart is refused.%s", fixed[0], likewise(fixed)).at(nameField).Others = fixed[1:]
		}
	},
}

var duplicateObject = Rule{
	Name:     finding.DuplicateObject,
	Scenario: "ownership",
	Summary:  "The chart renders one object twice",
	Remedy:   "Render it in one place, or give the two different names.",
	find: func(p *pass) {
		seen := map[plan.ID][]*plan.Object{}
		for _, hook := range where(p.Install.Hooks, lingersFromPreInstall) {
			if o := p.Install.FindOrdinary(hook.ID); o != nil && !p.traits.Applies {
				p.refuse(o, "already exists", "%s is also a pre-install hook, at %s, which is still there when Helm creates "+
					"it. The install fails with \"already exists\".", o, hook.Place())
			}
		}
		for _, o := range where(p.Install.Ordinary, named) {
			seen[o.ID] = append(seen[o.ID], o)
			if len(seen[o.ID]) != 2 {
				continue
			}
			twin := seen[o.ID][0]
			if !p.traits.Applies {
				p.refuse(o, "already exists", "%s is rendered twice, first at %s. The install fails with \"already exists\".",
					o, twin.Place())
			} else if !reflect.DeepEqual(twin.Fields, o.Fields) {
				p.hit(finding.Warning, o, "%s is rendered twice, first at %s, and the two differ. Whichever is applied last "+
					"replaces the other.", o, twin.Place())
			}
		}
	},
}

// named reports whether the object has a name of its own, and not one that the API server completes.
func named(o *plan.Object) bool { return kube.Text(o.Fields, "metadata", "name") != "" }
