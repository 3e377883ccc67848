package page

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/resultstest"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
	"github.com/helm-shoal/shoal/harness/internal/present/account"
	"github.com/helm-shoal/shoal/harness/internal/present/report"
)

var (
	block = regexp.MustCompile(`(?s)<pre( class="diff)?[^>]*>(.*?)</pre>`)
	tag   = regexp.MustCompile(`<[^>]+>`)

	// These flags are those of `helm install`, `upgrade` and `rollback` that only one major has.
	onlyOfHelm4 = regexp.MustCompile(`--(server-side|force-conflicts|force-replace|rollback-on-failure|wait=)`)
	onlyOfHelm3 = regexp.MustCompile(`--recreate-pods`)
)

func words(text string) string { return strings.Join(strings.Fields(text), " ") }

// commandsOn gives the text of each block on a pitfall's page that is no diff.
func commandsOn(t *testing.T, run *results.Run, view pitfallView) (commands []string) {
	var page strings.Builder
	w := newWriter(&page, run)
	w.write("lesson", view)
	NewWithT(t).Expect(w.err).To(Succeed())
	for _, match := range block.FindAllStringSubmatch(page.String(), -1) {
		if isDiff := match[1] != ""; !isDiff {
			commands = append(commands, words(html.UnescapeString(tag.ReplaceAllString(match[2], ""))))
		}
	}
	return commands
}

func eachPitfall(run *results.Run, do func(pitfallView)) {
	for _, s := range byScenario(run) {
		for _, view := range pitfallViews(run, s) {
			do(view)
		}
	}
}

// `make e2e-diagnose` runs each Way and each Diagnosis as it is printed.
func TestEveryPitfallHasItsOwnTextAndOffersOnlyTestedCommands(t *testing.T) {
	g, run := NewWithT(t), resultstest.Reference(t)
	var causes []string
	eachPitfall(run, func(view pitfallView) {
		g.Expect(causes).NotTo(ContainElement(view.Cause), view.View)
		causes = append(causes, view.Cause)
		g.Expect(view.Rescue.Summary).NotTo(BeEmpty(), view.View)
		g.Expect(view.Remedy != "" || view.Fix != nil).To(BeTrue(), view.View)

		var tested []string
		for _, way := range view.Rescue.Ways {
			tested = append(tested, words(way.Commands))
		}
		if view.Diagnosis != nil && view.Diagnosis.Rescue != "" {
			tested = append(tested, words(view.Diagnosis.Rescue))
		}
		g.Expect(commandsOn(t, run, view)).To(Equal(tested), view.View)
	})
	g.Expect(len(causes)).To(BeNumerically(">", 2*len(scenario.BuiltInNames())))
}

func TestARescueThatFailedOrDidNotRunIsNotOffered(t *testing.T) {
	isRescue := func(r results.Result) bool { return r.Stage == scenario.Rescuing }
	failed := resultstest.Reference(t, "cpu-deadlock")
	for i, r := range failed.Cases {
		if isRescue(r) {
			failed.Cases[i].Verdict = verdict.Failed
		}
	}
	notRun := resultstest.Reference(t, "cpu-deadlock")
	notRun.Cases = slices.DeleteFunc(notRun.Cases, isRescue)

	for _, run := range []*results.Run{failed, notRun} {
		eachPitfall(run, func(view pitfallView) {
			view.Diagnosis = nil
			NewWithT(t).Expect(view.Rescue.Ways).NotTo(BeEmpty())
			NewWithT(t).Expect(commandsOn(t, run, view)).To(BeEmpty())
		})
	}
}

func TestNoDeployerIsShownWithAFlagOrACommandThatItLacks(t *testing.T) {
	g, run := NewWithT(t), resultstest.Reference(t)
	expectFits := func(text, under, where string) {
		for line := range strings.Lines(text) {
			if !strings.HasPrefix(line, "helm ") {
				continue
			}
			g.Expect(under).NotTo(ContainSubstring("argo"), "%s: %s", where, line)
			g.Expect(strings.Contains(under, "3") && onlyOfHelm4.MatchString(line)).To(BeFalse(), "%s: %s", where, line)
			g.Expect(strings.Contains(under, "4") && onlyOfHelm3.MatchString(line)).To(BeFalse(), "%s: %s", where, line)
		}
	}
	eachPitfall(run, func(view pitfallView) {
		for _, way := range view.Rescue.Ways {
			expectFits(way.Commands, strings.ToLower(way.Under), view.View)
		}
	})
	for _, c := range report.Cases(run.Cases) {
		told, _ := tell(run, c)
		for _, moment := range told.Moments {
			if moment.Mark == account.Action && c.FromHelm == 0 {
				expectFits(moment.Text, strings.ToLower(c.Actor()), c.Title())
			}
		}
	}
}
