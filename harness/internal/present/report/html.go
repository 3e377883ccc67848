package report

import (
	_ "embed"
	"fmt"
	"html/template"
	"io"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

//go:embed page.html
var pageSource string

// maxListed bounds the entries in one case's table. The timeline's own file has them all.
const maxListed = 400

type overviewRow struct {
	Scenario string
	Counts   []int // by verdict.All
}

// section is one scenario on the page.
type section struct {
	Name string
	Pair []shownCase // the naive variant and the fix, on one time scale
}

type shownCase struct {
	group
	ID      string
	Figure  figure
	Entries []listedEntry
	Omitted int
}

type listedEntry struct {
	timeline.Entry
	Decisive bool
}

// Title names the case.
func (c shownCase) Title() string { return fmt.Sprintf("%s, %s, %s", c.Variant, c.Stage, c.Actor()) }

// Sign stands beside the verdict's colour.
func (g group) Sign() string {
	switch {
	case g.Wrong():
		return "✗"
	case g.Verdict.AsExpected():
		return "✓"
	}
	return "–"
}

// HTML writes one page that needs nothing else. It holds one timeline in memory at a time.
func HTML(w io.Writer, run *results.Run) error {
	page, err := template.New("page").Funcs(template.FuncMap{"text": plain.Line}).Parse(pageSource)
	if err != nil {
		return err
	}
	scenarios := groupBy(run.Cases, func(r results.Result) string { return r.Scenario })
	all := groups(run)
	var wrong []shownCase
	for i, g := range all {
		if g.Wrong() {
			wrong = append(wrong, shownCase{group: g, ID: fmt.Sprint("case-", i)})
		}
	}
	if err := page.ExecuteTemplate(w, "top", struct {
		Summary, Setting string
		Verdicts         []verdict.Verdict
		Overview         []overviewRow
		Wrong            []shownCase
		Fixes            table
		Differences      []string
	}{summary(run), setting(run.Environment), verdict.All, overview(scenarios), wrong, fixTable(run), differences(run)}); err != nil {
		return err
	}
	for _, s := range scenarios {
		if err := writeSection(w, page, run, s.Scenario, all); err != nil {
			return err
		}
	}
	return page.ExecuteTemplate(w, "bottom", nil)
}

func overview(scenarios []group) []overviewRow {
	rows := make([]overviewRow, len(scenarios))
	for i, s := range scenarios {
		rows[i] = overviewRow{s.Scenario, make([]int, len(verdict.All))}
		for _, r := range s.attempts {
			rows[i].Counts[slices.Index(verdict.All, r.Verdict)]++
		}
	}
	return rows
}

func writeSection(w io.Writer, page *template.Template, run *results.Run, name string, all []group) error {
	pair, err := pairOf(run, name, all)
	if err != nil {
		return err
	}
	if err := page.ExecuteTemplate(w, "section", section{name, pair}); err != nil {
		return err
	}
	for i, g := range all {
		if g.Scenario != name {
			continue
		}
		entries, err := run.Entries(g.Result)
		if err != nil {
			return err
		}
		c := shownCase{group: g, ID: fmt.Sprint("case-", i), Figure: draw(entries, g.Decisive, duration(entries))}
		for n, e := range entries {
			if e.Type == timeline.Step && e.Status == timeline.Ended || !e.Notable() && e.Type != timeline.Step && n+1 != g.Decisive || len(c.Entries) == maxListed {
				c.Omitted++
			} else {
				c.Entries = append(c.Entries, listedEntry{e, n+1 == g.Decisive})
			}
		}
		if err := page.ExecuteTemplate(w, "case", c); err != nil {
			return err
		}
	}
	return page.ExecuteTemplate(w, "section-end", nil)
}

// pairOf picks the first naive variant and the recommended fix, or else the first fix.
func pairOf(run *results.Run, name string, all []group) ([]shownCase, error) {
	find := func(wanted func(group) bool) int {
		return slices.IndexFunc(all, func(g group) bool { return g.Scenario == name && g.Stage == scenario.Install && wanted(g) })
	}
	naive, fix := find(func(g group) bool { return g.Role == scenario.Naive }), find(func(g group) bool { return g.Recommended })
	if fix < 0 {
		fix = find(func(g group) bool { return g.Role == scenario.Fix })
	}
	if naive < 0 || fix < 0 {
		return nil, nil
	}
	pair, timelines, longest := []shownCase{{group: all[naive]}, {group: all[fix]}}, make([][]timeline.Entry, 2), 0.0
	for i, c := range pair {
		var err error
		if timelines[i], err = run.Entries(c.Result); err != nil {
			return nil, err
		}
		longest = max(longest, duration(timelines[i]))
	}
	for i := range pair {
		pair[i].Figure = draw(timelines[i], pair[i].Decisive, longest)
	}
	return pair, nil
}

func duration(entries []timeline.Entry) float64 {
	if len(entries) == 0 {
		return 0
	}
	return entries[len(entries)-1].At
}
