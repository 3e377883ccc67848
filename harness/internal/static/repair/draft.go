package repair

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/static/trace"
)

// Draft is a chart with some of its lines changed. Lines keep the numbers that they had.
type Draft struct {
	chart *trace.Map
	lines map[trace.Spot]*line
}

// line is what takes the place of one. Its own text has its end, and the others have none.
type line struct {
	before, after []string
	text          string
}

func (d *Draft) at(spot trace.Spot) *line {
	if d.lines[spot] == nil {
		d.lines[spot] = &line{text: d.chart.Text(spot)}
	}
	return d.lines[spot]
}

// text is a line as it stands so far.
func (d *Draft) text(spot trace.Spot) string {
	if changed := d.lines[spot]; changed != nil {
		return changed.text
	}
	return d.chart.Text(spot)
}

// Edit replaces one line of a chart's file.
type Edit struct {
	trace.Spot
	Text string // any number of lines, with their ends
}

// Edits lists the lines that differ, in order. New lines end as the first of their file does.
func (d *Draft) Edits() (edits []Edit) {
	inOrder := func(a, b trace.Spot) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) }
	for _, spot := range slices.SortedFunc(maps.Keys(d.lines), inOrder) {
		changed, end := d.lines[spot], "\n"
		if strings.HasSuffix(d.chart.Lines(spot.File)[0], "\r\n") {
			end = "\r\n"
		}
		text := changed.text
		if len(changed.before) > 0 {
			text = strings.Join(changed.before, end) + end + text
		}
		if len(changed.after) > 0 && text != "" && !strings.HasSuffix(text, "\n") { // the file's last line has no end
			text += end + strings.Join(changed.after, end)
		} else if len(changed.after) > 0 {
			text += strings.Join(changed.after, end) + end
		}
		if text != d.chart.Text(spot) {
			edits = append(edits, Edit{spot, text})
		}
	}
	return edits
}

// Files gives the new content of each file that has an edit.
func (d *Draft) Files() map[string][]byte {
	lines := map[string][]string{}
	for _, edit := range d.Edits() {
		if lines[edit.File] == nil {
			lines[edit.File] = slices.Clone(d.chart.Lines(edit.File))
		}
		lines[edit.File][edit.Line-1] = edit.Text
	}
	files := map[string][]byte{}
	for name, text := range lines {
		files[name] = []byte(strings.Join(text, ""))
	}
	return files
}
