package main

import (
	"os"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
)

func TestTheBaselineHasEveryCaseOfTheSuite(t *testing.T) {
	g := NewWithT(t)
	selected, err := scenario.Select(incidents, nil)
	g.Expect(err).NotTo(HaveOccurred())
	tests, err := os.ReadFile("baseline/chainsaw-test.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	for _, s := range selected {
		g.Expect(os.ReadFile("baseline/" + s.Scenario.Name + ".sh")).To(ContainSubstring("variant_" + s.Variant.Name + "()"))
		g.Expect(tests).To(MatchRegexp(`metadata: \{name: %s\}\n(.*\n){3}(    - .*\n)*.*value: %s\}`, s.Scenario.Name, s.Variant.Name))
	}
}
