package lesson

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/aymanbagabas/go-udiff"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
)

// maxDiffBytes keeps a chart with large CRDs from filling the results.
const maxDiffBytes = 32 << 10

// Sources lists the charts that a variant sends, in order and once each.
func Sources(v *scenario.Variant) []scenario.Source {
	var sources []scenario.Source
	for _, step := range v.Steps {
		source := step.Source()
		if source == nil {
			continue
		}
		sameChart := func(s scenario.Source) bool { return s.ChartName() == source.ChartName() }
		if !slices.ContainsFunc(sources, sameChart) {
			sources = append(sources, *source)
		}
	}
	return sources
}

// changes compares each release of a fix with the chart that went wrong in the naive variant.
func changes(s *scenario.Scenario, naive, fix *scenario.Variant) []Change {
	var all []Change
	for _, step := range fix.Releases(4) {
		source := step.Source()
		from := cmp.Or(culprit(naive, source.Release), &scenario.Source{}).ChartName()
		change := Change{Diff: Diff(s.ChartFiles[from], s.ChartFiles[source.ChartName()])}
		if from == "" {
			change.Heading = fmt.Sprintf("A release of its own, %s, from the chart %s", source.Release, source.ChartName())
		} else {
			change.Heading = fmt.Sprintf("From the chart %s to %s", from, source.ChartName())
		}
		if change.Diff != "" {
			all = append(all, change)
		}
	}
	return all
}

// culprit gives what a variant that fails has last sent as a release when its first symptom appears, or nil.
func culprit(failing *scenario.Variant, release string) *scenario.Source {
	var sent *scenario.Source
	for _, step := range failing.Steps {
		if step.Symptom != nil && sent != nil {
			break
		}
		if source := step.Source(); source != nil && source.Release == release {
			sent = source
		}
	}
	return sent
}

// commands lists a fix's actions, unless they are just those of the naive variant.
func commands(naive, fix *scenario.Variant) []string {
	actions := func(v *scenario.Variant) (texts []string) {
		for _, step := range v.Steps {
			if step.Check() == nil && !step.Forcing {
				texts = append(texts, step.String())
			}
		}
		return texts
	}
	if slices.Equal(actions(fix), actions(naive)) {
		return nil
	}
	return actions(fix)
}

// Diff is `diff -ru` of two charts, without their Chart.yaml and their packed subcharts.
func Diff(before, after chartfile.Chart) string {
	old := textsOf(before)
	now := textsOf(after)

	var b strings.Builder
	for _, name := range sets.List(sets.KeySet(old).Union(sets.KeySet(now))) {
		const contextLines = 2
		edits := udiff.Lines(old[name], now[name])
		text, _ := udiff.ToUnified(name, name, old[name], edits, contextLines) // the edits are of this very text
		if b.Len()+len(text) > maxDiffBytes {
			text = fmt.Sprintf("--- %[1]s\n+++ %[1]s\n@@ @@\n (too long to show)\n", name)
		}
		b.WriteString(text)
	}
	return b.String()
}

// textsOf gives the files that are compared, with each line ended alike.
func textsOf(chart chartfile.Chart) map[string]string {
	texts := map[string]string{}
	for _, f := range chart {
		if f.Name != "Chart.yaml" && utf8.Valid(f.Data) {
			texts[f.Name] = strings.TrimSuffix(strings.ReplaceAll(string(f.Data), "\r\n", "\n"), "\n") + "\n"
		}
	}
	return texts
}

// DiffLine is one line of a diff, with what sort of line it is.
type DiffLine struct {
	Sort LineSort
	Text string
}

// LineSort is a sort of line in a diff.
type LineSort string

// The sorts. The text of a File is its name, and a Gap has none.
const (
	File    LineSort = "file"
	Gap     LineSort = "gap"
	Added   LineSort = "added"
	Removed LineSort = "removed"
	Same    LineSort = "same"
)

// Lines reads what Diff wrote.
func Lines(diff string) []DiffLine {
	var all []DiffLine
	lines := strings.Split(strings.TrimSuffix(diff, "\n"), "\n")
	for i := 0; i < len(lines); i++ {
		line := lines[i]
		hunkFollows := i+2 < len(lines) && strings.HasPrefix(lines[i+2], "@@")
		switch {
		case hunkFollows && strings.HasPrefix(line, "--- ") && lines[i+1] == "+++ "+line[4:]:
			all = append(all, DiffLine{Sort: File, Text: line[4:]})
			i += 2 // the first hunk needs no gap
		case strings.HasPrefix(line, "@@"):
			all = append(all, DiffLine{Sort: Gap})
		case strings.HasPrefix(line, "+"):
			all = append(all, DiffLine{Sort: Added, Text: line})
		case strings.HasPrefix(line, "-"):
			all = append(all, DiffLine{Sort: Removed, Text: line})
		default:
			all = append(all, DiffLine{Sort: Same, Text: line})
		}
	}
	return all
}
