package report

import (
	"io"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Text writes each case with its cause, then the table of fixes, for a terminal of that width.
func Text(w io.Writer, run *results.Run, width int) error {
	var b strings.Builder
	all := groups(run)
	rows := [][]string{{"CASE", "STAGE", "BY", "VERDICT", "TIME"}}
	for _, g := range all {
		rows = append(rows, []string{g.Name(), string(g.Stage), g.Actor(), g.Tally(), g.Median()})
	}
	lines := plain.Columns(rows)
	b.WriteString(lines[0] + "\n")
	for i, g := range all {
		b.WriteString(lines[i+1] + "\n" + plain.Wrap("    ", g.Cause, width))
		if g.Diagnostics != "" {
			b.WriteString("    events, logs and history: " + plain.Line(g.Diagnostics) + "\n")
		}
	}
	if fixes := fixTable(run); len(fixes.Rows) > 0 {
		b.WriteString("\n" + plain.Table(append([][]string{fixes.Header}, fixes.Rows...)))
		for _, note := range fixes.Notes {
			b.WriteString(plain.Wrap("  ", note, width))
		}
	}
	if notes := differences(run); len(notes) > 0 {
		b.WriteString("\nHelm 3 and 4 differ:\n")
		for _, note := range notes {
			b.WriteString(plain.Wrap("  - ", note, width))
		}
	}
	b.WriteString("\n" + plain.Line(summary(run)) + "\n")
	_, err := io.WriteString(w, b.String())
	return err
}
