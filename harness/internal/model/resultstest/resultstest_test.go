package resultstest

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
)

func TestTheHostileRunIsSavedWithEveryVerdict(t *testing.T) {
	g := NewWithT(t)
	_, dir := HostileRun(t)
	run, err := results.Load(dir)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(run.Cases).To(HaveLen(len(verdict.All)))
	g.Expect(run.Entries(run.Cases[0])).To(ContainElement(HaveField("Text", Hostile)))
}
