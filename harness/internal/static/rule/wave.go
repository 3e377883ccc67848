package rule

import (
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

const waveAnnotation = "argocd.argoproj.io/sync-wave"

var waveDeadlock = Rule{
	Name:     finding.WaveDeadlock,
	Scenario: "argocd-waves",
	Summary:  "A wave cannot become healthy without an object of a later one",
	Remedy: "Give that object an argocd.argoproj.io/sync-wave no higher than that of its user. An object with no wave " +
		"is in wave 0.",
	find: func(p *pass) {
		if !p.traits.Waves {
			return
		}
		synced := where(p.Install.All(), isSynced)
		for _, o := range where(synced, stallsItsWave) {
			late, first := blockers(o, func(need plan.Need) *plan.Object {
				suppliers := p.Install.Suppliers(need.ID)
				if p.Existing.Find(need.ID) != nil || slices.ContainsFunc(suppliers, func(s *plan.Object) bool {
					return !isSynced(s) || s.Wave <= o.Wave
				}) {
					return nil
				}
				return first(suppliers)
			})
			if len(late) > 0 {
				hit := p.hit(finding.Error, o, "%s is in wave %d and needs %s, of wave %d. %s sends that wave only when this "+
					"one is healthy, so the first sync never ends.", o, o.Wave, plain.Series(late), late[0].Wave, p.traits.Program)
				hit.Others, hit.Need = late, first
				for _, needed := range late {
					hit.annotate(needed, waveAnnotation, quoted(o.Wave))
				}
			}
		}
		p.earlyClaims(synced)
	},
}

// isSynced reports whether the object is sent in the main phase of a sync.
func isSynced(o *plan.Object) bool { return o.Hook == nil || o.Runs(deployer.SyncEvent) }

// stallsItsWave reports whether the object is unhealthy until its pods have started.
func stallsItsWave(o *plan.Object) bool {
	return o.PodTemplate() != nil && o.Kind != "CronJob" && count(o.Fields, "spec", "replicas") > 0
}

// earlyClaims finds a claim that is healthy only once a pod of a later wave has had it bound.
func (p *pass) earlyClaims(synced []*plan.Object) {
	for _, claim := range ofKind(synced, "PersistentVolumeClaim") {
		users := where(p.Install.All(), func(o *plan.Object) bool {
			return slices.ContainsFunc(o.Needs, func(n plan.Need) bool { return n.ID == claim.ID })
		})
		inTime := slices.ContainsFunc(users, func(o *plan.Object) bool { return isSynced(o) && o.Wave <= claim.Wave })
		if len(users) == 0 || inTime || p.bindsAtOnce(claim) || p.Existing.Find(claim.ID) != nil {
			continue
		}
		hit := p.hit(finding.Warning, claim, "%s is sent before %s, the first to mount it. With a storage class that waits "+
			"for the first consumer, as most do, it stays Pending and the first sync never ends.", claim, users[0])
		hit.Others, hit.Remedy = users[:1], "Put the claim into the wave of the pod that mounts it."
		if hit.atValue(kube.Annotation(waveAnnotation)); isSynced(users[0]) {
			hit.annotate(claim, waveAnnotation, quoted(users[0].Wave))
		}
	}
}
