// Package finding is what `shoal check` and `shoal prove` report, as plain data.
package finding

import "slices"

// Report is the JSON of both commands.
type Report struct {
	FormatVersion int `json:"formatVersion"`
	// Objects is how many objects were read, in all the charts.
	Objects    int       `json:"objects"`
	Unchecked  []string  `json:"unchecked"`
	Findings   []Finding `json:"findings"`
	Suppressed []Finding `json:"suppressed"`
	// Unreadable lists the charts that could not be checked at all.
	Unreadable []Unreadable `json:"unreadable,omitempty"`
	// Observations are what `shoal prove` saw while it took the chart through its life.
	Observations []Observation `json:"observations,omitempty"`
}

// NewReport has empty lists, so that JSON shows them as such.
func NewReport() *Report {
	return &Report{FormatVersion: 1, Unchecked: []string{}, Findings: []Finding{}, Suppressed: []Finding{}}
}

// Fails reports whether any finding reaches the threshold. After a proof, only a confirmed one counts.
func (r *Report) Fails(threshold Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool {
		return f.Severity.Rank() >= threshold.Rank() && (f.Proof == "" || f.Proof == Confirmed)
	})
}

// Finding is one pitfall in one chart.
type Finding struct {
	Rule     Rule     `json:"rule"`
	Severity Severity `json:"severity"`
	Object   string   `json:"object"`
	Template string   `json:"template"`
	Message  string   `json:"message"`
	Remedy   string   `json:"remedy"`
	Scenario string   `json:"scenario"`

	Chart   string   `json:"chart"` // its name
	Related []string `json:"related,omitempty"`
	Helm    []int    `json:"helm"`
	File    string   `json:"file"`
	Line    int      `json:"line"`
	Reason  string   `json:"reason,omitempty"` // why it is suppressed

	Proof    Proof  `json:"proof,omitempty"`
	Evidence string `json:"evidence,omitempty"` // or the reason for an inconclusive proof
	Timeline string `json:"timeline,omitempty"`

	// Hit is the finding's place among the hits of its chart's analysis.
	Hit int `json:"-"`
}

// Proof is what a cluster made of a finding.
type Proof string

// The proofs.
const (
	Confirmed    Proof = "confirmed"
	Refuted      Proof = "refuted"
	Inconclusive Proof = "inconclusive"
)

// Unreadable is a chart, as the user named it, with the reason that it could not be read.
type Unreadable struct {
	Chart string `json:"chart"`
	Error string `json:"error"`
}

// Observation is something that only a cluster shows.
type Observation struct {
	Chart  string `json:"chart"`
	Stage  string `json:"stage"`
	What   string `json:"what"` // deleted, recreated, rotated, left-behind or incomplete
	Object string `json:"object,omitempty"`
	Detail string `json:"detail,omitempty"`
}
