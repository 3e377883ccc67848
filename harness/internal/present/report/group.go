// Package report renders results. Each report is a pure function of a run.
package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

// group is the attempts of one case. Its embedded result is the one to show: the worst, and of those the first.
type group struct {
	results.Result
	attempts []results.Result
}

func badness(r results.Result) int {
	switch {
	case r.ExitCode() == exit.Regression:
		return 4
	case r.ExitCode() != exit.OK:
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
func (g group) Wrong() bool { return g.ExitCode() != exit.OK }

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

// summary counts the verdicts, and says what is missing.
func summary(run *results.Run) string {
	var parts []string
	for _, g := range groupBy(run.Cases, func(r results.Result) verdict.Verdict { return r.Verdict }) {
		parts = append(parts, fmt.Sprintf("%d %s", len(g.attempts), g.Verdict))
	}
	text := cmp.Or(strings.Join(parts, ", "), "no case ran")
	if run.Interrupted {
		text += " before the run was interrupted"
	}
	return strings.Join(append([]string{text}, gaps(run)...), "; ")
}

// setting says where the run was made.
func setting(e results.Environment) string {
	parts := []string{"Helm " + e.Helm3 + " and " + e.Helm4, e.Images + " images", e.Started.Format("2006-01-02 15:04 MST")}
	if e.Kubernetes != "" {
		parts = slices.Insert(parts, 0, "Kubernetes "+e.Kubernetes)
	}
	return strings.Join(parts, ", ")
}
