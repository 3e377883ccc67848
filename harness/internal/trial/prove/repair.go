package prove

import (
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/trial/subject"
)

const repairedSuffix = "-repaired"

// TryRepairs has each finding that has a repair tried a second time, on the chart with that repair.
func (p *Prover) TryRepairs() {
	for i, t := range p.trials {
		if !t.finding.Fixable {
			continue
		}
		chart := slices.Clone(p.Chart)
		for j, file := range chart {
			lines := slices.Collect(strings.Lines(string(file.Data)))
			for _, edit := range t.finding.Repair {
				if edit.InChart == file.Name {
					lines[edit.Line-1] = edit.Text
				}
			}
			chart[j].Data = []byte(strings.Join(lines, ""))
		}
		p.trials[i].repaired = chart
	}
}

// repairedVariant takes the same steps with the repaired chart. It looks for the same symptom, and must not see it.
func (t trial) repairedVariant(before scenario.Variant) scenario.Variant {
	before.Name, before.Steps = t.variant+repairedSuffix, slices.Clone(before.Steps)
	before.Summary = "The same, with the repair"
	for i, s := range before.Steps {
		for _, op := range []**scenario.Operation{&s.Install, &s.Upgrade} {
			if *op != nil && (*op).Chart == subject.CurrentChart {
				*op = new(**op)
				(*op).Source = subject.Source(before.Name)
			}
		}
		before.Steps[i] = s
	}
	return before
}

// judgeRepair needs the finding itself confirmed, or the symptom's absence would show nothing.
func (t trial) judgeRepair(result results.Result, entries []timeline.Entry) (finding.Proof, string) {
	failure := pattern{Helm: timeline.Failed}.Index(entries)
	switch {
	case t.finding.Proof != finding.Confirmed:
		return finding.Inconclusive, "the finding itself was not confirmed"
	case result.Verdict == verdict.Reproduced:
		return finding.Refuted, "the repaired chart fails alike: " + result.Cause
	case result.Verdict != verdict.NotReproduced:
		return finding.Inconclusive, result.Cause
	case failure >= 0 && !t.failsRightly:
		return finding.Inconclusive, "Helm failed for another reason: " + plain.Cut(entries[failure].Text, 500)
	}
	return finding.Confirmed, "the symptom is gone under the same disturbance: " + result.Cause
}
