package prove

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/check"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/plan"
	"github.com/helm-shoal/shoal/harness/internal/results"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
	"github.com/helm-shoal/shoal/harness/internal/verdict"
)

// Conclude gives each finding its proof, and returns what the chart's life showed. dir is where the run was saved.
func (g *Generator) Conclude(run *results.Run, dir string) ([]check.Observation, error) {
	for _, t := range g.trials {
		t.finding.Proof, t.finding.Evidence = check.Inconclusive, "it was not run"
	}
	var observations []check.Observation
	for _, result := range run.Cases {
		entries, err := run.Entries(result)
		if err != nil {
			return nil, err
		}
		if i := slices.IndexFunc(g.trials, func(t trial) bool { return t.variant == result.Variant }); i >= 0 {
			f := g.trials[i].finding
			f.Proof, f.Evidence = g.judge(g.trials[i].recipe, result, entries)
			f.Timeline = filepath.Join(dir, result.Timeline)
		} else {
			observations = g.observe(result, entries)
		}
	}
	return observations, nil
}

var unknownKind = regexp.MustCompile(`no matches for kind "(\w+)"`)

func (g *Generator) judge(r recipe, result results.Result, entries []timeline.Entry) (check.Proof, string) {
	failure := pattern{Helm: timeline.Failed}.Index(entries)
	if failure >= 0 {
		for _, match := range unknownKind.FindAllStringSubmatch(entries[failure].Text, -1) {
			if !slices.ContainsFunc(g.Analysis.Inputs[0].Install.All(), func(o *plan.Object) bool {
				return o.Kind == "CustomResourceDefinition" && kube.Text(o.Fields, "spec", "names", "kind") == match[1]
			}) {
				return check.Inconclusive, "the chart cannot be installed, as the cluster has no CRD for " + match[1] + "; supply it with --apply"
			}
		}
	}
	switch {
	case result.Verdict == verdict.Reproduced:
		return check.Confirmed, result.Cause
	case failure >= 0:
		return check.Inconclusive, "Helm failed for another reason: " + plain.Cut(entries[failure].Text, 500)
	case result.Verdict == verdict.NotReproduced && r.refutes.Fact().Type != "" && r.refutes.Index(entries) >= 0:
		return check.Refuted, result.Cause
	}
	return check.Inconclusive, result.Cause
}

// life ends by expecting no leftovers, which is how those that there are get recorded.
func (g *Generator) life() []step {
	return []step{
		g.installed()[0], {Upgrade: g.operation(currentChart)}, {Rollback: g.chartless()}, {Uninstall: g.chartless()},
		expect(pattern{Leftovers: "none"}, 8*certain),
	}
}

// observe reads the life's timeline. Pods and Jobs come and go by design, as do hooks that ask to be deleted.
func (g *Generator) observe(result results.Result, entries []timeline.Entry) []check.Observation {
	transient := map[string]bool{}
	for _, o := range g.Analysis.Inputs[0].Upgrade.Hooks {
		transient[o.String()] = !o.Lingers()
	}
	var seen []check.Observation
	stage, leftovers := "", ""
	note := func(what, object, detail string) {
		seen = append(seen, check.Observation{Chart: g.Analysis.Name, Stage: stage, What: what, Object: object, Detail: detail})
	}
	for _, e := range entries {
		kind, _, _ := strings.Cut(e.Object, "/")
		earlier := slices.IndexFunc(seen, func(o check.Observation) bool { return o.Stage == stage && o.Object == e.Object })
		switch {
		case e.Type == timeline.Step && e.Status == timeline.Began && slices.Contains([]string{"install", "upgrade", "rollback", "uninstall"}, e.Object):
			stage = e.Object
		case e.Type == timeline.Leftovers:
			leftovers = e.Text
		case stage != "upgrade" && stage != "rollback" || transient[e.Object] || kind == "Pod" || kind == "Job":
		// Requests, unlike what the watches report, fall inside the operation that made them.
		case e.Type == timeline.Request && e.Text == "" && e.Status == "delete" && earlier >= 0:
			seen[earlier].What = "deleted"
		case e.Type == timeline.Request && e.Text == "" && e.Status == "delete":
			note("deleted", e.Object, "")
		case e.Type == timeline.Request && e.Text == "" && e.Status == "create" && earlier >= 0:
			seen[earlier].What = "recreated"
		case e.Type == timeline.State && e.Status == "Updated" && kind == "Secret":
			note("rotated", e.Object, e.Text)
		}
	}
	for object := range strings.SplitSeq(leftovers, ", ") {
		if object != "" {
			note("left-behind", object, "")
		}
	}
	if result.Verdict != verdict.Passed && leftovers == "" {
		note("incomplete", "", result.Cause)
	}
	return seen
}
