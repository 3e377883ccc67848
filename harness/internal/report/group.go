// Package report renders results. Each report is a pure function of a run.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/results"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
	"github.com/helm-shoal/shoal/harness/internal/verdict"
)

// group is the attempts of one case. Its embedded result is the one to show: the worst, and of those the first.
type group struct {
	results.Result
	attempts []results.Result
}

func badness(r results.Result) int {
	switch {
	case r.ExitCode() == fault.ExitRegression:
		return 4
	case r.ExitCode() != fault.ExitOK:
		return 3
	case r.Verdict.AsExpected():
		return 2
	}
	return 1
}

// groupBy collects results in order of first appearance.
func groupBy[K comparable](cases []results.Result, key func(results.Result) K) []group {
	var groups []group
	index := map[K]int{}
	for _, c := range cases {
		i, ok := index[key(c)]
		if !ok {
			i, index[key(c)], groups = len(groups), len(groups), append(groups, group{Result: c})
		}
		if groups[i].attempts = append(groups[i].attempts, c); badness(c) > badness(groups[i].Result) {
			groups[i].Result = c
		}
	}
	return groups
}

func groups(run *results.Run) []group { return groupBy(run.Cases, results.Result.Key) }

// Wrong reports whether the group makes the run fail.
func (g group) Wrong() bool { return g.ExitCode() != fault.ExitOK }

// Tally is the verdict, with a count where there were several attempts or the race was left to chance.
func (g group) Tally() string {
	shown := g.Verdict
	natural := g.Unforced && (shown == verdict.Reproduced || shown == verdict.NotReproduced)
	if natural {
		shown = verdict.Reproduced
	}
	count := 0
	for _, a := range g.attempts {
		if a.Verdict == shown {
			count++
		}
	}
	switch {
	case natural:
		return fmt.Sprintf("%s %d/%d unforced", shown, count, len(g.attempts))
	case len(g.attempts) > 1:
		return fmt.Sprintf("%s %d/%d", shown, count, len(g.attempts))
	}
	return string(shown)
}

// Median is the attempts' median time.
func (g group) Median() string {
	sorted := slices.SortedFunc(slices.Values(g.attempts), func(a, b results.Result) int { return cmp.Compare(a.Seconds, b.Seconds) })
	return fmt.Sprintf("%.1fs", sorted[len(sorted)/2].Seconds)
}

// summary counts the verdicts.
func summary(run *results.Run) string {
	var parts []string
	for _, g := range groupBy(run.Cases, func(r results.Result) verdict.Verdict { return r.Verdict }) {
		parts = append(parts, fmt.Sprintf("%d %s", len(g.attempts), g.Verdict))
	}
	text := cmp.Or(strings.Join(parts, ", "), "no case ran")
	if run.Interrupted {
		text += " before the run was interrupted"
	}
	return text
}

// setting says where the run was made.
func setting(e results.Environment) string {
	parts := []string{"Helm " + e.Helm3 + " and " + e.Helm4, e.Images + " images", e.Started.Format("2006-01-02 15:04 MST")}
	if e.Kubernetes != "" {
		parts = slices.Insert(parts, 0, "Kubernetes "+e.Kubernetes)
	}
	return strings.Join(parts, ", ")
}

// table is a grid of text with a header, which each format draws in its own way.
type table struct {
	Header []string
	Rows   [][]string
	Notes  []string
}

// fixTable sets fixes against stages. A cost is numbered and spelt out in the notes.
func fixTable(run *results.Run) table {
	t := table{Header: []string{"fix"}}
	for _, stage := range scenario.Stages {
		t.Header = append(t.Header, string(stage))
	}
	t.Header = append(t.Header, "3 to 4")
	fixes := slices.DeleteFunc(slices.Clone(run.Cases), func(r results.Result) bool { return r.Role != scenario.Fix })
	column := func(r results.Result) string {
		if r.FromHelm != 0 {
			return "3 to 4"
		}
		return string(r.Stage)
	}
	for _, fix := range groupBy(fixes, results.Result.Name) {
		row := append([]string{fix.Name()}, slices.Repeat([]string{"-"}, len(t.Header)-1)...)
		if fix.Recommended {
			row[0] += " *"
		}
		for _, cell := range groupBy(fix.attempts, column) {
			if i := slices.Index(t.Header, column(cell.Result)); i > 0 {
				row[i] = t.fixCell(cell)
			}
		}
		t.Rows = append(t.Rows, row)
	}
	for i := range t.Notes {
		t.Notes[i] = fmt.Sprintf("cost %d: %s", i+1, t.Notes[i])
	}
	if slices.ContainsFunc(fixes, func(r results.Result) bool { return r.Recommended }) {
		t.Notes = append(t.Notes, "* recommended")
	}
	return t
}

func (t *table) fixCell(cell group) string {
	switch {
	case cell.Verdict != verdict.Passed:
		return string(cell.Verdict)
	case cell.Cost == "":
		return "ok"
	case !slices.Contains(t.Notes, cell.Cost):
		t.Notes = append(t.Notes, cell.Cost)
	}
	return fmt.Sprintf("cost %d", slices.Index(t.Notes, cell.Cost)+1)
}

// differences lists what the scenarios say of the majors.
func differences(run *results.Run) []string {
	var notes []string
	for _, g := range groupBy(run.Cases, results.Result.Name) {
		if g.Differs != "" {
			notes = append(notes, g.Name()+": "+g.Differs)
		}
	}
	return notes
}

// compatibilityTable sets variants against each version of Kubernetes and each actor.
func compatibilityTable(run *results.Run) table {
	column := func(r results.Result) string { return strings.TrimSpace(r.Kubernetes + " " + r.Actor()) }
	t := table{}
	for _, g := range groupBy(run.Cases, column) {
		t.Header = append(t.Header, column(g.Result))
	}
	slices.Sort(t.Header)
	t.Header = slices.Insert(t.Header, 0, "variant")
	for _, variant := range groupBy(run.Cases, results.Result.Name) {
		row := append([]string{variant.Name()}, slices.Repeat([]string{"-"}, len(t.Header)-1)...)
		for _, cell := range groupBy(variant.attempts, column) {
			text := string(cell.Verdict)
			if cell.Wrong() {
				text = fmt.Sprintf("%s at %s", strings.ToUpper(text), cell.Stage)
			}
			row[slices.Index(t.Header, column(cell.Result))] = text
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}
