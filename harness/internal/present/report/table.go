package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
)

// table is a grid of text with a header, which each format draws in its own way.
type table struct {
	Header []string
	Rows   [][]string
	Notes  []string
}

// fixTable sets fixes against stages. A cost is numbered and spelt out in the notes.
func fixTable(run *results.Run) table {
	t := table{Header: []string{"fix"}}
	for _, stage := range scenario.StageNames {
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
	t, actors := table{}, map[string]string{}
	for _, g := range groupBy(run.Cases, column) {
		t.Header, actors[column(g.Result)] = append(t.Header, column(g.Result)), g.Actor()
	}
	slices.Sort(t.Header)
	t.Header = slices.Insert(t.Header, 0, "variant")
	for _, variant := range groupBy(run.Cases, results.Result.Name) {
		row := append([]string{variant.Name()}, slices.Repeat([]string{"-"}, len(t.Header)-1)...)
		for i, name := range t.Header {
			if slices.ContainsFunc(variant.attempts, func(r results.Result) bool { return r.Actor() == actors[name] }) {
				row[i] = "MISSING" // unless this version ran it too
			}
		}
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
