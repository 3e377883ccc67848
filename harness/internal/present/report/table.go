package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Table is a grid with a header, which each format draws in its own way.
type Table struct {
	Header []string
	Rows   [][]Cell
	Notes  []string
}

// Cell is one text of a table. Its tone is never the only sign of what it says.
type Cell struct {
	Text string
	Tone Tone
	// Of is the result that the cell speaks for, or nil.
	Of *results.Result
}

// Tone is how a cell should look.
type Tone string

// The tones. A cell that only labels its row has none.
const (
	Good    Tone = "good"
	Costly  Tone = "costly"
	Bad     Tone = "bad"
	Unknown Tone = "unknown"
)

func labels(texts ...string) []Cell {
	cells := make([]Cell, len(texts))
	for i, text := range texts {
		cells[i].Text = text
	}
	return cells
}

// texts gives the header and the rows.
func (t Table) texts() [][]string {
	all := [][]string{t.Header}
	for _, row := range t.Rows {
		texts := make([]string, len(row))
		for i, cell := range row {
			texts[i] = cell.Text
		}
		all = append(all, texts)
	}
	return all
}

// cellOf says whether results are as expected. One that went wrong, is missing or was skipped is never hidden behind
// the others.
func cellOf(g Group) Cell {
	skipped := g.count(verdict.Skipped)
	switch {
	case g.isAllMissing():
		return missingCell
	case g.Verdict == verdict.Missing:
		return Cell{Text: fmt.Sprintf("%d/%d MISSING", g.count(verdict.Missing), len(g.All)), Tone: Bad}
	case g.Wrong():
		return Cell{Text: strings.ToUpper(string(g.Verdict)), Tone: Bad, Of: &g.Result}
	case skipped == len(g.All):
		return Cell{Text: "skipped", Tone: Unknown, Of: &g.Result}
	case skipped > 0:
		return Cell{Text: fmt.Sprintf("%d/%d skipped", skipped, len(g.All)), Tone: Unknown, Of: &g.Result}
	}
	return Cell{Text: string(g.Verdict), Tone: Good, Of: &g.Result}
}

var missingCell = Cell{Text: "MISSING", Tone: Bad}

// deployedBy is a result's actor, where an upgrade from Helm 3 counts for Helm 4.
func deployedBy(r results.Result) string {
	r.FromHelm = 0
	return r.Actor()
}

const crossing = "3 to 4"

// Fixes sets each fix among some of a run's results, under each deployer, against the stages of its life. A cost is
// numbered, and spelt out in the notes.
func Fixes(run *results.Run, cases []results.Result) Table {
	stages := slices.Clone(scenario.FixStages)
	startsFromPrevious := func(r results.Result) bool { return r.Stage == scenario.FromPrevious }
	if !slices.ContainsFunc(cases, startsFromPrevious) {
		stages = slices.DeleteFunc(stages, func(name scenario.StageName) bool { return name == scenario.FromPrevious })
	}
	t := Table{Header: slices.Concat([]string{"fix", "by"}, plain.Words(stages), []string{crossing, "in return"})}
	column := func(r results.Result) string {
		if r.FromHelm != 0 {
			return crossing
		}
		return string(r.Stage)
	}
	var costs []string
	cost := func(text string) string {
		if !slices.Contains(costs, text) {
			costs = append(costs, text)
		}
		return fmt.Sprint("cost ", slices.Index(costs, text)+1)
	}

	fixes := Where(cases, func(r results.Result) bool { return r.Role == scenario.Fix })
	byRow := func(r results.Result) [2]string { return [2]string{r.Name(), deployedBy(r)} }
	for _, fix := range GroupBy(fixes, byRow) {
		row := labels(slices.Repeat([]string{"-"}, len(t.Header))...)
		row[0].Text, row[1].Text = fix.Name(), deployedBy(fix.Result)
		if fix.Recommended {
			row[0].Text += " *"
		}
		for _, stage := range GroupBy(fix.All, column) {
			cell := cellOf(stage)
			if cell.Tone == Good && stage.Cost != "" {
				cell.Text, cell.Tone = cost(stage.Cost), Costly
			} else if cell.Tone == Good {
				cell.Text = "ok"
			}
			if i := slices.Index(t.Header, column(stage.Result)); i > 1 {
				row[i] = cell
			}
		}
		if tradeoff := run.Lesson(fix.Scenario).Variant(fix.Variant).Tradeoff; tradeoff != "" {
			row[len(row)-1] = Cell{Text: cost(tradeoff), Tone: Costly}
		}
		t.Rows = append(t.Rows, row)
	}

	for i, text := range costs {
		t.Notes = append(t.Notes, fmt.Sprintf("cost %d: %s", i+1, text))
	}
	hasRecommended := slices.ContainsFunc(fixes, func(r results.Result) bool { return r.Recommended })
	if hasRecommended {
		t.Notes = append(t.Notes, "* recommended")
	}
	return t
}

// Deployers sets the first stage of each variant that ran under more than Helm's two majors against its deployers.
func Deployers(cases []results.Result) Table {
	t := Table{Header: []string{"variant", "helm 3", "helm 4", string(scenario.ViaFlux), string(scenario.ViaArgoCD)}}
	installs := Where(cases, func(r results.Result) bool { return r.Stage == scenario.Install })
	for _, variant := range GroupBy(installs, results.Result.Name) {
		vias := GroupBy(variant.All, func(r results.Result) scenario.Via { return r.Via })
		if len(vias) < 2 {
			continue
		}
		row := labels(slices.Repeat([]string{"-"}, len(t.Header))...)
		row[0].Text = variant.Name()
		for _, by := range GroupBy(variant.All, results.Result.Actor) {
			if i := slices.Index(t.Header, by.Actor()); i > 0 {
				row[i] = cellOf(by)
			}
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// Compatibility sets each variant, under each deployer, against each version of Kubernetes. Rows with something amiss
// come first.
func Compatibility(cases []results.Result) Table {
	versions := Versions(cases)
	t := Table{Header: append([]string{"variant", "by"}, versions...)}
	byRow := func(r results.Result) [2]string { return [2]string{r.Name(), r.Actor()} }
	byVersion := func(r results.Result) string { return r.Kubernetes }
	var fine [][]Cell
	for _, variant := range GroupBy(cases, byRow) {
		row := append(labels(variant.Name(), variant.Actor()), slices.Repeat([]Cell{missingCell}, len(versions))...)
		for _, version := range GroupBy(variant.All, byVersion) {
			cell := cellOf(version)
			if version.Wrong() && version.Verdict != verdict.Missing {
				cell.Text += " at " + string(version.Stage)
			}
			row[2+slices.Index(versions, version.Kubernetes)] = cell
		}
		isAmiss := slices.ContainsFunc(row, func(c Cell) bool { return c.Tone == Bad })
		if isAmiss {
			t.Rows = append(t.Rows, row)
		} else {
			fine = append(fine, row)
		}
	}
	t.Rows = append(t.Rows, fine...)
	return t
}

// Differences lists what the scenarios say of the majors.
func Differences(run *results.Run) []string {
	var notes []string
	for _, g := range GroupBy(run.Cases, results.Result.Name) {
		if g.Differs != "" {
			notes = append(notes, g.Name()+": "+g.Differs)
		}
	}
	return notes
}
