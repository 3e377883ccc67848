// Package lesson is what a scenario has to say to a learner, as plain data. A run saves it beside its results, so that
// a report can teach without the scenario's files.
package lesson

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Lesson is one scenario, explained.
type Lesson struct {
	Name     string    `json:"name"`
	Title    string    `json:"title,omitempty"`
	Story    string    `json:"story,omitempty"`
	Cause    string    `json:"cause,omitempty"`
	Variants []Variant `json:"variants"`
	// Pitfalls begin with the one that the fields above tell of. The results of earlier releases have none.
	Pitfalls []Pitfall `json:"pitfalls,omitempty"`
	// Notes is Markdown that tells more of the first pitfall.
	Notes string `json:"notes,omitempty"`
}

// Variant is one way of installing the application, explained.
type Variant struct {
	Name        string        `json:"name"`
	Role        scenario.Role `json:"role"`
	Recommended bool          `json:"recommended,omitempty"`
	Summary     string        `json:"summary,omitempty"`
	Tradeoff    string        `json:"tradeoff,omitempty"`
	Differs     string        `json:"differs,omitempty"`
	// For is the pitfall that an attempt is meant to cure, or "" for the first.
	For string `json:"for,omitempty"`
	// Hold says which request is delayed, until when, and why that is fair. It is "" if none is.
	Hold  string `json:"hold,omitempty"`
	Costs []Cost `json:"costs,omitempty"`
	// Changes lead from the naive chart to a fix's. Commands are what the fix does that the naive variant does not.
	Changes  []Change `json:"changes,omitempty"`
	Commands []string `json:"commands,omitempty"`
}

// Cost is where a fix does less, as one of its stages asserts.
type Cost struct {
	Stage scenario.StageName `json:"stage"`
	Text  string             `json:"text"`
}

// Change is the difference between two charts.
type Change struct {
	Heading string `json:"heading"`
	Diff    string `json:"diff"`
}

// Of explains a scenario.
func Of(s *scenario.Scenario) Lesson {
	l := Lesson{Name: s.Name, Title: s.Title, Story: s.Story, Cause: s.Cause, Notes: notesOf(s)}
	naive := s.First(scenario.Naive)
	for i := range s.Variants {
		v := &s.Variants[i]
		explained := Variant{
			Name:        v.Name,
			Role:        v.Role,
			Recommended: v == s.Recommended(),
			Summary:     v.Summary,
			Tradeoff:    v.Tradeoff,
			For:         v.For,
			Hold:        explainHold(scenario.Selected{Scenario: s, Variant: v}.Hold()),
			Costs:       costs(v),
		}
		if v.Differs != nil {
			explained.Differs = v.Differs.Note
		}
		if v.Role == scenario.Fix && naive != nil {
			explained.Changes, explained.Commands = changes(s, naive, v), commands(naive, v)
		}
		l.Variants = append(l.Variants, explained)
	}
	for _, v := range s.Pitfalls() {
		l.Pitfalls = append(l.Pitfalls, pitfallOf(s, v))
	}
	return l
}

// Variant returns the one of that name. One that the lesson lacks has only its name.
func (l Lesson) Variant(name string) Variant {
	for _, v := range l.Variants {
		if v.Name == name {
			return v
		}
	}
	return Variant{Name: name}
}

// QuotesCharts reports whether the lesson may hold text of the scenario's charts or values.
func (l Lesson) QuotesCharts() bool {
	isFix := func(v Variant) bool { return v.Role == scenario.Fix }
	quotes := func(p Pitfall) bool { return len(p.Changes)+len(p.Rescue.Ways) > 0 }
	return slices.ContainsFunc(l.Variants, isFix) || slices.ContainsFunc(l.Pitfalls, quotes)
}

// Hide returns a copy in which hide has gone over all that comes from the scenario's charts and values.
func (l Lesson) Hide(hide func(string) string) Lesson {
	hideChanges := func(changes []Change) []Change {
		return mapped(changes, func(c Change) Change { return Change{Heading: c.Heading, Diff: hide(c.Diff)} })
	}
	l.Variants = mapped(l.Variants, func(v Variant) Variant {
		v.Changes = hideChanges(v.Changes)
		v.Commands = mapped(v.Commands, hide)
		return v
	})
	l.Pitfalls = mapped(l.Pitfalls, func(p Pitfall) Pitfall {
		p.Changes = hideChanges(p.Changes)
		p.Errors = mapped(p.Errors, hide)
		p.Rescue.Ways = mapped(p.Rescue.Ways, func(w Way) Way { return Way{Under: w.Under, Commands: hide(w.Commands)} })
		return p
	})
	return l
}

func mapped[T any](items []T, change func(T) T) []T {
	items = slices.Clone(items)
	for i := range items {
		items[i] = change(items[i])
	}
	return items
}

func costs(v *scenario.Variant) []Cost {
	var all []Cost
	for _, stage := range scenario.StageNames {
		if text := v.Stages[stage].Cost; text != "" {
			all = append(all, Cost{stage, text})
		}
	}
	return all
}

func explainHold(hold *scenario.Hold) string {
	if hold == nil {
		return ""
	}
	until := "for " + hold.Limit.Or(time.Minute).String()
	if len(hold.Until) > 0 {
		var facts []string
		for _, p := range hold.Until {
			facts = append(facts, p.String())
		}
		until = "until it sees " + strings.Join(facts, " or ")
	}
	text := fmt.Sprintf("This is a race, which a quick cluster usually wins. To lose it every time, Shoal holds the "+
		"request for %s %s. The hold only delays: a busy API server or a slow webhook does the same.", hold.Object, until)
	if hold.PodsMeanwhile != nil {
		text += fmt.Sprintf(" Meanwhile it admits only %s, so that the later ones show the contrast.",
			plain.Count(*hold.PodsMeanwhile, "pod"))
	}
	return text
}
