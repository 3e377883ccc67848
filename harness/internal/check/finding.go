package check

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/plan"
	"github.com/helm-shoal/shoal/harness/internal/rule"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
)

// Report is the JSON of `shoal check` and `shoal prove`.
type Report struct {
	FormatVersion int       `json:"formatVersion"`
	Unchecked     []string  `json:"unchecked"`
	Findings      []Finding `json:"findings"`
	Suppressed    []Finding `json:"suppressed"`
	// Observations are what `shoal prove` saw while it took the chart through its life.
	Observations []Observation `json:"observations,omitempty"`
}

// NewReport has empty lists, so that JSON shows them as such.
func NewReport() *Report {
	return &Report{FormatVersion: 1, Unchecked: []string{}, Findings: []Finding{}, Suppressed: []Finding{}}
}

// Proof is what a cluster made of a finding.
type Proof string

// The proofs.
const (
	Confirmed    Proof = "confirmed"
	Refuted      Proof = "refuted"
	Inconclusive Proof = "inconclusive"
)

// Finding is one pitfall in one chart.
type Finding struct {
	Rule     string        `json:"rule"`
	Severity rule.Severity `json:"severity"`
	Object   string        `json:"object"`
	Template string        `json:"template"`
	Message  string        `json:"message"`
	Remedy   string        `json:"remedy"`
	Scenario string        `json:"scenario"`

	Chart   string   `json:"chart"` // its name
	Related []string `json:"related,omitempty"`
	Helm    []int    `json:"helm"`
	File    string   `json:"file"`
	Line    int      `json:"line"`
	Reason  string   `json:"reason,omitempty"` // why it is suppressed

	Proof    Proof  `json:"proof,omitempty"`
	Evidence string `json:"evidence,omitempty"` // or the reason for an inconclusive proof
	Timeline string `json:"timeline,omitempty"`

	Hit Hit `json:"-"`
}

// Observation is something that only a cluster shows.
type Observation struct {
	Chart  string `json:"chart"`
	Stage  string `json:"stage"`
	What   string `json:"what"` // deleted, recreated, rotated, left-behind or incomplete
	Object string `json:"object,omitempty"`
	Detail string `json:"detail,omitempty"`
}

// Findings words the hits. location is the chart as the user named it.
func (a *Analysis) Findings(location string) []Finding {
	findings := make([]Finding, len(a.Hits))
	files := map[string]string{}
	for i, hit := range a.Hits {
		f := Finding{
			Rule: hit.Rule.Name, Severity: hit.Severity, Object: hit.Object.String(), Template: hit.Object.Template, Message: hit.Message,
			Remedy: hit.Remedy, Scenario: hit.Rule.Scenario, Chart: cmp.Or(a.Name, "-"), Helm: hit.Majors, Hit: hit,
		}
		if len(hit.Majors) < len(a.Inputs) {
			f.Message += fmt.Sprintf(" (Helm %d only.)", hit.Majors[0])
		}
		for _, other := range hit.Others[:min(len(hit.Others), maxRelated)] {
			f.Related = append(f.Related, other.String())
		}
		f.File, f.Line = position(files, location, hit.Object)
		findings[i] = f
	}
	return findings
}

const maxRelated = 20

// position finds the template on disk, and in it the line that most likely begins the object. A template that is
// not there, being in an archive or in the previous chart, is placed at Chart.yaml.
func position(files map[string]string, location string, o *plan.Object) (file string, line int) {
	template, kind, name := o.Template, o.Kind, o.Name
	if info, err := os.Stat(location); err != nil || !info.IsDir() {
		if location == "-" && template != "" {
			return template, 1
		}
		return filepath.ToSlash(location), max(1, o.Line)
	}
	_, inside, _ := strings.Cut(template, "/")
	file = filepath.ToSlash(filepath.Join(location, inside))
	text, read := files[file]
	if !read {
		data, _ := os.ReadFile(file)
		text, files[file] = string(data), string(data)
	}
	if text == "" {
		return filepath.ToSlash(filepath.Join(location, "Chart.yaml")), 1
	}
	// Of several objects of the kind, the one that spells out the name is meant, and else the first.
	end := strings.Index(text, "\n  name: "+name+"\n")
	starts := kindLine.FindAllStringSubmatchIndex(text[:max(0, end)], -1)
	slices.Reverse(starts)
	if end < 0 {
		starts = kindLine.FindAllStringSubmatchIndex(text, 64)
	}
	for _, m := range starts {
		if text[m[2]:m[3]] == kind {
			return file, 1 + strings.Count(text[:m[0]], "\n")
		}
	}
	return file, 1
}

var kindLine = regexp.MustCompile(`(?m)^kind: *["']?(\w+)`)

// Fails reports whether any finding reaches the threshold. After a proof, only a confirmed one counts.
func (r *Report) Fails(threshold rule.Severity) bool {
	return slices.ContainsFunc(r.Findings, func(f Finding) bool {
		return f.Severity.Rank() >= threshold.Rank() && (f.Proof == "" || f.Proof == Confirmed)
	})
}

func matches(pattern, s string) bool { return pattern == "" || timeline.Glob(pattern, s) }
