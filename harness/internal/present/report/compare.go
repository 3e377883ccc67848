package report

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Comparison is how one run differs from an earlier one.
type Comparison struct {
	FormatVersion int      `json:"formatVersion"`
	Changes       []Change `json:"changes"`
	Unchanged     int      `json:"unchanged"`
	OnlyBefore    int      `json:"onlyBefore"`
	OnlyNow       int      `json:"onlyNow"`
	// Missing and Added name what OnlyBefore and OnlyNow count: a whole scenario, a whole variant, or one case.
	Missing []string `json:"missing"`
	Added   []string `json:"added"`
	// Incomplete says why this run's verdicts may not be the whole story.
	Incomplete []string `json:"incomplete"`
}

// Change is a case whose verdict changed, or whose natural rate stands beside its forced one.
type Change struct {
	Scenario string             `json:"scenario"`
	Variant  string             `json:"variant"`
	Stage    scenario.StageName `json:"stage"`
	By       string             `json:"by"`
	Before   string             `json:"before"`
	Now      string             `json:"now"`
	Cause    string             `json:"cause"`
	// Kubernetes lists the versions that gave the new verdict, if another version did not.
	Kubernetes []string `json:"kubernetes,omitempty"`

	// Result is the one that shows the change.
	Result results.Result `json:"-"`
}

// tested is what a result tests, whatever the attempt, the hold or the version of Kubernetes.
func tested(r results.Result) results.Key {
	k := r.Key()
	k.Unforced = false
	return k
}

// Compare matches cases by what they test.
func Compare(before, now *results.Run) Comparison {
	old, current := GroupBy(before.Cases, tested), GroupBy(now.Cases, tested)
	c := Comparison{FormatVersion: 1, Changes: []Change{}, Incomplete: append([]string{}, gaps(now)...)}
	c.OnlyBefore, c.Missing = unmatched(old, current)
	c.OnlyNow, c.Added = unmatched(current, old)
	if now.Interrupted {
		c.Incomplete = append(c.Incomplete, interrupted)
	}
	earlier := map[results.Key]Group{}
	for _, g := range old {
		earlier[tested(g.Result)] = g
	}
	for _, g := range current {
		was, known := earlier[tested(g.Result)]
		if !known {
			continue
		}
		if was.Verdict == g.Verdict && (was.Unforced == g.Unforced || !g.Role.MustFail()) {
			c.Unchanged++
		} else {
			c.Changes = append(c.Changes,
				Change{g.Scenario, g.Variant, g.Stage, g.Actor(), was.Tally(), g.Tally(), g.Cause, g.onlyOn(), g.Result})
		}
	}
	return c
}

// unmatched counts the cases that the others lack, and names them as briefly as it can.
func unmatched(cases, others []Group) (count int, names []string) {
	fromWidest := func(g Group) []string {
		return []string{g.Scenario, g.Name(), fmt.Sprintf("%s %s (%s)", g.Name(), g.Stage, g.Actor())}
	}
	known := map[string]bool{}
	for _, g := range others {
		for _, name := range fromWidest(g) {
			known[name] = true
		}
	}
	names = []string{}
	named := map[string]bool{}
	for _, g := range cases {
		if unknown := slices.DeleteFunc(fromWidest(g), func(name string) bool { return known[name] }); len(unknown) > 0 {
			count++
			if !named[unknown[0]] {
				named[unknown[0]], names = true, append(names, unknown[0])
			}
		}
	}
	return count, names
}

// onlyOn lists the versions of Kubernetes that gave the group's verdict, unless they all did.
func (g Group) onlyOn() []string {
	var on []string
	versions := GroupBy(g.All, func(r results.Result) string { return r.Kubernetes })
	for _, version := range versions {
		if version.Verdict == g.Verdict {
			on = append(on, version.Kubernetes)
		}
	}
	if len(on) == len(versions) {
		return nil
	}
	return on
}

// Differs reports whether a verdict changed or a result is missing. A new case is no difference.
func (c Comparison) Differs() bool { return len(c.Changes)+len(c.Missing)+len(c.Incomplete) > 0 }

// NowWhere is the new verdict, with the versions of Kubernetes that gave it if not all did.
func (d Change) NowWhere() string {
	if d.Kubernetes == nil {
		return d.Now
	}
	return d.Now + " on Kubernetes " + plain.List(d.Kubernetes)
}

// Notes are what follows the changes, ending with the counts.
func (c Comparison) Notes() []string {
	var notes []string
	if len(c.Added) > 0 {
		notes = append(notes, "only in this run: "+strings.Join(c.Added, ", "))
	}
	if len(c.Missing) > 0 {
		notes = append(notes, "only in the other: "+strings.Join(c.Missing, ", "))
	}
	return append(append(notes, c.Incomplete...),
		fmt.Sprintf("%d changed, %d unchanged, %d only in this run, %d only in the other", len(c.Changes), c.Unchanged,
			c.OnlyNow, c.OnlyBefore))
}

// Text writes the comparison for a terminal.
func (c Comparison) Text(w io.Writer, width int) error {
	var b strings.Builder
	for _, d := range c.Changes {
		b.WriteString(plain.Line(fmt.Sprintf("%s/%s %s (%s): %s -> %s", d.Scenario, d.Variant, d.Stage, d.By, d.Before,
			d.NowWhere())) + "\n")
		b.WriteString(plain.Wrap("    ", d.Cause, width))
	}
	for _, note := range c.Notes() {
		b.WriteString(plain.Wrap("", note, width))
	}
	_, err := io.WriteString(w, b.String())
	return err
}

// Markdown writes the comparison for a GitHub job page.
func (c Comparison) Markdown(w io.Writer) error {
	t := Table{Notes: c.Notes()}
	for _, d := range c.Changes {
		t.Header = []string{"case", "stage", "by", "before", "now", "cause"}
		t.Rows = append(t.Rows,
			labels(d.Scenario+"/"+d.Variant, string(d.Stage), d.By, d.Before, d.NowWhere(), plain.Cut(d.Cause, 300)))
	}
	_, err := io.WriteString(w, "## Shoal: changed verdicts\n"+t.markdown())
	return err
}
