package rule

import (
	"cmp"
	"slices"
	"strings"

	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

const switchToRecreate = "To switch a Deployment that exists, first run: kubectl patch deployment NAME -p " +
	`'{"spec":{"strategy":{"type":"Recreate","rollingUpdate":null}}}'`

var fieldConflict = Rule{
	Name:     finding.FieldConflict,
	Scenario: "field-conflict",
	Summary:  "The chart sets a field that an autoscaler, a person or the API server has set too",
	Remedy: "Leave replicas out of the chart while the autoscaler is on. The upgrade that drops the field may scale " +
		"the workload to one pod until the autoscaler acts, so do it at a quiet time.",
	find: func(p *pass) {
		scalers := autoscalers(slices.Concat(p.Existing.Objects, p.Upgrade.Ordinary))
		for _, o := range p.Upgrade.Ordinary {
			conflicts := p.traits.ServerSideApply && !p.traits.ForcesConflicts
			if scaler := scalers[o.ID]; scaler != nil && rescales(scaler, o) && !p.isUnsynced(o) {
				hit := p.hit(finding.Warning, o, "%s states its replicas, which %s changes. Once it has, an upgrade undoes the "+
					"scaling, or under Helm 4 fails with a conflict.", o, scaler)
				hit.Others, hit.Field = []*plan.Object{scaler}, kube.ParsePath("spec.replicas")
				if count(o.Fields, "spec", "replicas") == 1 { // to drop a higher count would take pods away once
					hit.change(Yield, hit.Field)
				}
			} else if conflicts && o.Fields["aggregationRule"] != nil && o.Fields["rules"] != nil {
				hit := p.hit(finding.Warning, o, "%s states its rules, which Kubernetes fills in by its aggregationRule. Once "+
					"it has, an upgrade fails with a conflict.", o)
				hit.Operation, hit.Refusal, hit.Remedy = deployer.Upgrade, o.Name+"*conflict", "Leave the key rules out."
				hit.at(kube.Path{"rules"}).change(Yield, hit.Field)
			} else if conflicts {
				p.takenFields(o)
			}
			if p.traits.ServerSideApply && o.Kind == "Deployment" && recreates(o) && p.keepsRollingUpdate(o.ID) {
				hit := p.hit(finding.Error, o, "%s changes to Recreate. The API server had filled in its rollingUpdate, which "+
					"server-side apply leaves there, so the upgrade is refused.", o)
				hit.atValue(strategyField.To("type"))
				hit.Operation, hit.Refusal = deployer.Upgrade, o.Name+"*may not be specified when strategy"
				hit.Remedy = "Stay with RollingUpdate, with maxSurge: 0 and maxUnavailable: 1, which also stops an old pod " +
					"first. " + switchToRecreate
			}
		}
	},
}

// rescales reports whether the autoscaler can move the workload from the count that the chart gives it.
func rescales(scaler, workload *plan.Object) bool {
	replicas, stated := kube.Field(workload.Fields, "spec", "replicas").(int64)
	pinned := count(scaler.Fields, "spec", "minReplicas") == int(replicas) &&
		kube.Field(scaler.Fields, "spec", "maxReplicas") == replicas
	return stated && !pinned
}

// keepsRollingUpdate reports whether the installed Deployment has a part of rollingUpdate that no chart has stated.
func (p *pass) keepsRollingUpdate(id plan.ID) bool {
	if p.Previous == nil {
		return false
	}
	old := p.Previous.FindOrdinary(id)
	if old == nil || recreates(cmp.Or(p.Existing.Find(id), old)) {
		return false
	}
	stated := kube.Map(old.Fields, "spec", "strategy", "rollingUpdate")
	return stated["maxSurge"] == nil || stated["maxUnavailable"] == nil
}

// takenFields finds what the chart would change in a live object although another field manager has set it.
func (p *pass) takenFields(o *plan.Object) {
	live := p.Existing.Find(o.ID)
	if live == nil || o.Custom() || o.Kind == "Secret" || !p.owns(live) {
		return
	}
	for _, entry := range live.Manifest().GetManagedFields() {
		owned := &fieldpath.Set{}
		if entry.Manager == "helm" || entry.Subresource == "status" || entry.FieldsV1 == nil ||
			owned.FromJSON(entry.FieldsV1.GetRawReader()) != nil {
			continue
		}
		if taken := owned.Intersection(modifiedBy(o, live)); !taken.Empty() {
			hit := p.hit(finding.Error, o, "The upgrade changes %s of %s, which %q has set since. It fails with a conflict.",
				plain.SeriesOf(strings.Split(taken.String(), "\n")), o, entry.Manager)
			firstTaken, _, _ := strings.Cut(taken.String(), "\n")
			hit.atValue(kube.ParsePath(firstTaken)).Remedy = "Give the chart the value that the cluster has, or leave the field out of it. --force-conflicts " +
				"goes through too, at the cost of undoing that change."
			return
		}
	}
}

// modifiedBy gives the fields of a live object that applying the manifest would change. It is empty if either is invalid.
func modifiedBy(manifest, live *plan.Object) *fieldpath.Set {
	before, liveErr := mergeSchema().ObjectToTyped(live.Manifest(), typed.AllowDuplicates)
	applied, err := mergeSchema().ObjectToTyped(manifest.Manifest())
	if liveErr != nil || err != nil {
		return &fieldpath.Set{}
	}
	comparison, err := before.Compare(applied)
	if err != nil {
		return &fieldpath.Set{}
	}
	return comparison.Modified
}
