package main

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	. "github.com/onsi/gomega"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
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
		testOfVariant := `metadata: \{name: %s\}\n(.*\n){3}(    - .*\n)*.*value: %s\}`
		g.Expect(tests).To(MatchRegexp(testOfVariant, s.Scenario.Name, s.Variant.Name))
	}
}

func TestTheFilesThatTheBaselineReadsExist(t *testing.T) {
	g := NewWithT(t)
	script, err := os.ReadFile("baseline/cold-start")
	g.Expect(err).NotTo(HaveOccurred())
	paths := regexp.MustCompile(`"\$here/([^"]+)"`).FindAllSubmatch(script, -1)
	g.Expect(paths).NotTo(BeEmpty())
	for _, path := range paths {
		g.Expect(filepath.Join("baseline", string(path[1]))).To(BeARegularFile())
	}
}

func TestTodaysRunTakesTheVariantsAndStagesOfTheBaseline(t *testing.T) {
	cases := sets.New(
		results.Key{Scenario: "a", Variant: "naive", Stage: scenario.Install, Actor: "helm 3"},
		results.Key{Scenario: "a", Variant: "naive", Stage: scenario.Install, Actor: "helm 4"},
		results.Key{Scenario: "a", Variant: "fix", Stage: scenario.Upgrade},
	)
	NewWithT(t).Expect(selecting(cases)).To(Equal("a/fix a/naive --stage install,upgrade"))
}
