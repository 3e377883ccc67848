package page

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/resultstest"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
	"github.com/helm-shoal/shoal/harness/internal/present/report"
)

var incidents = []string{"mount-race", "cpu-deadlock", "job-ordering"}

// redRun is the recorded incidents, of which three results went wrong for two causes.
func redRun(t testing.TB) *results.Run {
	run := resultstest.Reference(t, incidents...)
	for i, r := range run.Cases {
		switch c := &run.Cases[i]; {
		case r.Name() == "mount-race/split" && r.Stage == scenario.Rollback:
			c.Verdict, c.Cause = verdict.Failed, fmt.Sprintf("the class was gone for %d s", r.Helm)
		case r.Name() == "job-ordering/naive" && r.Helm == 4:
			c.Verdict, c.Cause = verdict.Error, "the node was down"
		}
	}
	return run
}

// merged joins runs as if each came from another version of Kubernetes, the oldest first.
func merged(t testing.TB, runs ...*results.Run) *results.Run {
	for minor, run := range runs {
		for i := range run.Cases {
			run.Cases[i].Kubernetes = fmt.Sprintf("v1.%d.0", 35+minor)
		}
	}
	run, err := results.Merge(runs...)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return run
}

func TestAGreenRunTeachesEachIncidentFromTheTop(t *testing.T) {
	b, url := newBrowser(t), address(t, Report{Run: resultstest.Reference(t)})
	b.open(url)
	b.expectHeading(Equal("✓ Every result is as expected"))
	b.Expect(evaluate[bool](b, "next.hidden")).To(BeTrue())
	b.expectReadable("green")

	for name, lesson := range map[string]struct{ symptom, fix string }{
		"mount-race":   {"FailedMount", "split"},
		"cpu-deadlock": {"Insufficient cpu on the node", "no-surge"},
		"job-ordering": {"does not exist", "init-container"},
	} {
		b.run(fmt.Sprintf(`document.querySelector("a[href='#lesson/%s']").click()`, name))
		b.Eventually(b.texts).WithArguments(".naive .symptom").Should(ContainElement(ContainSubstring(lesson.symptom)))
		headings, err := b.texts(":scope > h2")
		b.Expect(err).NotTo(HaveOccurred())
		b.Expect(strings.Join(headings, "|")).To(MatchRegexp(
			`^What you would see\|Why\|If you are stuck now\|How to keep it from coming back\|.*On a real cluster`))
		b.Expect(b.texts(".remedy")).To(ConsistOf(HavePrefix("The fix " + lesson.fix)))
		b.Expect(b.texts(".advice li")).To(HaveEach(ContainSubstring("take " + lesson.fix)))
		b.Expect(b.texts(".diff .added")).NotTo(BeEmpty())
		b.Expect(b.texts(".costs li")).NotTo(ContainElement("The scenario states no cost."))
		b.expectReadable(name)
	}

	b.open(url + "#lesson/mount-race")
	b.Expect(b.texts(".naive h4 a")).To(Equal([]string{"helm 3", "helm 4"}), "both majors stand side by side")
	b.Expect(b.texts(".hold-note")).To(ConsistOf(ContainSubstring("The hold only delays")))
	b.open(url + "#lesson/cpu-deadlock")
	b.Expect(b.texts(".naive .rooms li")).To(ContainElement(ContainSubstring("is the surge")))
	b.open(url + "#case/cpu-deadlock/naive/install/flux")
	b.expectReadable("case")
	b.Expect(b.requested()).To(HaveEach(url), "the page needs nothing else")
}

func TestARedRunBeginsWithItsCausesAndWhatChanged(t *testing.T) {
	b, run := newBrowser(t), redRun(t)
	changes := report.Compare(resultstest.Reference(t, incidents...), run)
	b.open(address(t, Report{Run: run, Changes: changes}))
	b.expectHeading(MatchRegexp(`^✗ 3 of \d+ results went wrong, for 2 causes$`))
	b.Expect(b.texts(":scope > h2")).To(Equal([]string{"What went wrong", "What changed since the other run", "Lessons"}))
	b.Expect(b.texts("#causes .cause")).To(Equal([]string{"the class was gone for 3 s", "the node was down"}))
	b.Expect(b.texts("#changes li")).To(ContainElement("job-ordering/naive, install, helm 4: reproduced → error"))
	b.expectReadable("red")

	for _, failure := range []string{
		"mount-race/split, rollback, helm 3", "mount-race/split, rollback, helm 4", "job-ordering/naive, install, helm 4",
		"mount-race/split, rollback, helm 3",
	} {
		b.press("n")
		b.expectHeading(HavePrefix(failure))
	}
	b.Expect(b.texts(".moments .failure")).To(HaveLen(1))
	b.Expect(b.texts(".again")).To(ConsistOf("shoal run mount-race/split --stage rollback --helm 3 --keep=on-failure"))
	b.Expect(b.texts(".record h2")).To(ConsistOf("The logs", "The events", "The release's history"))
	b.expectReadable("failure")
}

func TestAMergeNamesTheVersionOfKubernetesThatBroke(t *testing.T) {
	run := merged(t, resultstest.Reference(t, incidents...), redRun(t), resultstest.Reference(t, incidents...))
	b, url := newBrowser(t), address(t, Report{Run: run})
	b.open(url)
	b.Expect(b.texts("a.failure")).To(And(HaveLen(3), HaveEach(HaveSuffix("Kubernetes v1.36.0"))))
	b.Expect(b.texts("#compatibility[open] th")).To(Equal([]string{"variant", "by", "v1.35.0", "v1.36.0", "v1.37.0"}))
	b.expectReadable("merge")

	b.run(shown("#compatibility td.bad a") + "[0].click()")
	b.expectHeading(HaveSuffix("Kubernetes v1.36.0"))
	b.Expect(b.texts(".moments li")).NotTo(BeEmpty(), "the timeline comes from that version's own run")

	b.open(url + "#case/mount-race/naive/install/helm-4/v1.20.0")
	b.expectHeading(Equal("mount-race/naive, install, helm 4, Kubernetes v1.35.0"))
	b.Expect(evaluate[string](b, "notice.hidden ? '' : notice.textContent")).To(ContainSubstring("not have case/"))
}

// testdata/red is a part of a run on a cluster, in which two rescues failed.
func TestARealFailureShowsItsCauseItsRecordAndHowToRunItAgain(t *testing.T) {
	b := newBrowser(t)
	run, err := results.Load("testdata/red")
	b.Expect(err).NotTo(HaveOccurred())
	url := address(t, Report{Run: run})
	b.open(url)
	b.expectHeading(Equal("✗ 2 of 8 results went wrong, for 2 causes"))
	b.Expect(b.texts("#causes .cause")).To(ContainElement(ContainSubstring("context deadline exceeded")))
	b.expectReadable("real-red")

	b.press("n")
	b.expectHeading(HavePrefix("stuck-uninstall/naive, rescue, helm 4"))
	b.Expect(b.texts(".moments .failure")).To(ConsistOf(ContainSubstring("context deadline exceeded")))
	b.Expect(b.texts(".again")).To(ConsistOf("shoal run stuck-uninstall/naive --stage rescue --helm 4 --keep=on-failure"))
	b.Expect(b.texts(".record h2")).To(ContainElement("The release's history"))
	b.expectReadable("real-failure")

	b.open(url + "#lesson/stuck-uninstall")
	b.Expect(b.texts("p.faint")).To(ContainElement(ContainSubstring("has not shown the rescue's commands to work")))
}

// shardOfReference is what one shard of the recorded incidents would have saved: the whole plan, and its own results.
func shardOfReference(t *testing.T, own scenario.Shard) *results.Run {
	run := resultstest.Reference(t, incidents...)
	run.Environment.Shard = own.String()
	run.Plan = &results.Plan{}
	for _, r := range run.Cases {
		run.Plan.Cases = append(run.Plan.Cases, results.Planned{
			Scenario: r.Scenario, Variant: r.Variant, Stage: r.Stage, Helm: r.Helm, FromHelm: r.FromHelm, Via: r.Via,
			Role: r.Role, Recommended: r.Recommended, Attempts: []int{r.Attempt},
			Shard: scenario.Shard{Index: r.Position%own.Count + 1, Count: own.Count}.String(),
		})
	}
	run.Cases = slices.DeleteFunc(run.Cases, func(r results.Result) bool { return !own.Takes(r.Position) })
	return run
}

func TestAMergeThatLacksAShardIsNotGreenAndNamesIt(t *testing.T) {
	b := newBrowser(t)
	var shards []*results.Run
	for _, index := range []int{1, 3} {
		shards = append(shards, shardOfReference(t, scenario.Shard{Index: index, Count: 3}))
	}
	run, err := results.Merge(shards...)
	b.Expect(err).NotTo(HaveOccurred())

	b.open(address(t, Report{Run: run}))
	b.expectHeading(HavePrefix("✗"))
	b.Expect(b.texts("#gaps > li")).To(ConsistOf(ContainSubstring("2/3")))
	b.Expect(b.texts("#compatibility td")).To(ContainElement(ContainSubstring("MISSING")))
	b.expectReadable("lost-shard")
}

func TestEveryLinkLeadsToAView(t *testing.T) {
	b := newBrowser(t)
	b.open(address(t, Report{Run: merged(t, resultstest.Reference(t), redRun(t))}))
	const links = `[...document.querySelectorAll("a[href^='#']")].map(a => decodeURIComponent(a.hash.slice(1)))`
	b.Expect(evaluate[int](b, links+".length")).To(BeNumerically(">", 500))
	b.Expect(evaluate[[]string](b, links+".filter(id => !views.has(id))")).To(BeEmpty())
}

func TestReloadAndBackKeepThePlaceAndTheTheme(t *testing.T) {
	b := newBrowser(t)
	b.open(address(t, Report{Run: resultstest.Reference(t, incidents...)}) + "#lesson/mount-race")
	position := func() (int, error) { return evaluate[int](b, "Math.round(scrollY)") }

	b.run(`document.getElementById("theme").click(); scrollTo(0, 900); ` + shown("td a") + "[0].click()")
	b.expectHeading(HavePrefix("mount-race/"))
	b.Expect(position()).To(BeZero())
	b.run("history.back()")
	b.Eventually(position).Should(Equal(900))

	b.Expect(chromedp.Do(b.ctx, chromedp.Reload())).To(Succeed())
	b.Eventually(position).Should(Equal(900))
	b.Expect(evaluate[string](b, "getComputedStyle(document.body).backgroundColor")).To(Equal("rgb(20, 23, 28)"))
	b.press("t")
	b.Eventually(position).Should(BeZero())
}

func TestTheKeyboardReachesACaseAndItsShapes(t *testing.T) {
	b := newBrowser(t)
	b.open(address(t, Report{Run: redRun(t)}))
	tabTo := func(selector string) {
		b.Eventually(func() (bool, error) {
			b.press(kb.Tab)
			return evaluate[bool](b, fmt.Sprintf("document.activeElement.matches(%q)", selector))
		}).Should(BeTrue())
	}
	tabTo("a.failure")
	b.press(kb.Enter)
	b.expectHeading(HavePrefix("mount-race/split, rollback"))
	tabTo(".lane button")
	b.Expect(b.texts(".caption")).To(ConsistOf(ContainSubstring("helm rollback")))
	tabTo(".entries summary")
	b.press(kb.Enter)
	b.Eventually(b.texts).WithArguments(".entries[open] .decisive").Should(HaveLen(1))
}

func TestForeignTextStaysTextOnThePage(t *testing.T) {
	run, _ := resultstest.HostileRun(t)
	b, url := newBrowser(t), address(t, Report{Run: run})
	for _, view := range []string{"#overview", "#lesson/s", "#case/s/failed/install/helm-3"} {
		b.open(url + view)
		b.Expect(evaluate[int](b, `document.querySelectorAll("img").length`)).To(BeZero())
		b.Expect(evaluate[string](b, "document.body.innerText")).To(ContainSubstring("<img id=injected src=x"), view)
	}
}

func TestTheDecisiveEntryIsListedHoweverLateItComes(t *testing.T) {
	g := NewWithT(t)
	entries := slices.Repeat([]timeline.Entry{{Type: timeline.Log, Object: "Pod/p", Text: "line"}}, 5*maxListed)
	for _, decisive := range []int{1, maxListed, maxListed + 1, 3 * maxListed, len(entries)} {
		listed := list(entries, decisive)
		g.Expect(listed).To(HaveLen(maxListed))
		g.Expect(slices.IndexFunc(listed, func(e listedEntry) bool { return e.Decisive })).NotTo(Equal(-1), "%d", decisive)
	}
}

func TestAMissingTimelineCostsOnlyItsOwnView(t *testing.T) {
	g := NewWithT(t)
	run, dir := resultstest.HostileRun(t)
	g.Expect(os.Remove(filepath.Join(dir, run.Cases[0].Timeline))).To(Succeed())
	var page strings.Builder
	g.Expect(Report{Run: run}.Write(&page)).To(Succeed())
	g.Expect(page.String()).To(And(ContainSubstring("The timeline cannot be read"), HaveSuffix("</html>\n")))
}

func TestAnInterruptedWriteLeavesNoOlderReport(t *testing.T) {
	g, dir, r := NewWithT(t), t.TempDir(), Report{Run: redRun(t)}
	g.Expect(r.WriteFiles(t.Context(), dir)).To(Succeed())
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	g.Expect(r.WriteFiles(ctx, dir)).To(MatchError(context.Canceled))
	g.Expect(os.ReadDir(dir)).To(BeEmpty())
}

// night merges the recorded run with itself, as repeats on three versions of Kubernetes, up to that many results.
func night(b *testing.B, size int) *results.Run {
	runs := []*results.Run{resultstest.Reference(b), resultstest.Reference(b), resultstest.Reference(b)}
	for _, run := range runs {
		once := slices.Clone(run.Cases)
		for i := len(once); 3*i < size; i++ {
			repeat := once[i%len(once)]
			repeat.Attempt = 1 + i/len(once)
			run.Cases = append(run.Cases, repeat)
		}
	}
	return merged(b, runs...)
}

// BenchmarkOpen times a page from its request until its overview is laid out.
func BenchmarkOpen(b *testing.B) {
	for name, run := range map[string]*results.Run{"one run": resultstest.Reference(b), "5000 results": night(b, 5000)} {
		b.Run(name, func(b *testing.B) {
			tab, url := newBrowser(b), address(b, Report{Run: run})
			for b.Loop() {
				tab.open(url)
				tab.Expect(evaluate[int](tab, shown("h1")+"[0].offsetHeight")).To(BeNumerically(">", 0))
			}
		})
	}
}

// BenchmarkWrite shows how the time of writing every report grows with a merge.
func BenchmarkWrite(b *testing.B) {
	for _, size := range []int{5000, 50_000} {
		b.Run(fmt.Sprint(size, " results"), func(b *testing.B) {
			r := Report{Run: night(b, size)}
			for b.Loop() {
				address(b, r)
			}
		})
	}
}
