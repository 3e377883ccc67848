package check

import (
	"fmt"
	"io"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/rule"
)

// Text writes the report for a terminal of that width. A remedy is given once for findings that share it.
func (r *Report) Text(w io.Writer, width int) error {
	var b strings.Builder
	field := func(name, text string) {
		if text != "" {
			b.WriteString(plain.Wrap(fmt.Sprintf("  %-9s ", name), plain.Line(text), width))
		}
	}
	counts := map[rule.Severity]int{}
	for i, f := range r.Findings {
		counts[f.Severity]++
		b.WriteString(plain.Line(fmt.Sprintf("%s:%d: %s: %s [%s]", f.File, f.Line, f.Severity, f.Object, f.Rule)) + "\n")
		b.WriteString(plain.Wrap("  ", plain.Line(f.Message), width))
		if f.Proof != "" {
			field("proof:", string(f.Proof)+": "+f.Evidence)
			field("timeline:", f.Timeline)
		}
		if i == len(r.Findings)-1 || r.Findings[i+1].Remedy != f.Remedy {
			field("remedy:", f.Remedy)
			field("see:", "shoal demo "+f.Scenario+" --replay")
		}
		b.WriteString("\n")
	}
	var observed, suppressed []string
	for _, o := range r.Observations {
		observed = append(observed, strings.TrimSuffix(strings.Join(strings.Fields(o.Stage+": "+o.What+" "+o.Object), " ")+": "+o.Detail, ": "))
	}
	for _, f := range r.Suppressed {
		suppressed = append(suppressed, fmt.Sprintf("%s [%s]: %s", f.Object, f.Rule, f.Reason))
	}
	for _, section := range []struct {
		title string
		items []string
	}{{"Seen in the chart's life", observed}, {"Suppressed", suppressed}, {"Not checked", r.Unchecked}} {
		if len(section.items) > 0 {
			b.WriteString(section.title + ":\n")
			for _, item := range section.items {
				b.WriteString(plain.Wrap("  - ", plain.Line(item), width))
			}
			b.WriteString("\n")
		}
	}
	fmt.Fprintf(&b, "%d error(s), %d warning(s), %d note(s)%s\n", counts[rule.Error], counts[rule.Warning], counts[rule.Note], r.proofs())
	_, err := io.WriteString(w, b.String())
	return err
}

func (r *Report) proofs() string {
	counts := map[Proof]int{}
	for _, f := range r.Findings {
		counts[f.Proof]++
	}
	if counts[""] == len(r.Findings) {
		return ""
	}
	return fmt.Sprintf("; %d confirmed, %d refuted, %d inconclusive", counts[Confirmed], counts[Refuted], counts[Inconclusive])
}

// fullText is all that is said of a finding, for formats that have one field for it.
func (f Finding) fullText() string {
	text := f.Message
	if f.Proof != "" {
		text += fmt.Sprintf(" On a cluster: %s: %s.", f.Proof, f.Evidence)
	}
	return plain.Line(text + " Remedy: " + f.Remedy + " See: shoal demo " + f.Scenario + " --replay")
}

// GitHub writes workflow commands, which GitHub Actions shows as annotations.
func (r *Report) GitHub(w io.Writer) error {
	data := strings.NewReplacer("%", "%25")
	property := strings.NewReplacer("%", "%25", ":", "%3A", ",", "%2C")
	var b strings.Builder
	for _, f := range r.Findings {
		fmt.Fprintf(&b, "::%s file=%s,line=%d,title=%s::%s\n", strings.Replace(string(f.Severity), "note", "notice", 1),
			property.Replace(plain.Line(f.File)), f.Line, property.Replace(plain.Line(f.Rule+" in "+f.Object)), data.Replace(f.fullText()))
	}
	for _, what := range r.Unchecked {
		b.WriteString("Not checked: " + plain.Line(what) + "\n")
	}
	_, err := io.WriteString(w, b.String())
	return err
}
