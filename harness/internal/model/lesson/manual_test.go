package lesson

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
)

var update = flag.Bool("update", false, "write the first part of each scenario's README again")

func builtIn(t *testing.T) []*scenario.Scenario {
	var all []*scenario.Scenario
	for _, name := range scenario.BuiltInNames() {
		s, err := scenario.BuiltIn(name)
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		all = append(all, s)
	}
	return all
}

func TestManualsAreCurrent(t *testing.T) {
	g := NewWithT(t)
	for _, s := range builtIn(t) {
		file := filepath.Join("../../../../scenarios", s.Name, "README.md")
		saved, err := os.ReadFile(file)
		g.Expect(err).NotTo(HaveOccurred())
		_, written, hasParts := strings.Cut(string(saved), EndOfGenerated)
		g.Expect(hasParts).To(BeTrue(), file)
		current := Of(s).Manual() + written
		if *update {
			g.Expect(os.WriteFile(file, []byte(current), 0o644)).To(Succeed())
			continue
		}
		g.Expect(string(saved)).To(Equal(current), "run make generate")
	}
}

func TestEachPitfallHasItsOwnCauseRescueAndRemedy(t *testing.T) {
	g := NewWithT(t)
	for _, s := range builtIn(t) {
		l := Of(s)
		g.Expect(l.Notes).To(And(ContainSubstring("popular advice"), Not(ContainSubstring("```"))), s.Name)
		for _, v := range l.Variants {
			_, hasPage := l.Pitfall(v.Name)
			g.Expect(hasPage || v.Role != scenario.Naive).To(BeTrue(), "%s/%s needs a title", s.Name, v.Name)
		}
		for i, p := range l.Pitfalls {
			name := s.Name + "/" + p.Variant
			g.Expect(p.Rescue.Summary).NotTo(BeEmpty(), name)
			if i > 0 {
				g.Expect([]string{p.Title, p.Story, p.Cause}).NotTo(ContainElement(BeElementOf(s.Title, s.Story, s.Cause)), name)
				g.Expect([]string{p.Remedy, p.Tradeoff}).NotTo(ContainElement(""), name)
			}
		}
	}
}

func TestAPitfallsDiffIsAgainstItsOwnChart(t *testing.T) {
	g := NewWithT(t)
	s, err := scenario.BuiltIn("refused-manifest")
	g.Expect(err).NotTo(HaveOccurred())
	p, _ := Of(s).Pitfall("removed-api")

	g.Expect(p.Changes).To(HaveLen(1))
	changed := slices.DeleteFunc(Lines(p.Changes[0].Diff), func(l DiffLine) bool { return l.Sort == Same })
	g.Expect(changed).To(Equal([]DiffLine{
		{File, "templates/budget.yaml"}, {Removed, "-apiVersion: policy/v1beta1"}, {Added, "+apiVersion: policy/v1"},
	}))
}

func TestARescueHasNoSetUpAndNoFlagThatItsMajorLacks(t *testing.T) {
	g := NewWithT(t)
	s, err := scenario.BuiltIn("crd-not-upgraded")
	g.Expect(err).NotTo(HaveOccurred())
	const takeOver = "helm install crds charts/crd-not-upgraded/split-crds-v2 --wait --take-ownership"
	const upgrade = "helm upgrade demo charts/crd-not-upgraded/split-v2"
	g.Expect(Of(s).Pitfalls[0].Rescue.Ways).To(Equal([]Way{
		{Under: "Helm 3", Commands: takeOver + "\nhelm rollback demo 1\n" + upgrade},
		{Under: "Helm 4", Commands: takeOver + " --force-conflicts\n" + upgrade},
	}))
}
