package findings

import (
	"cmp"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/static/explain"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

const toDiagnose = "To find the cause in your cluster, run: shoal diagnose RELEASE -n NAMESPACE --kubeconfig FILE\n"

// Explanation words the answer of `shoal explain` for a terminal of that width. Only the likeliest pitfall is told in
// full.
func Explanation(a explain.Answer, width int) string {
	if len(a.Pitfalls) == 0 {
		return "Shoal knows no pitfall with this text.\n" + toDiagnose
	}
	other := func(p explain.Pitfall) string { return heading(p) + ", as in " + p.Scenario + "/" + p.Variant }
	if a.Vague {
		return section("This text does not settle the cause. Pitfalls that can give it include", a.Pitfalls, other, width) +
			toDiagnose + "`shoal explain NAME` tells more of each pitfall.\n"
	}
	var b strings.Builder
	field := func(name, text string) {
		if text != "" {
			b.WriteString(plain.Wrap("  "+name+strings.Repeat(" ", 10-len(name)), plain.Line(text), width))
		}
	}
	p := a.Pitfalls[0]
	b.WriteString(plain.Wrap("", heading(p), width))
	field("matched:", p.Matched)
	if p.Rule != "" {
		field("example:", p.Title+".")
	}
	field("cause:", p.Cause)
	field("rescue:", strings.TrimSpace(p.Rescue.Summary+" "+p.Rescue.Cost))
	for _, way := range p.Rescue.Ways {
		field("", "In the example, under "+way.Under+":")
		for command := range strings.Lines(way.Commands) {
			b.WriteString("              " + plain.Line(strings.TrimSpace(command)) + "\n")
		}
	}
	field("remedy:", p.Remedy)
	for _, fix := range p.Fixes {
		field("fix:", strings.TrimSpace(fix.Summary+". "+fix.Tradeoff))
	}
	field("see:", "shoal demo "+p.Scenario+"/"+p.Variant+" --replay")

	const alsoMeans = "\nThe same text can also mean (shoal explain NAME tells more)"
	if rest := section(alsoMeans, a.Pitfalls[1:], other, width); rest != "" {
		b.WriteString(rest + "`shoal check` on the chart tells which of the rules applies.\n")
	}
	return b.String()
}

func heading(p explain.Pitfall) string {
	return cmp.Or(string(p.Rule), p.Scenario) + ": " + cmp.Or(p.Summary, p.Title)
}
