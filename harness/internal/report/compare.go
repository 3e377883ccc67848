package report

import (
	"fmt"
	"io"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/results"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
)

// Comparison is how one run differs from an earlier one.
type Comparison struct {
	FormatVersion int      `json:"formatVersion"`
	Changes       []Change `json:"changes"`
	Unchanged     int      `json:"unchanged"`
	OnlyBefore    int      `json:"onlyBefore"`
	OnlyNow       int      `json:"onlyNow"`
}

// Change is a case whose verdict changed, or whose natural rate stands beside its forced one.
type Change struct {
	Scenario string         `json:"scenario"`
	Variant  string         `json:"variant"`
	Stage    scenario.Stage `json:"stage"`
	By       string         `json:"by"`
	Before   string         `json:"before"`
	Now      string         `json:"now"`
	Cause    string         `json:"cause"`
}

// Compare matches cases by what they test, whatever the attempt or the version of Kubernetes.
func Compare(before, now *results.Run) Comparison {
	key := func(r results.Result) results.Key {
		k := r.Key()
		k.Unforced = false
		return k
	}
	old := groupBy(before.Cases, key)
	c := Comparison{FormatVersion: 1, Changes: []Change{}, OnlyBefore: len(old)}
	for _, g := range groupBy(now.Cases, key) {
		i := slices.IndexFunc(old, func(o group) bool { return key(o.Result) == key(g.Result) })
		if i < 0 {
			c.OnlyNow++
			continue
		}
		c.OnlyBefore--
		if was := old[i]; was.Verdict == g.Verdict && (was.Unforced == g.Unforced || !g.Role.MustFail()) {
			c.Unchanged++
		} else {
			c.Changes = append(c.Changes, Change{g.Scenario, g.Variant, g.Stage, g.Actor(), was.Tally(), g.Tally(), g.Cause})
		}
	}
	return c
}

func (c Comparison) summary() string {
	return fmt.Sprintf("%d changed, %d unchanged, %d only in this run, %d only in the other", len(c.Changes), c.Unchanged, c.OnlyNow, c.OnlyBefore)
}

// Text writes the comparison for a terminal.
func (c Comparison) Text(w io.Writer, width int) error {
	text := ""
	for _, d := range c.Changes {
		text += plain.Line(fmt.Sprintf("%s/%s %s (%s): %s -> %s", d.Scenario, d.Variant, d.Stage, d.By, d.Before, d.Now)) + "\n" +
			plain.Wrap("    ", d.Cause, width)
	}
	_, err := io.WriteString(w, text+c.summary()+"\n")
	return err
}

// Markdown writes the comparison for a GitHub job page.
func (c Comparison) Markdown(w io.Writer) error {
	t := table{Notes: []string{c.summary()}}
	for _, d := range c.Changes {
		t.Header = []string{"case", "stage", "by", "before", "now", "cause"}
		t.Rows = append(t.Rows, []string{d.Scenario + "/" + d.Variant, string(d.Stage), d.By, d.Before, d.Now, plain.Cut(d.Cause, 300)})
	}
	_, err := io.WriteString(w, "## Shoal: changed verdicts\n"+t.markdown())
	return err
}

// NaturalRates sets each race that a run left to chance beside its forced rate in another run.
func NaturalRates(run, forced *results.Run) [][]string {
	var rows [][]string
	known := groups(forced)
	for _, g := range groups(run) {
		key := g.Key()
		key.Unforced = false
		i := slices.IndexFunc(known, func(o group) bool { return o.Key() == key })
		if g.Unforced && i >= 0 && g.Role.MustFail() {
			rows = append(rows, []string{g.Name(), g.Actor(), g.Tally(), known[i].Tally() + " forced, in the recorded run"})
		}
	}
	return rows
}
