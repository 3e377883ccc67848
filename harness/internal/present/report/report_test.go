package report

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/joshdk/go-junit"
	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/renderer/html"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
)

const hostile = "<img id=injected src=x onerror=alert(1)> **bold** | ]]> \x1b[2J\x00 </title></svg>\n::error::forged"

// hostileRun saves a run with each verdict, in which every text that a cluster can supply is hostile.
func hostileRun(t *testing.T) (*results.Run, string) {
	g, dir := NewWithT(t), t.TempDir()
	t.Setenv("SHOAL_CACHE", t.TempDir())
	folder, err := results.Create(dir)
	g.Expect(err).NotTo(HaveOccurred())
	entries := []timeline.Entry{
		{At: 1, Type: timeline.Event, Status: hostile, Object: "Pod/" + hostile, Text: hostile, Warning: true},
		{At: 2, Type: timeline.Log, Status: "c", Object: "Pod/p", Text: hostile},
	}
	for _, v := range verdict.All {
		g.Expect(folder.Add(results.Result{
			Scenario: "s", Variant: string(v), Stage: scenario.Install, Helm: 3, Attempt: 1, Verdict: v, Cause: hostile,
			Role: scenario.Fix, Cost: hostile, Differs: hostile, Decisive: 2,
		}, entries)).To(Succeed())
	}
	run, err := folder.Finish(t.Context(), results.Environment{}, false, func(run *results.Run) error { return WriteFiles(dir, run) })
	g.Expect(err).NotTo(HaveOccurred())
	return run, dir
}

func TestAnIndependentParserReadsTheJUnitFile(t *testing.T) {
	g := NewWithT(t)
	_, dir := hostileRun(t)
	suites, err := junit.IngestFile(filepath.Join(dir, "junit.xml"))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(suites).To(HaveExactElements(HaveField("Totals", junit.Totals{Tests: 6, Passed: 2, Failed: 2, Error: 1, Skipped: 1})))
	g.Expect(suites[0].Tests[3].Message).To(HavePrefix("<img id=injected src=x onerror=alert(1)> **bold** | ]]> \\x1b[2J"))
}

func TestClusterTextStaysTextInMarkdownAndTheTerminal(t *testing.T) {
	g := NewWithT(t)
	run, dir := hostileRun(t)
	source, err := os.ReadFile(filepath.Join(dir, "summary.md"))
	g.Expect(err).NotTo(HaveOccurred())
	var page, text bytes.Buffer
	g.Expect(goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(html.WithUnsafe())).Convert(source, &page)).To(Succeed())
	g.Expect(page.String()).To(And(ContainSubstring("&lt;img id=injected"), ContainSubstring("**bold** |"), Not(ContainSubstring("<img"))))

	for width := 30; width < 120; width++ {
		g.Expect(Text(&text, run, width)).To(Succeed())
	}
	events, err := os.ReadFile(filepath.Join(dir, run.Cases[3].Diagnostics, "events.txt"))
	g.Expect(err).NotTo(HaveOccurred())
	for _, out := range []string{text.String(), string(events)} {
		g.Expect(out).To(And(ContainSubstring(`\x1b[2J`), Not(MatchRegexp("[\x1b\x00]|(?m)^ *::"))))
	}
}

func TestAnInterruptedRunIsAnErrorInJUnit(t *testing.T) {
	g := NewWithT(t)
	var file bytes.Buffer
	g.Expect(JUnit(&file, &results.Run{Interrupted: true, Cases: []results.Result{{Scenario: "s", Verdict: verdict.Passed}}})).To(Succeed())
	g.Expect(junit.Ingest(file.Bytes())).To(HaveExactElements(
		HaveField("Totals", junit.Totals{Tests: 1, Passed: 1}), HaveField("Totals", junit.Totals{Tests: 1, Error: 1})))
}
