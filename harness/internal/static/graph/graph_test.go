package graph

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

func id(name string) plan.ID { return plan.ID{Kind: "HelmRelease", Name: name} }

func chart(name string, after ...string) *Release {
	r := &Release{ID: id(name), Chart: Chart{Path: name}}
	for _, other := range after {
		r.After = append(r.After, id(other))
	}
	return r
}

func TestAKustomizationOrdersItsReleasesOnlyIfItWaitsForThem(t *testing.T) {
	for _, waits := range []bool{false, true} {
		base, apps := &Release{ID: id("base"), Bundle: true}, &Release{ID: id("apps"), Bundle: true, After: []plan.ID{id("base")}}
		operator, shop := chart("operator"), chart("shop")
		if operator.Parent, shop.Parent = base.ID, apps.ID; waits {
			base.Awaits = []plan.ID{operator.ID}
		}
		g, order := NewWithT(t), OrderOf([]*Release{base, apps, operator, shop})
		g.Expect(order.Before(operator, shop)).To(Equal(waits))
		g.Expect(order.Before(base, shop)).To(BeTrue())
		g.Expect(order.Before(shop, operator)).To(BeFalse())
	}
}

func TestACycleNamesItsReleasesInOrder(t *testing.T) {
	a, b, c, behind := chart("a", "b"), chart("b", "c"), chart("c", "a"), chart("behind", "a")
	g, order := NewWithT(t), OrderOf([]*Release{a, b, c, behind})
	g.Expect(order.Cycle(a)).To(Equal([]*Release{a, b, c}))
	g.Expect(order.Cycle(behind)).To(BeNil())
}

func TestGroupsThatDeclareTheSameReleaseAreDifferentClusters(t *testing.T) {
	var all Graph
	all.Add([]Group{
		{Name: "staging", Releases: []*Release{chart("shop")}}, {Name: "production", Releases: []*Release{chart("shop")}},
		{Name: "tools", Releases: []*Release{chart("ci")}},
	})
	NewWithT(t).Expect(all.Releases).To(HaveExactElements(
		HaveField("Cluster", "staging"), HaveField("Cluster", "production"), HaveField("Cluster", "")))
}
