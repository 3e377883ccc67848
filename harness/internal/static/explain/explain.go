// Package explain names the pitfall behind a rule or an error message, with its cause and its fixes. It needs neither a
// chart nor a network.
package explain

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Answer is the JSON of `shoal explain`.
type Answer struct {
	FormatVersion int `json:"formatVersion"`
	// Pitfalls has the likeliest first. It is empty if the text is none that Shoal knows.
	Pitfalls []Pitfall `json:"pitfalls"`
	// Vague says that the text fits many causes, of which the pitfalls are only some.
	Vague bool `json:"vague"`
}

// Pitfall is one explanation.
type Pitfall struct {
	Scenario string `json:"scenario"`
	Title    string `json:"title"`
	Cause    string `json:"cause"`
	Fixes    []Fix  `json:"fixes"` // the recommended one first
	// Rule is the one that finds it in a chart. Where none can, the three are empty.
	Rule    finding.Rule `json:"rule,omitempty"`
	Summary string       `json:"summary,omitempty"`
	Remedy  string       `json:"remedy,omitempty"`
	// Matched is the part of the message that points to it.
	Matched string `json:"matched,omitempty"`
}

// Fix is one that the scenario proves.
type Fix struct {
	Name     string `json:"name"`
	Summary  string `json:"summary"`
	Tradeoff string `json:"tradeoff,omitempty"`
}

var oneName = regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)

// Of takes the name of a rule or of a scenario, or else the text of an error.
func Of(text string) (Answer, error) {
	text = strings.Join(strings.Fields(text), " ") // a terminal may have wrapped it
	names := append(plain.Words(finding.Rules), scenario.BuiltInNames()...)
	switch {
	case slices.Contains(finding.Rules, finding.Rule(text)):
		return answer([]match{{suspect: of(finding.Rule(text))}})
	case slices.Contains(names, text):
		return answer([]match{{suspect: suspect{scenario: text}}})
	}

	found := matches(signs, text)
	if unreachable.find(text) != "" {
		return answer(found)
	}
	vague := len(found) == 0
	for i := 0; len(found) == 0 && i < len(faintSigns); i++ {
		found = matches(faintSigns[i:i+1], text)
	}
	if len(found) > 0 || !oneName.MatchString(text) {
		a, err := answer(found)
		a.Vague = vague && len(found) > 1
		return a, err
	}
	if nearest := plain.Nearest(text, names); nearest != "" {
		return Answer{}, exit.Inputf("there is no rule or scenario %s; did you mean %s?", text, nearest)
	}
	return Answer{}, exit.Inputf("there is no rule or scenario %s; the rules are %s", text, plain.List(finding.Rules))
}

type match struct {
	suspect
	text string
}

func matches(among []sign, text string) (found []match) {
	for _, s := range among {
		matched := s.find(text)
		for _, suspected := range s.suspects {
			if matched != "" && !slices.ContainsFunc(found, func(m match) bool { return m.suspect == suspected }) {
				found = append(found, match{suspected, plain.Cut(matched, 200)})
			}
		}
	}
	return found
}

func answer(found []match) (Answer, error) {
	a := Answer{FormatVersion: 1, Pitfalls: []Pitfall{}}
	for _, m := range found {
		p := Pitfall{Rule: m.rule, Scenario: m.scenario, Matched: m.text, Fixes: []Fix{}}
		if i := slices.Index(finding.Rules, m.rule); i >= 0 {
			p.Summary, p.Remedy, p.Scenario = rule.All[i].Summary, rule.All[i].Remedy, cmp.Or(p.Scenario, rule.All[i].Scenario)
		}
		s, err := scenario.BuiltIn(p.Scenario)
		if err != nil {
			return a, err
		}
		p.Title, p.Cause = s.Title, s.Cause
		for i, v := range s.Variants {
			if fix := (Fix{v.Name, v.Summary, v.Tradeoff}); &s.Variants[i] == s.Recommended() {
				p.Fixes = slices.Insert(p.Fixes, 0, fix)
			} else if v.Role == scenario.Fix {
				p.Fixes = append(p.Fixes, fix)
			}
		}
		a.Pitfalls = append(a.Pitfalls, p)
	}
	return a, nil
}
