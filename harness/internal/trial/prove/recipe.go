package prove

import (
	"cmp"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/static/check"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

// recipe is how to try one finding on a cluster.
type recipe struct {
	steps        []step
	hold         *scenario.Hold
	fillsNode    bool
	addons       []scenario.Addon // beyond those that the chart needs
	nodes, major int              // 0 for any
	// against is what a run shows if the finding is wrong. With neither the symptom nor this, a run shows nothing.
	against refutation
	// lacksKind says that a kind which the cluster does not serve is the finding itself, and no obstacle to it.
	lacksKind bool
	// failsRightly says that Helm fails in these steps even for a chart without the finding.
	failsRightly bool
	// cannot says why no run could decide it.
	cannot string
}

func cannot(why string) recipe { return recipe{cannot: why} }

var recipes = map[finding.Rule]func(*Prover, check.Hit) recipe{
	finding.LateDependency:           (*Prover).lateDependency,
	finding.HookNeedsResource:        (*Prover).hookNeedsResource,
	finding.UnmanagedDependency:      (*Prover).unmanagedDependency,
	finding.PostHookDeadlock:         (*Prover).postHookDeadlock,
	finding.SyncedSecretNeverMounted: (*Prover).syncedSecretNeverMounted,
	finding.CRDWithResource:          (*Prover).crdWithResource,
	finding.CRDNotUpgraded:           (*Prover).crdNotUpgraded,
	finding.ImmutableField:           (*Prover).immutableField,
	finding.DeletedOnUpgrade:         (*Prover).deletedOnUpgrade,
	finding.RegeneratedSecret:        (*Prover).regeneratedSecret,
	finding.StaleConfig:              (*Prover).staleConfig,
	finding.WebhookNotReady:          (*Prover).webhookNotReady,
	finding.MisleadingWait:           (*Prover).misleadingWait,
	finding.JobNotAwaited:            (*Prover).jobNotAwaited,
	finding.InsufficientCapacity:     (*Prover).insufficientCapacity,
	finding.RolloutCannotSurge:       (*Prover).rolloutCannotSurge,
	finding.BlockedRollout:           (*Prover).blockedRollout,
	finding.FieldConflict:            (*Prover).fieldConflict,
	finding.OwnershipConflict:        (*Prover).ownershipConflict,
	finding.FixedName:                (*Prover).fixedName,
	finding.DuplicateObject:          (*Prover).duplicateObject,
	finding.TooLarge:                 (*Prover).refused,
	finding.InvalidName:              (*Prover).invalidName,
	finding.InvalidField:             (*Prover).refused,
	finding.DuplicateKey:             (*Prover).duplicateKey,
	finding.UnservedAPI:              (*Prover).unservedAPI,
	finding.LeftoverHook:             (*Prover).leftoverHook,
	finding.QuotaNeedsResources:      (*Prover).quotaNeedsResources,
	finding.StuckFinalizer:           (*Prover).stuckFinalizer,
	finding.WaveDeadlock:             (*Prover).waveDeadlock,
}

func (p *Prover) recipe(hit check.Hit) recipe {
	switch {
	case p.Altered():
		return cannot("the release has post-renderers or further sources, which a scenario cannot have")
	case p.StubImages && hit.Guessed:
		return cannot("it depends on what a real container does, and the containers are stubs")
	case p.StubImages && hit.Need.Kind == "RuntimeClass":
		return cannot("it depends on a runtime class, which the stubs do not ask for")
	case p.StubImages && hit.Rule.NeedsCluster:
		return cannot("it depends on the containers' requests, which the stubs do not have")
	case hit.Rule.NeedsCluster && !isOfQuota(hit) && (p.FreeCPU == 0 || p.FreeCPU > maxFreeCPU):
		return cannot("a run can arrange free CPU only, and at most what Shoal's node has; give --free-cpu up to 600m")
	case p.analysis.ValuesDiffer && hit.Majors[0] != p.Major():
		return cannot("the majors of Helm read different values from these files; give --helm 4")
	}
	return recipes[hit.Rule.Name](p, hit)
}

func (p *Prover) lateDependency(hit check.Hit) recipe {
	o := hit.Object
	if o.Kind == "CronJob" {
		return cannot("a CronJob starts no pod during the install, unless its schedule falls into the gap")
	}
	s := blocked(o, hit.Need)
	s.Symptom.Within = certain
	hold := &scenario.Hold{Object: hit.Need.String(), Until: []pattern{s.Symptom.Pattern, gotPast(o, hit.Need)}}
	// A pod that lacks something else never reaches the race.
	for _, reason := range []string{"FailedCreate", "FailedScheduling"} {
		hold.Until = append(hold.Until, pattern{Event: reason, Of: o.String(), Text: "not found"})
	}
	return recipe{
		steps:   []step{p.install(), mustSucceed, s},
		hold:    hold,
		against: refutation{sees: gotPast(o, hit.Need), before: request(timeline.Create, hit.Need)},
	}
}

func (p *Prover) hookNeedsResource(hit check.Hit) recipe {
	var r recipe
	switch hit.Event {
	case "pre-install", "post-install":
		// For the other events the same hook may have started, and rightly, in the install before.
		r.steps, r.against = []step{inBackground(p.install())}, refutation{sees: gotPast(hit.Object, hit.Need)}
	case "pre-upgrade", "post-upgrade":
		r.steps = p.afterInstall(inBackground(p.upgrade()))
	default:
		r.steps = []step{p.install(), mustSucceed, inBackground(step{Uninstall: p.chartless()})}
	}

	for _, s := range r.steps {
		if op := s.Operation(); op != nil {
			op.Release = hit.Release
		}
	}
	if hit.Release != "" { // the objects have other names there
		text := strings.ReplaceAll(hit.Need.Name, p.Request.Release, hit.Release) + "*not found"
		return recipe{steps: append(r.steps, symptom(pattern{Event: stopReasons[hit.Need.Use], Text: text}, shortly))}
	}
	if toHelmsFace := hit.Refusal != "" || hit.Object.Kind == "Pod" && hit.Need.Use == plan.AtAdmission; toHelmsFace {
		r.steps = append(r.steps, symptom(pattern{Helm: timeline.Failed, Text: cmp.Or(hit.Refusal, hit.Need.Name)}, 0))
		return r
	}
	s := blocked(hit.Object, hit.Need)
	if hit.Need.Key != "" && hit.Event == "pre-upgrade" {
		s.Symptom.Text = hit.Need.Name // the key or the whole object may be missing
	}
	r.steps = append(r.steps, s, stillGoing)
	return r
}

func (p *Prover) unmanagedDependency(hit check.Hit) recipe {
	hook := hit.Others[max(0, slices.IndexFunc(hit.Others, func(o *plan.Object) bool { return !o.Lingers() }))]
	steps, deleted := []step{p.install(), mustSucceed}, symptom(state("Delet*", hook), shortly)
	stays := refutation{sent: hook, sees: succeeded, unless: request(timeline.Delete, hook)}
	switch {
	case !hook.Lingers():
		return recipe{steps: append(steps, deleted), against: stays}
	case hook.RecreatedOnUpgrade():
		return recipe{steps: append(steps, p.upgrade(), mustSucceed, deleted), against: stays}
	}
	return recipe{
		steps:   append(steps, step{Uninstall: p.chartless()}, mustSucceed, symptom(read(timeline.Present, hook), certain)),
		against: refutation{sent: hook, sees: read(timeline.Absent, hook)},
	}
}

func (p *Prover) postHookDeadlock(hit check.Hit) recipe {
	o, hook := hit.Object, hit.Others[0]
	waits := []step{symptom(state("Running", o), shortly), never(state("Ready", o), 0)}
	if hit.Need.Name != "" {
		waits = []step{symptom(stopped(o, hit.Need), shortly)}
	}
	hangs := []step{helmFails("deadline exceeded"), never(request(timeline.Create, hook), 0)}
	return recipe{
		steps:   slices.Concat([]step{waiting(p.install())}, waits, hangs),
		against: refutation{sent: hook, sees: state("Ready", o), before: request(timeline.Create, hook)},
	}
}

func (p *Prover) syncedSecretNeverMounted(hit check.Hit) recipe {
	absent := never(state("Created", hit.Need), 5*certain)
	return recipe{
		steps:   []step{inBackground(p.install()), blocked(hit.Object, hit.Need), absent, stillGoing},
		against: refutation{sees: gotPast(hit.Object, hit.Need)},
	}
}

func (p *Prover) crdWithResource(hit check.Hit) recipe {
	return recipe{
		steps: []step{p.install(), helmFails(hit.Refusal)},
		// If Helm did not have to create the CRD, the cluster is not the one that the finding speaks of.
		against: refutation{sent: hit.Others[0], sees: request(timeline.Create, hit.Object)},
	}
}

// webhookNotReady cannot be refuted, as an install that goes through may only have won the race.
func (p *Prover) webhookNotReady(hit check.Hit) recipe {
	return recipe{steps: []step{p.install(), helmFails(hit.Refusal)}}
}

func (p *Prover) jobNotAwaited(hit check.Hit) recipe {
	runs := symptom(state("Running", hit.Others[0]), certain)
	runs.Symptom.Before = new(request(timeline.Create, hit.Object))
	return recipe{
		steps: []step{p.install(), mustSucceed, runs},
		hold:  &scenario.Hold{Object: hit.Object.String(), Until: []pattern{runs.Symptom.Pattern}},
	}
}

func (p *Prover) misleadingWait(hit check.Hit) recipe {
	o := hit.Object
	if o.Kind == "Job" {
		install := waiting(p.install())
		install.Install.WaitForJobs, install.Install.Timeout = true, 3*shortly
		return recipe{steps: []step{install, helmFails(o.Name + "*not found")}}
	}
	if o.Kind == "Deployment" {
		return recipe{failsRightly: true, steps: []step{
			forbidPods, quotaInForce, waiting(p.install()), symptom(succeeded, certain), never(state("Ready", o), 0),
		}}
	}
	return recipe{
		steps: []step{
			waiting(p.install()),
			symptom(pattern{Event: "WaitForFirstConsumer", Of: o.String()}, certain),
			helmFails("deadline exceeded"),
			expect(read(timeline.Present, o), certain),
		},
		against: refutation{sent: o, sees: succeeded},
	}
}

// isOfQuota reports whether what is short is the namespace's quota, and not the nodes' CPU.
func isOfQuota(hit check.Hit) bool { return hit.Refusal != "" }

// shortage is the event that tells of it.
func shortage(hit check.Hit) pattern {
	if isOfQuota(hit) {
		return pattern{Event: "FailedCreate", Text: hit.Refusal}
	}
	return pattern{Event: "FailedScheduling", Text: "Insufficient cpu"}
}

func (p *Prover) insufficientCapacity(hit check.Hit) recipe {
	if isOfQuota(hit) && hit.Operation != "" {
		return p.podsRefused(hit, hit.Refusal)
	}
	return recipe{fillsNode: !isOfQuota(hit), steps: []step{p.install(), mustSucceed, symptom(shortage(hit), shortly)}}
}

func (p *Prover) rolloutCannotSurge(hit check.Hit) recipe {
	if p.Previous == nil {
		return cannot("it takes an upgrade that changes the pods; give the previous chart with --from")
	}
	pending := symptom(shortage(hit), shortly)
	pending.Symptom.Of = hit.Object.String()
	stuck := never(read(timeline.Ready, hit.Object), doomed)
	return recipe{fillsNode: !isOfQuota(hit), steps: p.afterInstall(p.upgrade(), mustSucceed, pending, stuck)}
}

func (p *Prover) immutableField(hit check.Hit) recipe {
	o := hit.Object
	return recipe{
		steps:   p.afterInstall(p.upgrade(), helmFails(o.Name+"*"+hit.Refusal)),
		against: refutation{sent: o, sees: request(timeline.Update, o)},
	}
}

func (p *Prover) regeneratedSecret(hit check.Hit) recipe {
	if hit.Object.Kind != "Secret" {
		return cannot("only a call of the real webhook would show it")
	}
	changed := state("Updated", hit.Object)
	if hit.Object.Hook != nil {
		changed.State = "Created"
	}
	return recipe{
		steps:   []step{p.install(), mustSucceed, p.upgrade(), mustSucceed, symptom(changed, shortly)},
		against: refutation{sent: hit.Object, sees: succeeded, unless: changed},
	}
}

func (p *Prover) deletedOnUpgrade(hit check.Hit) recipe {
	o := hit.Object
	if o.Kind == "StatefulSet" && o.Ordinary() && len(hit.Others) > 0 {
		fresh := symptom(pattern{State: "Created", Of: "PersistentVolumeClaim/*-" + o.Name + "-*"}, shortly)
		replaced := expect(request(timeline.Delete, hit.Others[0]), certain)
		return recipe{steps: p.afterInstall(p.upgrade(), mustSucceed, replaced, fresh)}
	}
	deleted := request(timeline.Delete, o)
	steps := p.afterInstall(p.upgrade(), mustSucceed, symptom(deleted, certain))
	// The others may be held by finalizers, or come back.
	if o.Kind != "PersistentVolumeClaim" && o.Kind != "Namespace" && !o.Runs("post-upgrade") {
		steps = append(steps, symptom(read(timeline.Absent, o), shortly))
	}
	return recipe{steps: steps, against: refutation{sent: o, sees: succeeded, unless: deleted}}
}

func (p *Prover) crdNotUpgraded(hit check.Hit) recipe {
	o := hit.Object
	unchanged := symptom(read(timeline.Absent, o), certain)
	if changed := len(hit.Others) > 0; changed {
		unchanged = symptom(pattern{Read: timeline.Present, Of: o.String(), Equals: "1"}, certain)
		unchanged.Symptom.Field = ".metadata.generation"
	}
	return recipe{
		steps:   p.afterInstall(p.upgrade(), mustSucceed, unchanged, never(request("*", o), 0)),
		against: refutation{sees: request("*", o)},
	}
}

// rolloutCounters are the annotations in which controllers count a workload's templates. Its generation would also
// count a change of its replicas, which restarts nothing.
var rolloutCounters = map[string]string{
	"Deployment": `.metadata.annotations.deployment\.kubernetes\.io/revision`,
	"DaemonSet":  `.metadata.annotations.deprecated\.daemonset\.template\.generation`,
}

func (p *Prover) staleConfig(hit check.Hit) recipe {
	if p.Previous == nil {
		return cannot("it takes an upgrade that changes the configuration; give the previous chart with --from")
	}
	o, config := hit.Object, hit.Others[0]
	changed := []step{p.upgrade(), mustSucceed, symptom(state("Updated", config), shortly)}
	if counter := rolloutCounters[o.Kind]; counter != "" {
		rolls := never(pattern{Read: timeline.Present, Of: o.String(), Equals: "2"}, 3*certain)
		exists := expect(pattern{Read: timeline.Present, Of: o.String(), Equals: "1"}, shortly)
		rolls.Never.Field, exists.Expect.Field = counter, counter
		return recipe{
			steps: p.afterInstall(append(changed, exists, rolls)...), against: refutation{sees: rolls.Never.Pattern},
		}
	}

	// A StatefulSet has a ControllerRevision for each template. One of a set with a longer name matches too, so a new one
	// refutes nothing.
	revision := pattern{State: "Created", Of: "ControllerRevision/" + o.Name + "-*"}
	first := step{Require: &scenario.Check{Pattern: revision, Within: shortly}}
	return recipe{steps: p.afterInstall(slices.Concat([]step{first}, changed, []step{never(revision, 3*certain)})...)}
}

// waveDeadlock shows that the later wave is never sent.
func (p *Prover) waveDeadlock(hit check.Hit) recipe {
	o, later := hit.Object, hit.Others[0]
	waits := symptom(pattern{Event: "WaitForFirstConsumer", Of: o.String()}, certain)
	if hit.Need.Name != "" {
		waits = symptom(stopped(o, hit.Need), certain)
	}
	sent := request("*", later)
	return recipe{
		steps:   []step{waiting(p.install()), waits, helmFails("deadline exceeded"), never(sent, 0)},
		against: refutation{sent: o, sees: sent},
	}
}
