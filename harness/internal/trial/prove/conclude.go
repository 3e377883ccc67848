package prove

import (
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// refutation is evidence against a finding, in the last action of its variant. The zero refutation never holds.
type refutation struct {
	sees   pattern // this happened
	before pattern // if set, this happened too, and later
	unless pattern // if set, this did not happen
	// sent, if set, must have been created in the case. An object of another name would make any silence about it hold.
	sent *plan.Object
}

// evidence returns the entry that refutes the finding, if there is one. A request that was refused shows nothing.
func (r refutation) evidence(entries []timeline.Entry) (timeline.Entry, bool) {
	entries = slices.DeleteFunc(slices.Clone(entries), func(e timeline.Entry) bool {
		return e.Type == timeline.Request && !e.Accepted()
	})
	if r.sent != nil && find(request(timeline.Create, r.sent), entries) < 0 {
		return timeline.Entry{}, false
	}
	for i, e := range slices.Backward(entries) {
		if e.BeginsAction() {
			entries = entries[i:]
			break
		}
	}
	seen := find(r.sees, entries)
	inOrder := r.before == pattern{} || find(r.before, entries) > seen
	if seen < 0 || !inOrder || find(r.unless, entries) >= 0 {
		return timeline.Entry{}, false
	}
	return entries[seen], true
}

// find is Index, in whichever namespace the case ran. The zero pattern is never found.
func find(p pattern, entries []timeline.Entry) int {
	p.Of = strings.ReplaceAll(p.Of, standIn, "shoal-prove-*")
	return p.Index(entries)
}

// conclude gives each finding its proof, and returns what the chart's life showed. dir is where the run was saved.
func (p *Prover) conclude(run *results.Run, dir string) ([]finding.Observation, error) {
	for _, t := range p.trials {
		t.finding.Proof, t.finding.Evidence = finding.Inconclusive, "it was not run"
	}
	var observations []finding.Observation
	for _, result := range run.Cases {
		entries, err := run.Entries(result)
		if err != nil {
			return nil, err
		}
		// The results are in the order of their variants, so a finding has its proof before its repair is judged.
		variant, isRepaired := strings.CutSuffix(result.Variant, repairedSuffix)
		switch i := slices.IndexFunc(p.trials, func(t trial) bool { return t.variant == variant }); {
		case i < 0:
			observations = p.observe(result, entries)
		case isRepaired:
			f := p.trials[i].finding
			f.RepairProof, f.RepairEvidence = p.trials[i].judgeRepair(result, entries)
		default:
			f := p.trials[i].finding
			f.Proof, f.Evidence = p.judge(p.trials[i].recipe, result, entries)
			f.Timeline = filepath.Join(dir, result.Timeline)
		}
	}
	return observations, nil
}

func (p *Prover) judge(r recipe, result results.Result, entries []timeline.Entry) (finding.Proof, string) {
	failure := pattern{Helm: timeline.Failed}.Index(entries)
	if failure >= 0 && !r.lacksKind {
		if kind := p.foreignKind(entries[failure].Text); kind != "" {
			return finding.Inconclusive, "the chart cannot be installed, as the cluster has no CRD for " + kind +
				"; supply it with --apply"
		}
	}
	if result.Verdict == verdict.Reproduced {
		return finding.Confirmed, result.Cause
	}
	if failure >= 0 {
		return finding.Inconclusive, "Helm failed for another reason: " + plain.Cut(entries[failure].Text, 500)
	}
	if against, refuted := r.against.evidence(entries); refuted && result.Verdict == verdict.NotReproduced {
		return finding.Refuted, plain.Line(against.String()) + "; " + result.Cause
	}
	return finding.Inconclusive, result.Cause
}

var unknownKind = regexp.MustCompile(`no matches for kind "(\w+)"`)

// foreignKind returns a kind that Helm's error misses and that the chart does not define, or "".
func (p *Prover) foreignKind(failure string) string {
	for _, match := range unknownKind.FindAllStringSubmatch(failure, -1) {
		defines := func(o *plan.Object) bool {
			return o.Kind == kube.CRD && kube.Text(o.Fields, "spec", "names", "kind") == match[1]
		}
		if !slices.ContainsFunc(p.analysis.Inputs[0].Install.All(), defines) {
			return match[1]
		}
	}
	return ""
}

// EnvironmentFault keeps a cluster that failed from passing for a chart with nothing confirmed.
func EnvironmentFault(run *results.Run) error {
	for _, r := range run.Cases {
		entries, _ := run.Entries(r) // conclude has read them
		faulty := len(entries) == 0 ||
			slices.ContainsFunc(entries, func(e timeline.Entry) bool { return e.Type == timeline.Fault })
		if r.Verdict == verdict.Error && faulty {
			return errors.New("the environment failed, so some answers are unknown: " + r.Cause)
		}
	}
	return nil
}
