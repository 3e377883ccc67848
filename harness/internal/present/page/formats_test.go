package page

import (
	"bytes"
	"flag"
	"html"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/joshdk/go-junit"
	. "github.com/onsi/gomega"
	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	"pgregory.net/rapid"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/resultstest"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
	"github.com/helm-shoal/shoal/harness/internal/present/report"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// grid is a table as its reader sees it: the header, and then the rows.
type grid [][]string

var (
	htmlTable = regexp.MustCompile(`(?s)<table>.*?</table>`)
	htmlCell  = regexp.MustCompile(`<t[hd](?: [^>]*)?>`)
	htmlTag   = regexp.MustCompile(`<[^>]*>`)
	columnGap = regexp.MustCompile(` {2,}`)
)

// htmlGrid reads the first table whose header begins with that word.
func htmlGrid(page, first string) grid {
	for _, table := range htmlTable.FindAllString(page, -1) {
		var rows grid
		for _, row := range strings.Split(table, "<tr>")[1:] {
			var cells []string
			for _, cell := range htmlCell.Split(row, -1)[1:] {
				cells = append(cells, strings.TrimSpace(html.UnescapeString(htmlTag.ReplaceAllString(cell, ""))))
			}
			rows = append(rows, cells)
		}
		if rows[0][0] == first {
			return rows
		}
	}
	return nil
}

func textGrid(text, first string) (rows grid) {
	for line := range strings.Lines(text) {
		cells := columnGap.Split(strings.TrimRight(line, "\n"), -1)
		if rows != nil && cells[0] == "" {
			break
		}
		if rows != nil || cells[0] == first {
			rows = append(rows, cells)
		}
	}
	return rows
}

// grids reads one table back from each format. Markdown goes through an independent parser.
func grids(g Gomega, run *results.Run, first string) map[string]grid {
	var text, markdown, converted, page bytes.Buffer
	g.Expect(report.Text(&text, run, 200)).To(Succeed())
	g.Expect(report.Markdown(&markdown, run, nil)).To(Succeed())
	g.Expect(goldmark.New(goldmark.WithExtensions(extension.GFM)).Convert(markdown.Bytes(), &converted)).To(Succeed())
	g.Expect(Report{Run: run}.Write(&page)).To(Succeed())
	return map[string]grid{
		"text":     textGrid(text.String(), first),
		"markdown": htmlGrid(converted.String(), first),
		"html":     htmlGrid(page.String(), first),
	}
}

// agrees matches what a cell may say of the results behind it. It goes by results.json alone.
func agrees(behind []results.Result, missing, fine string) OmegaMatcher {
	has := func(verdicts ...verdict.Verdict) bool {
		return slices.ContainsFunc(behind, func(r results.Result) bool { return slices.Contains(verdicts, r.Verdict) })
	}
	switch {
	case len(behind) == 0:
		return Equal(missing)
	case has(verdict.Failed, verdict.NotReproduced):
		return MatchRegexp("^(FAILED|NOT-REPRODUCED)")
	case has(verdict.Error):
		return HavePrefix("ERROR")
	case has(verdict.Missing):
		return HaveSuffix("MISSING")
	case has(verdict.Skipped):
		return HaveSuffix("skipped")
	}
	return MatchRegexp(fine)
}

func resultsOfRow(run *results.Run, row []string, inColumn func(results.Result) bool) []results.Result {
	return report.Where(run.WithMissing(), func(r results.Result) bool {
		return r.Name() == row[0] && r.Actor() == row[1] && inColumn(r)
	})
}

func expectARowForEach(g Gomega, table grid, cases []results.Result, format string) {
	for _, r := range cases {
		g.Expect(table).To(ContainElement(ContainElements(r.Name(), r.Actor())), format)
	}
}

func TestTheTableOfFixesAgreesWithTheResultsInEveryFormat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, run := NewWithT(t), resultstest.Any(t)
		fixes := report.Where(run.Cases, func(r results.Result) bool { return r.Role == scenario.Fix })
		for format, table := range grids(g, run, "fix") {
			expectARowForEach(g, table, fixes, format)
			for _, row := range table[min(1, len(table)):] {
				for _, stage := range scenario.FixStages {
					behind := resultsOfRow(run, row, func(r results.Result) bool { return r.Stage == stage })
					if stage == scenario.FromPrevious && !slices.Contains(table[0], string(stage)) {
						g.Expect(behind).To(BeEmpty(), "only a stage that no fix has goes without a column")
						continue
					}
					fine := "^ok$"
					if len(behind) > 0 && behind[0].Cost != "" {
						fine = `^cost \d$`
					}
					g.Expect(row[slices.Index(table[0], string(stage))]).To(agrees(behind, "-", fine), "%s: %s", format, row)
				}
			}
		}
	})
}

func TestTheCompatibilityTableAgreesWithTheResultsInEveryFormat(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, run := NewWithT(t), resultstest.Any(t)
		versions := report.Versions(run.Cases)
		for format, table := range grids(g, run, "variant") {
			if format == "text" && len(versions) == 1 {
				continue // the list of cases says the same
			}
			g.Expect(table[0][2:]).To(Equal(versions), format)
			expectARowForEach(g, table, run.Cases, format)
			for _, row := range table[1:] {
				for i, version := range versions {
					behind := resultsOfRow(run, row, func(r results.Result) bool { return r.Kubernetes == version })
					g.Expect(row[2+i]).To(agrees(behind, "MISSING", "^(passed|reproduced)$"), "%s: %s", format, row)
				}
			}
		}
	})
}

func TestJUnitCountsEveryResultOnce(t *testing.T) {
	statuses := map[verdict.Verdict]junit.Status{
		verdict.Passed: junit.StatusPassed, verdict.Reproduced: junit.StatusPassed,
		verdict.Failed: junit.StatusFailed, verdict.NotReproduced: junit.StatusFailed,
		verdict.Error: junit.StatusError, verdict.Skipped: junit.StatusSkipped,
	}
	rapid.Check(t, func(t *rapid.T) {
		g, run := NewWithT(t), resultstest.Any(t)
		var file bytes.Buffer
		g.Expect(report.JUnit(&file, run, nil)).To(Succeed())
		suites, err := junit.Ingest(file.Bytes())
		g.Expect(err).NotTo(HaveOccurred())

		wanted, found := map[string]int{}, map[string]int{}
		for _, r := range run.Cases {
			wanted[r.Scenario+string(statuses[r.Verdict])]++
		}
		if gaps := len(run.FindGaps()); gaps > 0 {
			wanted["shoal"+string(junit.StatusError)] = gaps
		}
		for _, suite := range suites {
			for _, test := range suite.Tests {
				found[suite.Name+string(test.Status)]++
			}
		}
		g.Expect(found).To(Equal(wanted))
	})
}
