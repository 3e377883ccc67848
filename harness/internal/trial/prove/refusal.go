package prove

import (
	"fmt"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/static/check"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/trial/subject"
)

// refused tries a finding that Helm or the API server does not take an object.
func (p *Prover) refused(hit check.Hit) recipe {
	r := recipe{steps: append(p.upTo(hit.Operation), helmFails(hit.Refusal))}
	// That the object is taken shows nothing if a stub has replaced its pod, if the finding is about another version of
	// Kubernetes, or if the failure needs a circumstance.
	stubbed := p.StubImages && hit.Object.PodTemplate() != nil
	if !stubbed && p.Request.KubeVersion == "" && hit.Severity == finding.Error {
		r.against = refutation{sent: hit.Object, sees: succeeded}
	}
	return r
}

// upTo gives the steps that end in an operation. The zero operation is an install.
func (p *Prover) upTo(operation deployer.Operation) []step {
	switch operation {
	case deployer.Upgrade:
		return p.afterInstall(p.upgrade())
	case deployer.Rollback:
		return []step{p.install(), mustSucceed, p.upgrade(), mustSucceed, {Rollback: p.chartless()}}
	case deployer.Test:
		return []step{p.install(), mustSucceed, {Test: p.chartless()}}
	case deployer.Uninstall:
		return []step{p.install(), mustSucceed, {Uninstall: p.chartless()}}
	default:
		return []step{p.install()}
	}
}

// podsRefused tries a finding that a workload is taken, and its pods are not.
func (p *Prover) podsRefused(hit check.Hit, text string) recipe {
	steps := p.upTo(hit.Operation)
	refusal := symptom(pattern{Event: "FailedCreate", Of: hit.Object.String(), Text: text}, shortly)
	if hit.Object.Kind == "Pod" {
		refusal = symptom(pattern{Helm: timeline.Failed, Text: text}, shortly)
	}
	steps[len(steps)-1] = inBackground(steps[len(steps)-1])
	return recipe{steps: append(steps, refusal), against: refutation{sees: state("Scheduled", hit.Object)}}
}

func (p *Prover) invalidName(hit check.Hit) recipe {
	if hit.Refusal == "" {
		return p.podsRefused(hit, "no more than 63")
	}
	return p.refused(hit)
}

func (p *Prover) quotaNeedsResources(hit check.Hit) recipe {
	switch {
	case p.StubImages:
		return cannot("it depends on the containers' resources, which the stubs do not have")
	case hit.Object.Kind == "CronJob":
		return cannot("a CronJob starts no pod until its time comes")
	}
	return p.podsRefused(hit, hit.Refusal)
}

// duplicateKey has Flux install a chart with a key twice in a mapping, since Helm alone takes that.
func (p *Prover) duplicateKey(hit check.Hit) recipe {
	if hit.Refusal != "" {
		return p.refused(hit)
	}
	commit := step{Commit: &scenario.Commit{Source: p.operation(subject.CurrentChart).Source}}
	fails := symptom(pattern{Event: "InstallFailed", Text: "already defined"}, 3*shortly)
	return recipe{steps: []step{commit, fails}, addons: []scenario.Addon{scenario.Flux}}
}

func (p *Prover) duplicateObject(hit check.Hit) recipe {
	if hit.Refusal == "" {
		return cannot("which of the two is applied last is a matter of chance")
	}
	return p.refused(hit)
}

// ownershipConflict cannot be refuted for an object that only the user's cluster has.
func (p *Prover) ownershipConflict(hit check.Hit) recipe {
	if hit.Refusal == "" {
		return cannot("the hook would delete the namespace in which the proof runs")
	}
	return recipe{steps: append(p.upTo(hit.Operation), helmFails(hit.Refusal))}
}

func (p *Prover) fixedName(hit check.Hit) recipe {
	second := p.install()
	second.Install.Release = "second"
	return recipe{steps: []step{p.install(), mustSucceed, second, helmFails(hit.Object.Name + "*cannot be imported")}}
}

func (p *Prover) fieldConflict(hit check.Hit) recipe {
	switch {
	case hit.Refusal != "":
		return p.refused(hit)
	case !slices.Contains(hit.Majors, 4):
		return cannot("only Helm 4 shows it as a failure; give --helm 3,4")
	case len(hit.Others) == 0:
		return cannot("it depends on who has changed the live object, which a new cluster cannot repeat")
	}
	// The scale step stands in for the autoscaler, which has no load to act on here.
	o := hit.Object
	stated, _ := kube.Field(o.Fields, "spec", "replicas").(int64)
	scale := step{Scale: &scenario.Scale{Of: o.String(), Replicas: new(int(stated) + 1), Manager: "autoscaler"}}
	steps := []step{p.install(), mustSucceed, scale, p.upgrade(), helmFails("conflict*.spec.replicas")}

	return recipe{steps: steps, major: 4}
}

func (p *Prover) blockedRollout(hit check.Hit) recipe {
	o := hit.Object
	switch {
	case p.StubImages:
		return cannot("it depends on the pod's ports, affinity or program, which the stubs do not have")
	case hit.Refusal == "":
		return cannot("it depends on the cluster's zones or on how its volumes attach, which kind cannot show")
	case p.Request.Nodes > maxNodes:
		return cannot(fmt.Sprintf("a run can arrange at most %d nodes", maxNodes))
	}
	rolls := p.upgrade()
	if p.Previous == nil || hit.Severity != finding.Error {
		// This is what kubectl rollout restart does.
		rolls = step{Patch: &scenario.Patch{
			Of: o.String(), With: `{"spec":{"template":{"metadata":{"annotations":{"shoal.local/restarted":"once"}}}}}`,
		}}
	}
	runs := step{Require: &scenario.Check{Pattern: read(timeline.Ready, o)}}
	pending := symptom(pattern{Event: "FailedScheduling", Of: o.String(), Text: hit.Refusal}, shortly)
	r := recipe{steps: p.afterInstall(runs, rolls, pending, never(read(timeline.Ready, o), 5*certain))}
	addons := subject.Addons(p.analysis.Inputs[0], p.via())
	if !slices.Contains(addons, scenario.Storage) && !slices.Contains(addons, scenario.CSI) && p.FreeCPU == 0 {
		r.nodes = p.Request.Nodes
	}
	return r
}

// leftoverHook shows that a hook which has run blocks its next run.
func (p *Prover) leftoverHook(hit check.Hit) recipe {
	hook := hit.Object
	if !hook.Runs("pre-upgrade", "post-upgrade") || !slices.Contains(hit.Majors, 3) {
		return cannot("Shoal can show it only for an upgrade's hook, under Helm 3")
	}
	var firstTry []step
	if !hook.Lingers() {
		// A Job that may start no pod fails at Helm's timeout, as it would for any other reason.
		failing := p.upgrade()
		failing.Upgrade.Timeout = 3 * certain
		firstTry = []step{
			forbidPods, quotaInForce, failing,
			{Require: &scenario.Check{Pattern: pattern{Helm: timeline.Failed}, Within: certain}},
			{Delete: &scenario.Target{Of: noPodsQuota}},
		}
	} else if !hook.Runs("pre-install", "post-install") {
		firstTry = []step{p.upgrade(), mustSucceed}
	}
	steps := slices.Concat([]step{p.install(), mustSucceed}, firstTry,
		[]step{p.upgrade(), helmFails(hook.Name + "*already exists")})
	return recipe{steps: steps, major: 3}
}

func (p *Prover) stuckFinalizer(hit check.Hit) recipe {
	o := hit.Object
	marked := step{Require: &scenario.Check{
		Pattern: read(timeline.Present, o), Field: ".metadata.finalizers", Within: 3 * shortly,
	}}
	marked.Require.Text = "["
	gone := pattern{State: "Deleted", Of: hit.Others[0].String(), Pod: 1}
	return recipe{steps: []step{
		p.install(), mustSucceed, marked, {Uninstall: p.chartless()}, mustSucceed, expect(gone, 3*shortly),
		never(read(timeline.Absent, o), 3*certain), symptom(state("Deleting", o), certain),
	}}
}

// unservedAPI speaks of the run's own cluster, which has no CRD but those that the user supplies.
func (p *Prover) unservedAPI(hit check.Hit) recipe {
	if hit.Severity == finding.Note {
		return cannot("it depends on the CRDs that your cluster has; give --existing or --kubeconfig")
	}
	return recipe{steps: append(p.upTo(hit.Operation), helmFails(hit.Refusal)), lacksKind: true}
}
