package repair

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/static/trace"
)

const valuesFile = "values.yaml"

// nowhere is the spot of something that no template writes.
var nowhere trace.Spot

// draft is a chart with some of its lines changed. Lines keep the numbers that they had.
type draft struct {
	chart *trace.Map
	lines map[trace.Spot]*editedLine
	// guardsStrategy says that a rollingUpdate in the defaults comes with a condition in the template: see guardStrategy.
	guardsStrategy bool

	claims claims
	// varied lists the values that bear on the edits, and addedKeys the keys that a user's values might give as well.
	varied    []kube.Path
	addedKeys []string
	// reached has the base names of the templates that the edits reach, or rely on.
	reached sets.Set[string]
}

// editedLine is what takes the place of a line. The new lines in before and after have no line ends.
type editedLine struct {
	before, after []string
	replacements  []replacement
	isRemoved     bool
}

type replacement struct {
	from, to int // in the line
	text     string
}

// drafts lists the ways to make the corrections, the smaller first. It is empty if the chart is not written in a way
// that lets all of them be made.
func drafts(chart *trace.Map, corrections []rule.Correction) []*draft {
	var all []*draft
	for _, guardsStrategy := range []bool{false, true} {
		d := &draft{
			chart:          chart,
			lines:          map[trace.Spot]*editedLine{},
			guardsStrategy: guardsStrategy,
			reached:        sets.New[string](),
		}
		isCorrected := d.correctAll(corrections)
		if !isCorrected || len(d.edits()) == 0 {
			continue
		}
		repeatsFirst := len(all) > 0 && slices.Equal(all[0].edits(), d.edits())
		if !repeatsFirst {
			all = append(all, d)
		}
	}
	return all
}

func (d *draft) correctAll(corrections []rule.Correction) bool {
	for _, c := range corrections {
		document := d.chart.Find(c.Object)
		if document == nil {
			return false
		}
		e := editor{draft: d, document: document}
		if !e.correct(c) {
			return false
		}
	}
	return true
}

// lineToEdit gives the draft's record of the changes to a line, for the caller to add to.
func (d *draft) lineToEdit(spot trace.Spot) *editedLine {
	if d.lines[spot] == nil {
		d.lines[spot] = &editedLine{}
	}
	return d.lines[spot]
}

// replace puts a text in place of a value. Two objects may come from one line, which is then changed once.
func (d *draft) replace(v value, text string) {
	line := d.lineToEdit(v.Spot)
	r := replacement{from: v.from, to: v.to, text: text}
	if !slices.Contains(line.replacements, r) {
		line.replacements = append(line.replacements, r)
	}
}

func (d *draft) removeLine(spot trace.Spot) {
	line := d.lineToEdit(spot)
	line.isRemoved = true
}

// remove takes a value off its line, with the spaces before it.
func (d *draft) remove(v value) {
	v.from = len(strings.TrimRight(v.line.Text[:v.from], " "))
	d.replace(v, "")
}

func (d *draft) changesDefaults() bool {
	return slices.ContainsFunc(d.edits(), func(e edit) bool { return e.File == valuesFile })
}

// edit replaces one line of a chart's file.
type edit struct {
	trace.Spot
	text string // any number of lines, with their ends
}

// edits lists the lines that differ, in order.
func (d *draft) edits() []edit {
	inOrder := func(a, b trace.Spot) int { return cmp.Or(strings.Compare(a.File, b.File), a.Line-b.Line) }
	var edits []edit
	for _, spot := range slices.SortedFunc(maps.Keys(d.lines), inOrder) {
		end := "\n" // new lines end as the first of their file does
		if strings.HasSuffix(d.chart.Lines(spot.File)[0], "\r\n") {
			end = "\r\n"
		}
		old := d.chart.Text(spot)
		text := d.lines[spot].applyTo(old, end)
		if text != old {
			edits = append(edits, edit{Spot: spot, text: text})
		}
	}
	return edits
}

// applyTo gives the text that takes the place of the old line. end is the line end to put between its lines.
func (l *editedLine) applyTo(old, end string) string {
	text := strings.TrimRight(old, "\r\n")
	ownEnd := old[len(text):] // the last line of a file may have none

	// Going from right to left keeps the offsets of the remaining replacements valid.
	rightToLeft := func(a, b replacement) int { return b.from - a.from }
	for _, r := range slices.SortedFunc(slices.Values(l.replacements), rightToLeft) {
		text = text[:r.from] + r.text + text[r.to:]
	}
	lines := slices.Concat(l.before, []string{text}, l.after)
	if l.isRemoved {
		lines = slices.Concat(l.before, l.after)
	}
	if len(lines) == 0 {
		return ""
	}
	return strings.Join(lines, end) + ownEnd
}
