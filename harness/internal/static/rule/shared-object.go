package rule

import (
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

var sharedObject = Rule{
	Name:     "shared-object",
	Scenario: "release-order",
	Summary:  "Two releases have the same object",
	Remedy: "Turn the object off in one of them, after marking it to be kept there, and put the other first. If each " +
		"needs its own, put the release's name into the object's.",
	// Other pitfalls give the same text. Rank says how likely a cause this one is.
	Signs: []Sign{
		{Text: cannotBeImported, Rank: thirdLikeliest},
		{Text: `in namespace \\?"[\w-]+\\?" exists and cannot be imported.*must equal`, Settles: true},
	},
	across: findSharedObject,
}

func findSharedObject(s *survey) {
	// The later of two owners gets the finding. Kustomizations come first, so that a chart is told to give way.
	isKustomization := func(owner *change.Owner) bool { return owner.Declared.Bundle }
	kustomizations := where(s.rendered(), isKustomization)
	charts := slices.DeleteFunc(s.rendered(), isKustomization)

	firstOwners := map[plan.ID]*change.Owner{}
	for _, owner := range slices.Concat(kustomizations, charts) {
		var shared []possession
		for _, o := range where(owner.Install.Ordinary, named) {
			other := firstOwners[clusterWide(o)]
			// Many Kustomizations repeat an object such as a Namespace, to no harm.
			isHarmless := isKustomization(owner) && o.Kind != "HelmRelease"
			if other == nil {
				firstOwners[clusterWide(o)] = owner
			} else if other != owner && !isHarmless {
				shared = append(shared, possession{Object: o, other: other})
			}
		}
		for _, alike := range groupBy(shared, byOther) {
			s.reportShared(owner, alike)
		}
	}
}

func (s *survey) reportShared(owner *change.Owner, alike []possession) {
	severity := finding.Error
	harm := "Whichever is installed second stops with \"exists and cannot be imported\"."
	if owner.Deployer.Traits().TakesOwnership {
		severity = finding.Warning
		harm = "Each takes it from the other, and the removal of either can delete it."
	}
	shared := alike[0]
	hit := s.hit(severity, owner, shared.Object, "%s is in both %s and %s. %s%s",
		shared, owner, shared.other, harm, likewise(alike))
	hit.Others = involvedIn(alike)
}
