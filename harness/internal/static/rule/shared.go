package rule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

// possession is an object that passes between two releases, or that both have.
type possession struct {
	*plan.Object
	other *Member
}

func byOther(p possession) string { return fmt.Sprint(p.other.ID) }

func objectsOf(possessions []possession) []*plan.Object {
	objects := make([]*plan.Object, len(possessions))
	for i, p := range possessions {
		objects[i] = p.Object
	}
	return objects
}

// clusterWide gives an ID that is the same for one object in two releases. Without its CRD only its name shows
// that a kind has no namespace.
func clusterWide(o *plan.Object) plan.ID {
	id := o.ID
	if o.Custom() && strings.HasPrefix(o.Kind, "Cluster") && o.Kind != "Cluster" {
		id.Namespace = ""
	}
	return id
}

var sharedObject = Rule{
	Name:     finding.SharedObject,
	Scenario: "release-order",
	Summary:  "Two releases have the same object",
	Remedy: "Turn the object off in one of them, after marking it to be kept there, and put the other first. If each " +
		"needs its own, put the release's name into the object's.",
	across: func(s *survey) {
		owners := map[plan.ID]*Member{}
		// Kustomizations come first, so that it is a chart that is told to give way.
		bundles := slices.DeleteFunc(s.rendered(), func(m *Member) bool { return !m.Bundle })
		for _, m := range append(bundles, slices.DeleteFunc(s.rendered(), func(m *Member) bool { return m.Bundle })...) {
			var shared []possession
			for _, o := range where(m.Now.Ordinary, named) {
				if owner := owners[clusterWide(o)]; owner == nil {
					owners[clusterWide(o)] = m
				} else if owner != m && (!m.Bundle || o.Kind == "HelmRelease") { // many repeat a Namespace, to no harm
					shared = append(shared, possession{o, owner})
				}
			}
			for _, alike := range groupBy(shared, byOther) {
				severity, harm := finding.Warning, "Each takes it from the other, and the removal of either can delete it."
				if !m.Traits.TakesOwnership {
					severity, harm = finding.Error, "Whichever is installed second stops with \"exists and cannot be imported\"."
				}
				s.hit(severity, m, alike[0].Object, "%s is in both %s and %s. %s%s", alike[0], m, alike[0].other, harm,
					likewise(alike)).Others = append(objectsOf(alike[1:]), alike[0].other.Declaration())
			}
		}
	},
}

var movedObject = Rule{
	Name:          finding.MovedObject,
	Scenario:      "release-order",
	NeedsPrevious: true,
	Summary:       "An object leaves one release and joins another, and the first deletes it",
	Remedy: "First release a version of the old release that gives the object helm.sh/resource-policy: keep. Only " +
		"then move it, with --take-ownership where the deployer is Helm. The cost is one more step.",
	WithWaves: "First sync a version of the old Application that gives the object the sync options Prune=false and " +
		"Delete=false. Only then move it. The cost is one more step.",
	across: func(s *survey) {
		dropped := map[plan.ID]*Member{}
		for _, m := range slices.Concat(s.rendered(), s.gone) {
			for _, o := range m.drops() {
				dropped[clusterWide(o)] = m
			}
		}
		for _, m := range s.rendered() {
			var moved []possession
			for _, o := range m.Now.Ordinary {
				if from := dropped[clusterWide(o)]; from != nil && (m.Before == nil || m.Before.FindOrdinary(o.ID) == nil) {
					moved = append(moved, possession{o, from})
				}
			}
			// What holds data is named first.
			slices.SortStableFunc(moved, func(a, b possession) int { return len(losses[b.Kind]) - len(losses[a.Kind]) })
			for _, alike := range groupBy(moved, byOther) {
				o, severity := alike[0], finding.Warning
				if losses[o.Kind] != "" {
					severity = finding.Error
				}
				s.hit(severity, m, o.Object, "%s moves from %s to %s. The first deletes it%s, and both report success.%s",
					o, o.other, m, losses[o.Kind], likewise(alike)).Others = append(objectsOf(alike[1:]), o.other.Declaration())
			}
		}
	},
}

// drops lists what the release deletes as it changes or goes.
func (m *Member) drops() []*plan.Object {
	switch {
	case m.Before == nil || m.Bundle:
		return nil
	case m.Gone:
		return where(m.Before.Ordinary, func(o *plan.Object) bool { return !o.Kept() && !o.HasSyncOption("Delete=false") })
	}
	return m.Now.Drops(m.Before)
}
