package rule

import (
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

var lateDependency = Rule{
	Name:     finding.LateDependency,
	Scenario: "mount-race",
	Summary:  "A pod needs an object that Helm sends after it",
	Remedy: "Install that object in an earlier release, at the cost of a second release; or accept the race, which " +
		"heals. As a pre-install hook it would not be updated or uninstalled, and the upgrade that makes it one deletes it.",
	WithWaves: "Give that object a lower argocd.argoproj.io/sync-wave, at the cost of a short pause in each sync.",
	find: func(p *pass) {
		for _, o := range p.Install.Ordinary {
			late, first := blockers(o, func(need plan.Need) *plan.Object {
				other := p.Install.FindOrdinary(need.ID)
				if other == nil || other.Batch <= o.Batch || stallsItsWave(o) && other.Wave > o.Wave ||
					slices.ContainsFunc(p.Install.Find(need.ID), lingersFromPreInstall) {
					return nil
				}
				return other
			})
			if len(late) > 0 {
				hit := p.hit(finding.Warning, o, "%s sends %s before %s, which its pods need. "+
					"A pod that starts in between fails until it is tried again.", p.traits.Program, o, plain.Series(late))
				hit.Others, hit.Need = late, first
			}
		}
	},
}

func lingersFromPreInstall(o *plan.Object) bool { return o.Runs("pre-install") && o.Lingers() }

var jobNotAwaited = Rule{
	Name:     finding.JobNotAwaited,
	Scenario: "job-ordering",
	Summary:  "Workloads start without waiting for a Job of the same release",
	Remedy: "If they depend on the Job, give them an init container that waits for its result, at the cost of that " +
		"check at every start. " +
		"As a pre-install hook the Job could not use the release's Secrets, and would be left behind.",
	WithWaves: "If they depend on the Job, give them a higher argocd.argoproj.io/sync-wave than the Job and all that it " +
		"needs. The cost is that a Job which fails stops the sync.",
	find: func(p *pass) {
		eager := where(ofKind(p.Install.Ordinary, "Deployment", "StatefulSet", "DaemonSet"), func(o *plan.Object) bool {
			return len(o.Pod().InitContainers) == 0
		})
		// The workloads of another subchart, such as a database, are more likely what the Job itself waits for.
		byChart := map[string][]*plan.Object{}
		for _, o := range eager {
			byChart[chartOf(o)] = append(byChart[chartOf(o)], o)
		}
		for _, job := range ofKind(p.Install.Ordinary, "Job") {
			eager := where(byChart[chartOf(job)], func(o *plan.Object) bool { return o.Wave == job.Wave })
			if len(eager) == 0 {
				continue
			}
			even := ", even with --wait --wait-for-jobs"
			if p.traits.Waves {
				even = ", as they are of one wave"
			}
			p.hit(finding.Note, job, "%s sends %s before %s, and does not wait in between%s. Whatever needs the Job's work "+
				"starts without it.", p.traits.Program, plain.Series(eager), job, even).Others = eager
		}
	},
}

// chartOf gives the folder of the chart or the subchart that an object comes from.
func chartOf(o *plan.Object) string {
	chart, _, _ := strings.Cut(o.Template, "/templates/")
	return chart
}

var syncedSecretNeverMounted = Rule{
	Name:     finding.SyncedSecretNeverMounted,
	Scenario: "keyvault-secrets",
	Summary:  "A pod needs a Secret that is synced only while some pod mounts its class, and none does",
	Remedy: "Mount the class as a read-only CSI volume in the pod that reads the Secret. " +
		"The cost is a volume that the container " +
		"may not use, and a Secret that lasts only as long as such a pod.",
	find: func(p *pass) {
		mounted := map[plan.ID]bool{}
		for _, o := range p.Install.All() {
			for _, need := range o.Needs {
				mounted[need.ID] = true
			}
		}
		for _, o := range p.Install.All() {
			classes, first := blockers(o, func(need plan.Need) *plan.Object {
				suppliers := p.Install.Suppliers(need.ID)
				if need.Kind != "Secret" || len(suppliers) == 0 || slices.ContainsFunc(suppliers, func(s *plan.Object) bool {
					return s.Kind != "SecretProviderClass" || mounted[s.ID]
				}) {
					return nil
				}
				return suppliers[0]
			})
			if len(classes) > 0 {
				hit := p.hit(finding.Error, o,
					"%s needs %s, which the CSI driver syncs from %s only while a pod mounts that class. "+
						"No pod of the chart does, so the Secret never appears and the pods never start.", o, first.ID,
					plain.Series(classes))
				hit.Others, hit.Need = classes, first
			}
		}
	},
}
