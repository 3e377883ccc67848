package rule

import (
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/recipe"
)

var fixedName = Rule{
	Name:     "fixed-name",
	Scenario: "ownership",
	Summary:  "An object with no namespace has a fixed name, so the chart installs only once in a cluster",
	Remedy: "If there may be a second release, put the release's name and namespace into the object's name. The " +
		"upgrade then replaces the object, so whatever names it must change too.",
	// Other pitfalls give the same text. Rank says how likely a cause this one is.
	Signs: []Sign{
		{Text: cannotBeImported, Rank: secondLikeliest},
		{Text: `in namespace \\?"\\?" exists and cannot be imported.*must equal`, Settles: true},
	},
	find:  findFixedName,
	prove: proveFixedName,
}

func findFixedName(p *pass) {
	isPlainManifests := p.Chart == ""
	areAllReleasesKnown := p.Shared                  // shared-object then reports the real clashes
	hasCRDs := len(definitions(p.Install.All())) > 0 // such a chart is in a cluster once in any case
	if isPlainManifests || areAllReleasesKnown || hasCRDs {
		return
	}
	// Other cluster-wide kinds cannot be renamed freely: users refer to them by name, or they hold data.
	renamable := ofKind(p.Install.Ordinary,
		"ClusterRole", "ClusterRoleBinding", "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration")
	// A user who has chosen the name can choose another for a second release.
	isNamedByUser := func(o *plan.Object) bool {
		return p.Values.HasText(func(text string) bool { return strings.HasPrefix(o.Name, text) })
	}
	withoutNamespaceInName := where(renamable, func(o *plan.Object) bool {
		return !strings.Contains(o.Name, p.Install.Namespace) && !isNamedByUser(o)
	})
	lacksReleaseName := func(o *plan.Object) bool { return !strings.Contains(o.Name, p.Install.Name) }
	fixed := where(withoutNamespaceInName, lacksReleaseName)
	// A name made of the release's is for the chart's author to change, unless a webhook serves the whole cluster.
	hasWebhook := len(ofKind(renamable, "ValidatingWebhookConfiguration", "MutatingWebhookConfiguration")) > 0
	mayShareName := len(p.Values.Given) == 0 && !hasWebhook
	switch {
	case len(fixed) > 0:
		p.reportFixed(fixed, "its name does not depend on the release. A second release of the chart is refused.")
	case len(withoutNamespaceInName) > 0 && mayShareName:
		hit := p.reportFixed(withoutNamespaceInName, "its name is made of the release's name alone. A release of the "+
			"same name in another namespace is refused.")
		hit.Release = p.Install.Name
	}
}

func (p *pass) reportFixed(alike []*plan.Object, why string) *Hit {
	hit := p.hit(finding.Note, alike[0], "%s has no namespace, and %s%s", alike[0], why, likewise(alike))
	hit.at(nameField)
	hit.Others = alike[1:]
	return hit
}

func proveFixedName(k recipe.Kit, hit Hit) recipe.Recipe {
	needsSameName := hit.Release != ""
	if needsSameName {
		return recipe.Cannot("it takes a second namespace, and a case has one")
	}
	second := k.Install()
	second.Install.Release = "second"
	isRefused := recipe.HelmFails(withGaps(hit.Object.Name, "cannot be imported"))
	return recipe.Recipe{Steps: []recipe.Step{k.Install(), recipe.MustSucceed, second, isRefused}}
}
