package findings

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Exploration writes the report of `shoal explore` for a terminal of that width. Disturbances that have the same effect
// are told together.
func Exploration(w io.Writer, e *finding.Exploration, width int) error {
	var b strings.Builder
	outcomes := map[finding.Outcome]int{}
	for i, d := range e.Findings {
		outcomes[d.Outcome]++
		isAlike := func(other finding.Discovery) bool { return other.Effect == d.Effect && other.Severity == d.Severity }
		if slices.ContainsFunc(e.Findings[:i], isAlike) {
			continue
		}
		b.WriteString(plain.Wrap(fmt.Sprintf("%s: %s: ", d.Severity, d.Outcome), plain.Line(d.Effect), width))
		for _, other := range e.Findings[i:] {
			if isAlike(other) {
				b.WriteString(plain.Wrap("  if you    ", plain.Line(other.Done), width))
			}
		}
		b.WriteString("  timeline: " + plain.Line(d.Timeline) + "\n\n")
	}

	aside := func(a finding.Aside) string { return a.Done + ": " + a.Why }
	b.WriteString(section("Seen once, and not when repeated", e.Unrepeated, aside, width))
	b.WriteString(section("Seen in the undisturbed runs", e.Varies, asItIs, width))
	b.WriteString(section("Not tried", e.Left, aside, width))
	fmt.Fprintf(&b, "%d permanent and %d that heal, in %s; %d not tried, and %d left out that could show nothing\n",
		outcomes[finding.Permanent], outcomes[finding.Heals], plain.Count(e.Tried, "disturbance"), e.Untried, e.Pruned)
	_, err := io.WriteString(w, b.String())
	return err
}
