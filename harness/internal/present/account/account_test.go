package account

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/resultstest"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

func texts(moments []Moment, mark Mark) (all []string) {
	for _, m := range moments {
		if m.Mark == mark {
			all = append(all, m.Text)
		}
	}
	return all
}

func TestTheMountRaceIsToldInAFewMoments(t *testing.T) {
	g := NewWithT(t)
	entries, result := resultstest.Installed(t, "mount-race/naive")
	moments := Of(entries, result.Decisive)
	g.Expect(len(moments)).To(BeNumerically("<", 20))
	g.Expect(texts(moments, Hold)).To(HaveExactElements(HavePrefix("Shoal holds"), HavePrefix("Shoal lets")))
	g.Expect(texts(moments, Symptom)).To(ContainElement(And(
		HavePrefix("pod 1 of Deployment/app got FailedMount"), Not(ContainSubstring("shoal-mount-race")))))
}

func TestTheDeadlockIsToldOfOneNodeAndWithoutFluxsStartUp(t *testing.T) {
	g := NewWithT(t)
	entries, result := resultstest.Installed(t, "cpu-deadlock/naive")
	moments := Of(entries, result.Decisive)
	g.Expect(moments).NotTo(ContainElement(HaveField("Text", MatchRegexp(`nodes are available|rate limiter`))))
	g.Expect(texts(moments, Warning)).NotTo(ContainElement(MatchRegexp("GitRepository|HelmChart|Kustomization")))
	g.Expect(texts(moments, Hold)).To(HaveLen(2))

	rooms := Rooms(entries)
	g.Expect(rooms[0].String()).To(Equal("314m is free."))
	g.Expect(rooms).To(ContainElement(And(HaveField("Free", BeEquivalentTo(14)), HaveField("Waiting", Not(BeEmpty())))))
	g.Expect(rooms[len(rooms)-1].String()).To(ContainSubstring("is the surge"))
}

func TestRequestsOfOneVerbAndRepeatedWarningsAreToldOnce(t *testing.T) {
	warning := timeline.Entry{At: 2, Type: timeline.Event, Status: "FailedMount", Object: "Pod/p", Warning: true}
	NewWithT(t).Expect(Of([]timeline.Entry{
		{At: 1, Type: timeline.Request, Status: timeline.Create, Object: "Secret/a"},
		{At: 1.5, Type: timeline.Request, Status: timeline.Create, Object: "Service/b"},
		warning, warning,
	}, 0)).To(Equal([]Moment{
		{At: 1, Mark: Context, Text: "The API server is asked to create Secret/a and Service/b"},
		{At: 2, Mark: Warning, Text: "Pod/p got FailedMount"},
	}))
}

func TestALongSilenceIsTold(t *testing.T) {
	moments := Of([]timeline.Entry{
		{At: 1, Type: timeline.Request, Status: timeline.Create, Object: "Secret/a"},
		{At: 41, Type: timeline.Event, Status: "FailedMount", Object: "Pod/p", Warning: true},
	}, 0)
	NewWithT(t).Expect(texts(moments, Wait)).To(ConsistOf("40 seconds pass, and nothing changes"))
}
