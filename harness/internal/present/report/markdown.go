package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// maxMarkdownRows keeps a summary under GitHub's limit of 1 MiB for a step.
const maxMarkdownRows = 600

// Markdown writes a summary for a GitHub job page, with what went wrong first.
func Markdown(w io.Writer, run *results.Run) error {
	var b strings.Builder
	fmt.Fprintf(&b, "## Shoal: %s\n\n%s\n", plain.Markdown(summary(run)), plain.Markdown(setting(run.Environment)))
	all := groups(run)
	if wrong := slices.DeleteFunc(slices.Clone(all), func(g group) bool { return !g.Wrong() }); len(wrong) > 0 {
		b.WriteString("\n### Went wrong\n" + caseTable(wrong).markdown())
	}
	b.WriteString("\n### Compatibility\n" + compatibilityTable(run).markdown())
	if fixes := fixTable(run); len(fixes.Rows) > 0 {
		b.WriteString("\n### Fixes\n" + fixes.markdown())
	}
	if notes := differences(run); len(notes) > 0 {
		b.WriteString("\n### Where Helm 3 and 4 differ\n" + table{Notes: notes}.markdown())
	}
	b.WriteString("\n<details><summary>Every case</summary>\n" + caseTable(all).markdown() + "\n</details>\n")
	_, err := io.WriteString(w, b.String())
	return err
}

func caseTable(all []group) table {
	t := table{Header: []string{"case", "stage", "by", "verdict", "time", "cause"}}
	for _, g := range all[:min(len(all), maxMarkdownRows)] {
		t.Rows = append(t.Rows, []string{g.Name(), string(g.Stage), g.Actor(), g.Tally(), g.Median(), plain.Cut(g.Cause, 300)})
	}
	if len(all) > maxMarkdownRows {
		t.Notes = []string{fmt.Sprintf("%d more are in results.json", len(all)-maxMarkdownRows)}
	}
	return t
}

func (t table) markdown() string {
	var b strings.Builder
	for i, row := range append([][]string{t.Header}, t.Rows...) {
		if len(row) == 0 {
			continue
		}
		b.WriteString("\n|")
		for _, cell := range row {
			b.WriteString(" " + plain.Markdown(cell) + " |")
		}
		if i == 0 {
			b.WriteString("\n|" + strings.Repeat("---|", len(row)))
		}
	}
	if len(t.Header) > 0 {
		b.WriteString("\n")
	}
	for _, note := range t.Notes {
		b.WriteString("\n- " + plain.Markdown(note))
	}
	return strings.TrimRight(b.String(), "\n") + "\n"
}
