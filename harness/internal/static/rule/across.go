package rule

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

// Member is one release of a cluster, with the outlines of what it renders.
type Member struct {
	*graph.Release
	Traits deployer.Traits
	// Now is nil for a release that could not be rendered, or is gone. Before is nil for one that is new, or where no
	// upgrade is in question.
	Now, Before *plan.Release
	Gone        bool
}

func (m *Member) String() string { return m.ID.String() }

// Declaration is the object that declares the release, which is what its reader changes to order it.
func (m *Member) Declaration() *plan.Object { return &plan.Object{ID: m.ID} }

// MemberHit is a hit in one release that involves others.
type MemberHit struct {
	Hit
	Member *Member
}

// survey is one rule going over the releases of a cluster.
type survey struct {
	members []*Member // that are not gone
	gone    []*Member
	order   *graph.Order
	rule    *Rule
	hits    []MemberHit
}

// Across applies the rules that take all the releases of one cluster.
func Across(members []*Member) []MemberHit {
	s := &survey{}
	var releases []*graph.Release
	for _, m := range members {
		if m.Gone {
			s.gone = append(s.gone, m)
		} else {
			s.members, releases = append(s.members, m), append(releases, m.Release)
		}
	}
	s.order = graph.OrderOf(releases)
	for _, s.rule = range All {
		if s.rule.TakesCluster() {
			s.rule.across(s)
		}
	}
	return s.hits
}

func (s *survey) hit(severity finding.Severity, m *Member, o *plan.Object, format string, args ...any) *Hit {
	hit := Hit{Rule: s.rule, Severity: severity, Object: o, Message: fmt.Sprintf(format, args...), Remedy: s.rule.Remedy}
	if m.Traits.Waves {
		hit.Remedy = cmp.Or(s.rule.WithWaves, hit.Remedy)
	}
	s.hits = append(s.hits, MemberHit{hit, m})
	return &s.hits[len(s.hits)-1].Hit
}

func (s *survey) rendered() []*Member {
	return slices.DeleteFunc(slices.Clone(s.members), func(m *Member) bool { return m.Now == nil })
}

var dependsOnField = kube.ParsePath("spec.dependsOn")

var brokenDependency = Rule{
	Name:     finding.BrokenDependency,
	Scenario: "release-order",
	Summary:  "A release depends on itself, or on one that is not there",
	Remedy:   "Correct the dependency. A name with no namespace is looked for in that of the release which gives it.",
	across: func(s *survey) {
		s.reportRemovedSuppliers()
		reported := map[*graph.Release]bool{}
		for _, m := range s.members {
			for _, d := range m.Dangling {
				severity, unless := finding.Error, ""
				if !d.Certain {
					severity, unless = finding.Note, " Unless it comes from elsewhere, it never starts."
				}
				hit := s.hit(severity, m, m.Declaration(), "%s depends on %s in the namespace %q, which is not declared for this "+
					"cluster.%s", m, d.ID, d.ID.Namespace, cmp.Or(unless, " It never starts."))
				hit.Others, hit.Field = []*plan.Object{{ID: d.ID}}, dependsOnField
			}
			cycle := s.order.Cycle(m.Release)
			if cycle == nil || len(m.After) == 0 || reported[m.Release] {
				continue
			}
			var names []string
			var others []*plan.Object
			for _, r := range append(cycle[1:], m.Release) {
				reported[r], names, others = true, append(names, r.ID.String()), append(others, &plan.Object{ID: r.ID})
			}
			hit := s.hit(finding.Error, m, m.Declaration(), "%s waits for %s. None of them ever becomes ready.",
				m, strings.Join(names, ", which waits for "))
			hit.Others, hit.Field = others[:len(others)-1], dependsOnField
			hit.Remedy = "Drop one of the dependencies. If each needs a part of the other, move one such part into a " +
				"third release that comes before both."
		}
	},
}

// reportRemovedSuppliers finds what still relies on a release that is gone, and has no other supplier.
func (s *survey) reportRemovedSuppliers() {
	var gone []*Member
	for _, m := range s.gone {
		if m.Before != nil {
			gone = append(gone, &Member{Release: m.Release, Traits: m.Traits, Now: m.Before})
		}
	}
	lost, left := offersOf(gone), offersOf(s.rendered())
	for _, m := range s.rendered() {
		unmet := slices.DeleteFunc(lost.to(m), func(r reliance) bool {
			id, isObject := r.needed.(plan.ID)
			return r.how == onWebhook || isObject && len(left.objects[id]) > 0 || !isObject && len(left.kinds[kindOf(r.user)]) > 0
		})
		for _, alike := range groupBy(unmet, func(r reliance) string { return fmt.Sprint(r.suppliers[0].ID) }) {
			r := alike[0]
			hit := s.hit(finding.Error, m, m.Declaration(), "%s %s %s, of %s, which this change removes.%s",
				r.user, r.how.verb, r.needed, r.suppliers[0], likewise(alike))
			hit.Others = []*plan.Object{r.suppliers[0].Declaration(), r.user}
			hit.Remedy = "Remove what relies on it first, or keep that release. An uninstall that deletes a CRD deletes " +
				"every object of its kind."
		}
	}
}
