// Package explain names the pitfall behind a rule or an error message, with its cause and its fixes. It needs neither a
// chart nor a network.
package explain

import (
	"regexp"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/lesson"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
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
	// Variant shows it on a cluster, and Rescue is what has got that back to health.
	Variant string        `json:"variant"`
	Rescue  lesson.Rescue `json:"rescue"`
	Title   string        `json:"title"`
	Cause   string        `json:"cause"`
	Fixes   []Fix         `json:"fixes"` // the recommended one first
	// Rule is the one that finds it in a chart, with its Summary and its Remedy. They are empty where no rule can.
	Rule    finding.Rule `json:"rule,omitempty"`
	Summary string       `json:"summary,omitempty"`
	Remedy  string       `json:"remedy,omitempty"`
	// Matched is the part of the message that points to it.
	Matched string `json:"matched,omitempty"`
}

// Fix is a way out of the pitfall that its scenario proves.
type Fix struct {
	Name     string `json:"name"`
	Summary  string `json:"summary"`
	Tradeoff string `json:"tradeoff,omitempty"`
}

// nameShape matches what could be the name of a rule or of a scenario.
var nameShape = regexp.MustCompile(`^[a-z]+(-[a-z]+)*$`)

// Of takes the name of a rule or of a scenario, or else the text of an error.
func Of(text string) (Answer, error) {
	text = strings.Join(strings.Fields(text), " ") // a terminal may have wrapped it
	if named := rule.Named(finding.Rule(text)); named != nil {
		return answer(byName(named.Scenario, named))
	}
	if slices.Contains(scenario.BuiltInNames(), text) {
		var noRule *rule.Rule
		return answer(byName(text, noRule))
	}
	clearOnes, faintOnes := matches(text)
	if len(clearOnes) > 0 {
		likeliest := likeliestFirst(clearOnes)
		candidates, err := answer(likeliest...)
		candidates.Vague = !likeliest[0].Settles
		return candidates, err
	}
	isNetworkError := find(networkErrorPattern, text) != nil
	if isNetworkError {
		return answer() // with no pitfalls, since no chart is at fault
	}
	faint := ofEarliestSign(faintOnes)
	if len(faint) == 0 && nameShape.MatchString(text) {
		return Answer{}, unknownName(text)
	}
	guesses, err := answer(faint...)
	guesses.Vague = len(faint) > 0
	return guesses, err
}

// byName is the match for a scenario that the user has asked for. The rule is nil unless it was named.
func byName(name string, r *rule.Rule) match {
	var m match
	m.Scenario = name
	m.rule = r
	return m
}

func unknownName(name string) error {
	known := append(plain.Words(rule.Names()), scenario.BuiltInNames()...)
	if nearest := plain.Nearest(name, known); nearest != "" {
		return exit.Inputf("there is no rule or scenario %s; did you mean %s?", name, nearest)
	}
	return exit.Inputf("there is no rule or scenario %s; the rules are %s", name, plain.List(rule.Names()))
}

// longestMatch is the most of the user's message that a pitfall quotes.
const longestMatch = 200

// answer describes the pitfall of each match, in the order given.
func answer(found ...match) (Answer, error) {
	a := Answer{FormatVersion: 1, Pitfalls: []Pitfall{}}
	for _, m := range found {
		s, err := scenario.BuiltIn(m.Scenario)
		if err != nil {
			return a, err
		}
		matched := secret.Hide(m.excerpt)  // known secrets, and credentials in addresses
		matched = secret.HideLine(matched) // values that only their key shows to be secret
		nearest := nearestPitfall(lesson.Of(s), m)
		p := Pitfall{
			Scenario: m.Scenario,
			Variant:  nearest.Variant,
			Rescue:   nearest.Rescue,
			Title:    nearest.Title,
			Cause:    nearest.Cause,
			Fixes:    fixesOf(s, nearest),
			Matched:  plain.Cut(matched, longestMatch),
		}
		if m.rule != nil {
			p.Rule = m.rule.Name
			p.Summary = m.rule.Summary
			p.Remedy = m.rule.Remedy
		}
		a.Pitfalls = append(a.Pitfalls, p)
	}
	return a, nil
}

// fixesOf gives the pitfall's own remedy, or else the scenario's fixes with the recommended one first.
func fixesOf(s *scenario.Scenario, p lesson.Pitfall) []Fix {
	if p.Remedy != "" {
		return []Fix{{Name: p.Variant, Summary: strings.TrimSuffix(p.Remedy, "."), Tradeoff: p.Tradeoff}}
	}
	fixes := []Fix{} // not nil, which JSON would print as null
	recommended := s.Recommended()
	for i := range s.Variants {
		variant := &s.Variants[i]
		fix := Fix{Name: variant.Name, Summary: variant.Summary, Tradeoff: variant.Tradeoff}
		if variant == recommended {
			fixes = slices.Insert(fixes, 0, fix)
		} else if variant.Role == scenario.Fix {
			fixes = append(fixes, fix)
		}
	}
	return fixes
}
