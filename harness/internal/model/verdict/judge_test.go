package verdict

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

type (
	Entry   = timeline.Entry
	Pattern = timeline.Pattern
)

func began(step int) Entry { return Entry{Type: timeline.Step, Status: timeline.Began, Step: step} }
func ended(step int) Entry { return Entry{Type: timeline.Step, Status: timeline.Ended, Step: step} }

func TestJudge(t *testing.T) {
	var (
		mountFails = Entry{At: 1, Type: timeline.Event, Status: "FailedMount", Object: "Pod/a", Text: "class not found", Warning: true}
		otherMount = Entry{Type: timeline.Event, Status: "FailedMount", Object: "Pod/a", Text: "no provider", Warning: true}
		slowMount  = Entry{Type: timeline.Event, Status: "FailedMount", Object: "Pod/a", Text: "failed to sync configmap cache: timed out", Warning: true}
		runs       = Entry{At: 3.5, Type: timeline.State, Status: "Running", Object: "Pod/a"}
		noImage    = Entry{Type: timeline.State, Status: "ErrImagePull", Object: "Pod/a"}
		gap        = Entry{Type: timeline.Fault, Text: "the watch broke"}
		helmFails  = Entry{Type: timeline.Helm, Status: "failed", Object: "Release/r", Step: 1, Text: "install: boom"}
		held       = Entry{Type: timeline.Hold, Status: timeline.Began}

		symptom   = Pattern{Event: "FailedMount", Text: "not found"}
		running   = Pattern{State: "Running"}
		install   = scenario.Step{Install: &scenario.Operation{}}
		expectRun = scenario.Step{Expect: &scenario.Check{Pattern: running, Measure: "healed"}}
		naive     = scenario.Stage{MustFail: true, Steps: []scenario.Step{install, {Symptom: &scenario.Check{Pattern: symptom, Before: &running}}, expectRun}}
		fix       = scenario.Stage{Steps: []scenario.Step{install, expectRun, {Never: &scenario.Check{Pattern: symptom}}}}
		clean     = scenario.Stage{Steps: []scenario.Step{install, {Never: &scenario.Check{Pattern: Pattern{Event: "FailedMount"}}}}}
		refused   = scenario.Stage{MustFail: true, Steps: []scenario.Step{install, {Symptom: &scenario.Check{Pattern: Pattern{Helm: "failed", Text: "boom"}}}}}
		required  = scenario.Stage{Steps: []scenario.Step{install, {Require: &scenario.Check{Pattern: running}}}}
		twice     = scenario.Stage{Steps: []scenario.Step{install, install, expectRun}}
		probed    = scenario.Stage{Steps: []scenario.Step{install, {Expect: &scenario.Check{Pattern: Pattern{CPU: "14m"}}}}}
	)
	// during puts the entries inside the first step, and ends that many steps.
	during := func(steps int, entries ...Entry) []Entry {
		all := append([]Entry{began(1)}, entries...)
		for step := 1; step <= steps; step++ {
			all = append(all, ended(step), began(step+1))
		}
		return all
	}
	for name, c := range map[string]struct {
		part    scenario.Stage
		held    bool
		entries []Entry
		verdict Verdict
		cause   string
	}{
		"the named symptom":                {naive, true, during(3, held, mountFails, runs), Reproduced, "class not found; healed after 2.5 s"},
		"undecided while a step waits":     {naive, true, during(2, mountFails), "", ""},
		"another reason is not it":         {naive, false, during(2, otherMount), NotReproduced, "but Pod/a got FailedMount: no provider"},
		"the symptom comes too late":       {naive, false, during(2, runs, mountFails), NotReproduced, "before Pod/a is Running"},
		"a missing image wins":             {naive, false, during(3, mountFails, noImage, runs), Error, "an image is missing"},
		"a slow kubelet is no failure":     {clean, false, during(2, slowMount), Passed, "no event FailedMount"},
		"a gap is never a pass":            {fix, false, during(3, runs, gap), Error, "the watch broke"},
		"a fix that works":                 {fix, true, during(3, held, runs), Passed, "no event FailedMount"},
		"a race that healed still fails":   {fix, false, during(3, mountFails, runs), Failed, "class not found"},
		"a forbidden fact decides at once": {fix, false, during(0, mountFails), Failed, "class not found"},
		"a fix that never faced its hold":  {fix, true, during(3, runs), Error, "no request matched the hold"},
		"Helm must succeed":                {fix, false, during(1, helmFails), Failed, "install: boom"},
		"unless the steps say otherwise":   {refused, false, during(2, helmFails), Reproduced, "install: boom"},
		"an unmet requirement":             {required, false, during(2), Error, "could not be set up"},
		"an earlier action's fact":         {twice, false, during(3, runs), Failed, "saw no state Running"},
		"a sample is not the probe's":      {probed, false, during(2, Entry{Type: timeline.CPU, Status: "14m"}), Failed, "saw no cpu 14m"},
	} {
		t.Run(name, func(t *testing.T) {
			outcome := Judge(c.part, c.held, c.entries)
			NewWithT(t).Expect(outcome).To(And(HaveField("Verdict", c.verdict), HaveField("Cause", ContainSubstring(c.cause))))
		})
	}
}
