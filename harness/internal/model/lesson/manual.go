package lesson

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// A built-in scenario's README has two parts. Manual writes the first from scenario.yaml, and the second is written by
// hand. The pages take their text from the same two.

// EndOfGenerated is the line between the parts.
const EndOfGenerated = "<!-- `make generate` writes all above this line from scenario.yaml. -->\n"

// byHand heads the section that the pages leave out, since no test runs its commands.
const byHand = "By hand\n"

// notesOf gives the sections that are written by hand, or "" for a user's scenario.
func notesOf(s *scenario.Scenario) string {
	if !s.BuiltIn {
		return ""
	}
	readme, _ := scenario.Manual(s.Name) // a test demands one of each
	_, written, _ := strings.Cut(string(readme), EndOfGenerated)
	sections := slices.DeleteFunc(strings.Split(written, "\n## "), func(section string) bool {
		return strings.HasPrefix(section, byHand)
	})
	return strings.TrimSpace(strings.Join(sections, "\n## "))
}

// Manual gives the first part of the README.
func (l Lesson) Manual() string {
	var m manual
	m.line("# %s: %s", l.Name, l.Title)
	for i, p := range l.Pitfalls {
		level := "##"
		if i > 0 {
			m.line("## %s: %s", p.Variant, p.Title)
			level = "###"
		}
		m.line("%s Symptom", level)
		m.paragraph("", p.Story)
		m.block("text", plain.Wrap("", strings.Join(p.Errors, "\n"), manualWidth))
		m.paragraph("", l.Variant(p.Variant).Differs)
		m.line("%s Cause", level)
		m.paragraph("", p.Cause)
		m.line("%s If you are stuck now", level)
		m.rescue(p.Rescue)
		m.line("%s Fixes", level)
		m.paragraph("", p.Remedy)
		m.paragraph("**Cost:** ", p.Tradeoff)
		if i == 0 {
			m.fixes(l.Variants)
		}
	}
	return m.String() + EndOfGenerated
}

const manualWidth = 120

// manual is Markdown that is being written. Empty text is left out.
type manual struct{ strings.Builder }

func (m *manual) line(format string, words ...any) { fmt.Fprintf(m, format+"\n\n", words...) }

func (m *manual) paragraph(label, text string) {
	if text != "" {
		m.WriteString(plain.Wrap("", label+text, manualWidth) + "\n")
	}
}

func (m *manual) block(language, text string) {
	if text = strings.TrimSpace(text); text != "" {
		m.line("```%s\n%s\n```", language, text)
	}
}

func (m *manual) rescue(r Rescue) {
	m.paragraph("", r.Summary)
	m.paragraph("**Cost:** ", r.Cost)
	for _, way := range r.Ways {
		m.line("Under %s:", way.Under)
		m.block("sh", way.Commands)
	}
}

func (m *manual) fixes(variants []Variant) {
	for _, v := range variants {
		if v.Role != scenario.Fix {
			continue
		}
		name := "**`" + v.Name + "`**"
		if v.Recommended {
			name += " (recommended)"
		}
		m.paragraph(name+": ", v.Summary+". "+v.Tradeoff)
		for _, cost := range v.Costs {
			m.WriteString(plain.Wrap("- ", fmt.Sprintf("`%s`: %s", cost.Stage, cost.Text), manualWidth))
		}
		if len(v.Costs) > 0 {
			m.WriteString("\n")
		}
	}
}

// BuiltIn gives the lesson of each built-in scenario.
func BuiltIn() ([]Lesson, error) {
	var lessons []Lesson
	for _, name := range scenario.BuiltInNames() {
		s, err := scenario.BuiltIn(name)
		if err != nil {
			return nil, err
		}
		lessons = append(lessons, Of(s))
	}
	return lessons, nil
}
