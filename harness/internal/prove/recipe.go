package prove

import (
	"cmp"
	"slices"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/check"
	"github.com/helm-shoal/shoal/harness/internal/plan"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
)

type (
	step    = scenario.Step
	pattern = timeline.Pattern
)

// recipe is how to try one finding on a cluster.
type recipe struct {
	steps []step
	hold  *scenario.Hold
	// refutes is what a run shows if the finding is wrong. Without the symptom and without this, a run shows nothing.
	refutes pattern
	// cannot says why no run could decide it.
	cannot string
}

const (
	certain  = scenario.Duration(time.Second)      // the fact is in the timeline already, or never will be
	shortly  = scenario.Duration(20 * time.Second) // it follows from what has been done
	doomed   = scenario.Duration(15 * time.Second) // a timeout that is bound to pass
	needReal = "it depends on what a real container does, and the containers are stubs"
)

func symptom(p pattern, within scenario.Duration) step {
	return step{Symptom: &scenario.Check{Pattern: p, Within: within}}
}

func expect(p pattern, within scenario.Duration) step {
	return step{Expect: &scenario.Check{Pattern: p, Within: within}}
}

func never(p pattern) step { return step{Never: &scenario.Check{Pattern: p}} }

var (
	succeeded = pattern{Helm: timeline.Succeeded}
	upgraded  = pattern{Helm: timeline.Succeeded, Text: "upgrade"}
	// mustSucceed makes a chart that Helm refuses for some other reason prove nothing.
	mustSucceed = step{Require: &scenario.Check{Pattern: succeeded, Within: certain}}
	// stillGoing ends the wait for a symptom when Helm gives up for some other reason.
	stillGoing = never(pattern{Helm: timeline.Failed})
)

func (g *Generator) operation(chart string) *scenario.Operation {
	op := g.chartless()
	op.Chart, op.Values = chart, []string{chart + "-values.yaml"}
	return op
}

// chartless is a rollback or an uninstall.
func (g *Generator) chartless() *scenario.Operation {
	op := &scenario.Operation{StubImages: g.StubImages}
	if g.StubImages {
		op.Timeout = 2 * shortly // a stub's hook ends at once, unless it can never start
	}
	return op
}

func (g *Generator) install(change func(*scenario.Operation)) step {
	op := g.operation(currentChart)
	if change != nil {
		change(op)
	}
	return step{Install: op}
}

func inBackground(op *scenario.Operation) { op.Background = true }
func waiting(op *scenario.Operation)      { op.Wait, op.Timeout = true, doomed }

// installed puts in place what an upgrade starts from.
func (g *Generator) installed() []step {
	chart := currentChart
	if g.Previous != nil {
		chart = previousChart
	}
	return []step{{Install: g.operation(chart)}, mustSucceed}
}

func (g *Generator) upgrade(then ...step) []step {
	return slices.Concat(g.installed(), []step{{Upgrade: g.operation(currentChart)}}, then)
}

// stopped is the event with which Kubernetes says that the object's pod lacks what it needs.
func stopped(o *plan.Object, need plan.Need) pattern {
	reason := map[plan.Use]string{
		plan.AtAdmission: "FailedCreate", plan.AsClaim: "FailedScheduling", plan.AsVolume: "FailedMount", plan.AsEnvironment: "Failed",
	}[need.Use]
	if need.Kind == "PriorityClass" {
		return pattern{Event: reason, Of: o.String(), Text: "no PriorityClass with name " + need.Name}
	}
	// Without the quotes, the name would also be found in that of the pod.
	return pattern{Event: reason, Of: o.String(), Text: `"` + need.Name + `"*not found`}
}

// blocked expects the pod to be stopped before it is seen to run.
func blocked(o *plan.Object, need plan.Need) (step, pattern) {
	runs := pattern{Event: "Started", Of: o.String()}
	s := symptom(stopped(o, need), 0)
	if need.Use != plan.AsEnvironment { // an init container may start before the one that needs the variable
		s.Symptom.Before = &runs
	}
	return s, pattern{State: "Ready", Of: o.String()}
}

func (g *Generator) recipe(hit check.Hit) recipe {
	o := hit.Object
	if hit.Guessed && g.StubImages {
		return recipe{cannot: needReal}
	} else if hit.Need.Kind == "RuntimeClass" && g.StubImages {
		return recipe{cannot: "it depends on a runtime class, which the stubs do not ask for"}
	}
	switch hit.Rule.Name {
	case "late-dependency":
		if o.Kind == "CronJob" {
			return recipe{cannot: "a CronJob starts no pod during the install, unless its schedule falls into the gap"}
		}
		s, refutes := blocked(o, hit.Need)
		hold := &scenario.Hold{Object: hit.Need.String(), Until: []pattern{s.Symptom.Pattern, *cmp.Or(s.Symptom.Before, &refutes)}}
		for _, reason := range []string{"FailedCreate", "FailedScheduling"} { // a pod that lacks something else never reaches the race
			hold.Until = append(hold.Until, pattern{Event: reason, Of: o.String(), Text: "not found"})
		}
		s.Symptom.Within = certain
		return recipe{steps: []step{g.install(nil), mustSucceed, s}, hold: hold, refutes: refutes}
	case "hook-needs-resource":
		return g.hookRecipe(hit)
	case "synced-secret-never-mounted":
		s, refutes := blocked(o, hit.Need)
		absent := step{Never: &scenario.Check{Pattern: pattern{State: "Created", Of: hit.Need.String()}, For: 5 * certain}}
		return recipe{steps: []step{g.install(inBackground), s, absent, stillGoing}, refutes: refutes}
	case "post-hook-deadlock":
		hangs := []step{symptom(pattern{Helm: timeline.Failed, Text: "deadline exceeded"}, certain), never(pattern{Request: "create", Of: hit.Others[0].String()})}
		if hit.Need.Name != "" {
			hangs = slices.Insert(hangs, 0, symptom(stopped(o, hit.Need), shortly))
		} else {
			hangs = slices.Insert(hangs, 0, symptom(pattern{State: "Running", Of: o.String()}, shortly), never(pattern{State: "Ready", Of: o.String()}))
		}
		return recipe{steps: append([]step{g.install(waiting)}, hangs...), refutes: succeeded}
	case "unmanaged-dependency":
		return g.unmanagedRecipe(hit)
	case "crd-with-resource", "webhook-not-ready":
		return recipe{steps: []step{g.install(nil), symptom(pattern{Helm: timeline.Failed, Text: hit.Refusal}, certain)}, refutes: succeeded}
	case "job-not-awaited":
		first := symptom(pattern{State: "Running", Of: hit.Others[0].String()}, certain)
		first.Symptom.Before = &pattern{Request: "create", Of: o.String()}
		return recipe{steps: []step{g.install(nil), mustSucceed, first}, hold: &scenario.Hold{Object: o.String(), Until: []pattern{first.Symptom.Pattern}}}
	case "misleading-wait":
		if o.Kind == "Deployment" {
			return recipe{steps: []step{
				{Apply: &scenario.Apply{File: noPodsFile}}, g.install(waiting), symptom(succeeded, certain), never(pattern{State: "Ready", Of: o.String()}),
			}}
		}
		return recipe{refutes: succeeded, steps: []step{
			g.install(waiting), symptom(pattern{Event: "WaitForFirstConsumer", Of: o.String()}, certain),
			symptom(pattern{Helm: timeline.Failed, Text: "deadline exceeded"}, certain), expect(pattern{Read: "present", Of: o.String()}, certain),
		}}
	case "insufficient-capacity", "rollout-cannot-surge":
		return g.capacityRecipe(hit)
	}
	return g.upgradeRecipe(hit)
}

func (g *Generator) hookRecipe(hit check.Hit) recipe {
	s, _ := blocked(hit.Object, hit.Need)
	if hit.Need.Key != "" && hit.Event == "pre-upgrade" {
		s.Symptom.Text = hit.Need.Name // the key or the whole object may be missing
	}
	r := recipe{refutes: pattern{Event: "Started", Of: hit.Object.String()}}
	op := g.operation(currentChart)
	op.Background = true
	switch hit.Event {
	case "pre-install", "post-install":
		r.steps = []step{{Install: op}}
	case "pre-upgrade", "post-upgrade":
		r.steps = append(g.installed(), step{Upgrade: op})
	default:
		r.steps = []step{g.install(nil), mustSucceed, {Uninstall: &scenario.Operation{Background: true, StubImages: g.StubImages}}}
	}
	if hit.Refusal != "" || hit.Object.Kind == "Pod" && hit.Need.Use == plan.AtAdmission { // the API server refuses it to Helm's face
		r.steps = append(r.steps, symptom(pattern{Helm: timeline.Failed, Text: cmp.Or(hit.Refusal, hit.Need.Name)}, 0))
	} else {
		r.steps = append(r.steps, s, stillGoing)
	}
	if hit.Event != "pre-install" && hit.Event != "post-install" {
		r.refutes = pattern{} // the same hook may have started, and rightly, in the install before
	}
	return r
}

func (g *Generator) unmanagedRecipe(hit check.Hit) recipe {
	hook := hit.Others[max(0, slices.IndexFunc(hit.Others, func(o *plan.Object) bool { return !o.Lingers() }))]
	steps, deleted := []step{g.install(nil), mustSucceed}, symptom(pattern{State: "Delet*", Of: hook.String()}, shortly)
	switch {
	case !hook.Lingers():
		return recipe{steps: append(steps, deleted), refutes: succeeded}
	case hook.RecreatedOnUpgrade():
		return recipe{steps: append(steps, step{Upgrade: g.operation(currentChart)}, mustSucceed, deleted), refutes: upgraded}
	}
	return recipe{refutes: pattern{Helm: timeline.Succeeded, Text: "uninstall"}, steps: append(steps,
		step{Uninstall: g.chartless()}, mustSucceed, symptom(pattern{Read: "present", Of: hook.String()}, certain))}
}

func (g *Generator) capacityRecipe(hit check.Hit) recipe {
	if g.StubImages {
		return recipe{cannot: "it depends on the containers' requests, which the stubs do not have"}
	} else if g.FreeCPU == 0 {
		return recipe{cannot: "a run can arrange free CPU only, and at most what Shoal's node has; give --free-cpu up to 600m"}
	}
	pending := symptom(pattern{Event: "FailedScheduling", Text: "Insufficient cpu"}, shortly)
	if hit.Rule.Name == "insufficient-capacity" {
		return recipe{steps: []step{g.install(nil), mustSucceed, pending}}
	} else if g.Previous == nil {
		return recipe{cannot: "it takes an upgrade that changes the pods; give the previous chart with --from"}
	}
	pending.Symptom.Of = hit.Object.String()
	return recipe{steps: g.upgrade(mustSucceed, pending, step{Never: &scenario.Check{Pattern: pattern{Read: "ready", Of: hit.Object.String()}, For: doomed}})}
}

func (g *Generator) upgradeRecipe(hit check.Hit) recipe {
	o, r := hit.Object, recipe{refutes: upgraded}
	switch hit.Rule.Name {
	case "immutable-field":
		r.steps = g.upgrade(symptom(pattern{Helm: timeline.Failed, Text: o.Name + "*" + hit.Refusal}, certain))
	case "regenerated-secret":
		changed := pattern{State: map[bool]string{true: "Updated", false: "Created"}[o.Hook == nil], Of: o.String()}
		r.steps = []step{g.install(nil), mustSucceed, {Upgrade: g.operation(currentChart)}, mustSucceed, symptom(changed, shortly)}
	case "deleted-on-upgrade":
		r.steps = g.upgrade(mustSucceed, symptom(pattern{Request: "delete", Of: o.String()}, certain))
		if o.Kind != "PersistentVolumeClaim" && o.Kind != "Namespace" && !o.Runs("post-upgrade") { // those may be held by finalizers, or come back
			r.steps = append(r.steps, symptom(pattern{Read: "absent", Of: o.String()}, shortly))
		}
	case "crd-not-upgraded":
		unchanged := symptom(pattern{Read: "absent", Of: o.String()}, certain)
		if len(hit.Others) > 0 {
			unchanged = step{Symptom: &scenario.Check{Pattern: pattern{Read: "present", Of: o.String(), Equals: "1"}, Field: ".metadata.generation", Within: certain}}
		}
		r.steps = g.upgrade(mustSucceed, unchanged, never(pattern{Request: "*", Of: o.String()}))
	case "stale-config":
		if g.Previous == nil {
			return recipe{cannot: "it takes an upgrade that changes the configuration; give the previous chart with --from"}
		}
		r.steps = g.upgrade(mustSucceed, symptom(pattern{State: "Updated", Of: hit.Others[0].String()}, shortly),
			step{Expect: &scenario.Check{Pattern: pattern{Read: "present", Of: o.String(), Equals: "1"}, Field: ".metadata.generation", Within: certain}})
	default:
		r.cannot = "Shoal has no way to try this rule"
	}
	return r
}
