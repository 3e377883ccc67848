package finding

import "slices"

// Exploration is the JSON of `shoal explore`.
type Exploration struct {
	FormatVersion int `json:"formatVersion"`
	Tried         int `json:"tried"`
	Untried       int `json:"untried"`
	// Pruned counts the disturbances that were left out since they could show nothing.
	Pruned   int         `json:"pruned"`
	Findings []Discovery `json:"findings"`
	// Left lists each disturbance that Untried counts.
	Left []Aside `json:"left"`
	// Unrepeated lists what a disturbance showed once, and not when it was repeated.
	Unrepeated []Aside `json:"unrepeated"`
	// Varies says what differed between the undisturbed runs, or went wrong even in them.
	Varies []string `json:"varies"`
}

// NewExploration has empty lists, so that JSON shows them as such.
func NewExploration() *Exploration {
	return &Exploration{
		FormatVersion: 1, Findings: []Discovery{}, Left: []Aside{}, Unrepeated: []Aside{}, Varies: []string{},
	}
}

// Fails reports whether any finding reaches the threshold.
func (e *Exploration) Fails(threshold Severity) bool {
	return slices.ContainsFunc(e.Findings, func(d Discovery) bool { return d.Severity.Rank() >= threshold.Rank() })
}

// Outcome says whether a release gets over a disturbance.
type Outcome string

// The outcomes.
const (
	Permanent Outcome = "permanent" // it never reaches the state of an undisturbed run
	Heals     Outcome = "heals"     // it does, after restarts or warnings
)

// Discovery is what one disturbance did, twice.
type Discovery struct {
	Disturbance string   `json:"disturbance"`
	Object      string   `json:"object"` // whose request was disturbed
	Outcome     Outcome  `json:"outcome"`
	Severity    Severity `json:"severity"`
	Message     string   `json:"message"`
	Timeline    string   `json:"timeline"`

	// Done says the disturbance in words, and Effect what came of it. Message is both.
	Done   string `json:"-"`
	Effect string `json:"effect"`
	// Variant is its name in the report, and in a saved scenario.
	Variant string `json:"variant"`
}

// Aside is a disturbance that gave no answer, with the reason.
type Aside struct {
	Disturbance string `json:"disturbance"`
	Object      string `json:"object"`
	Why         string `json:"why"`
	Done        string `json:"-"`
}
