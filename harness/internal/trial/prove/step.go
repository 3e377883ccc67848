package prove

import (
	"fmt"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/trial/subject"
)

type (
	step    = scenario.Step
	pattern = timeline.Pattern
)

const (
	certain = scenario.Duration(time.Second)      // the fact is in the timeline already, or never will be
	shortly = scenario.Duration(20 * time.Second) // it follows from what has been done
	doomed  = scenario.Duration(15 * time.Second) // a timeout that is bound to pass
)

var (
	succeeded = pattern{Helm: timeline.Succeeded}
	// mustSucceed makes a chart that Helm refuses for some other reason prove nothing.
	mustSucceed  = step{Require: &scenario.Check{Pattern: succeeded, Within: certain}}
	forbidPods   = step{Apply: &scenario.Apply{File: noPodsFile}}
	quotaInForce = step{Require: &scenario.Check{
		Pattern: pattern{Read: timeline.Present, Of: noPodsQuota, Equals: "0"}, Field: ".status.hard.pods",
	}}
	// stillGoing ends the wait for a symptom when Helm gives up for some other reason.
	stillGoing = never(pattern{Helm: timeline.Failed}, 0)
)

func symptom(p pattern, within scenario.Duration) step {
	return step{Symptom: &scenario.Check{Pattern: p, Within: within}}
}

func expect(p pattern, within scenario.Duration) step {
	return step{Expect: &scenario.Check{Pattern: p, Within: within}}
}

func never(p pattern, watching scenario.Duration) step {
	return step{Never: &scenario.Check{Pattern: p, For: watching}}
}

func helmFails(text string) step { return symptom(pattern{Helm: timeline.Failed, Text: text}, certain) }

func state(status string, o fmt.Stringer) pattern { return pattern{State: status, Of: o.String()} }
func request(verb string, o fmt.Stringer) pattern { return pattern{Request: verb, Of: o.String()} }
func read(status string, o fmt.Stringer) pattern  { return pattern{Read: status, Of: o.String()} }

// via is Helm for Flux too, which has Helm 4 inside and would hide a finding's cause behind its own waiting.
func (p *Prover) via() scenario.Via {
	if traits := p.Request.Deployers[0].Traits(); traits.Waves {
		return traits.Via
	}
	return scenario.ViaHelm
}

// chartless is a rollback or an uninstall.
func (p *Prover) chartless() *scenario.Operation {
	op := &scenario.Operation{StubImages: p.StubImages, Via: p.via()}
	if p.StubImages {
		op.Timeout = 2 * shortly // a stub's hook ends at once, unless it can never start
	}
	return op
}

func (p *Prover) operation(chart string) *scenario.Operation {
	op := p.chartless()
	op.Source = subject.Source(chart)
	return op
}

func (p *Prover) install() step { return step{Install: p.operation(subject.CurrentChart)} }
func (p *Prover) upgrade() step { return step{Upgrade: p.operation(subject.CurrentChart)} }

func inBackground(s step) step {
	s.Operation().Background = true
	return s
}

func waiting(s step) step {
	s.Operation().Wait, s.Operation().Timeout = true, doomed
	return s
}

// afterInstall puts in place what an upgrade starts from, and goes on with the steps.
func (p *Prover) afterInstall(then ...step) []step {
	chart := subject.CurrentChart
	if p.Previous != nil {
		chart = subject.PreviousChart
	}
	return append([]step{{Install: p.operation(chart)}, mustSucceed}, then...)
}

// stopReasons are those of the events with which Kubernetes says that a pod lacks what it uses in that way.
var stopReasons = map[plan.Use]string{
	plan.AtAdmission: "FailedCreate", plan.AsClaim: "FailedScheduling", plan.AsVolume: "FailedMount",
	plan.AsEnvironment: "Failed",
}

// stopped is the event that says so of the object's pod.
func stopped(o *plan.Object, need plan.Need) pattern {
	// Without the quotes, the name would also be found in that of the pod.
	p := pattern{Event: stopReasons[need.Use], Of: o.String(), Text: `"` + need.Name + `"*not found`}
	if need.Kind == "PriorityClass" {
		p.Text = "no PriorityClass with name " + need.Name
	}
	return p
}

// gotPast is what a pod shows once the need has not stopped it. An init container may start before the one that needs a
// variable, so there it takes more than a start.
func gotPast(o *plan.Object, need plan.Need) pattern {
	if need.Use != plan.AsEnvironment || len(o.Pod().InitContainers) == 0 {
		return pattern{Event: "Started", Of: o.String()}
	}
	if o.Kind == "Job" || o.Kind == "Pod" && o.Hook != nil {
		return state("Succeeded", o)
	}
	return state("Ready", o)
}

// blocked expects the pod to be stopped before it gets past the need.
func blocked(o *plan.Object, need plan.Need) step {
	s := symptom(stopped(o, need), 0)
	s.Symptom.Before = new(gotPast(o, need))
	return s
}
