package rule

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

var rolloutCannotSurge = Rule{
	Name:         finding.RolloutCannotSurge,
	Scenario:     "cpu-deadlock",
	NeedsCluster: true,
	Summary:      "A rolling update has no room for its first new pod",
	Remedy:       stopFirst + "; or leave room for one more pod.",
	find: func(p *pass) {
		next := p.workloads(p.Upgrade, false)
		for _, w := range next {
			obstacle := p.surgeObstacles()[w.ID]
			if obstacle.what == "" || !rolloutOf(w.Object, w.replicas).startsFirst() {
				continue
			}
			severity, which := finding.Warning, "Any rollout"
			if len(p.Cluster.Nodes) == 1 && p.ifRolledNow(w.Object) == finding.Error {
				which = "This upgrade's rollout"
				if len(next) == 1 { // with several, another's rollout may make room
					severity = finding.Error
				}
			}
			p.hit(severity, w.Object, "%s of %s must start a new pod before it stops an old one. %s, so the rollout never "+
				"ends.", which, w, obstacle.what).stopsFirst().Refusal = obstacle.refusal
		}
	},
}

// obstacle is what keeps one more pod out. Only a quota has a refusal.
type obstacle struct{ what, refusal string }

// findSurgeObstacles says, for each Deployment that has no room for one more pod, what is in the way.
func (p *pass) findSurgeObstacles() map[plan.ID]obstacle {
	if p.Cluster == nil {
		return nil
	}
	free, allowances := p.leftBy(p.workloads(cmp.Or(p.Previous, p.Upgrade), false))
	obstacles := map[plan.ID]obstacle{}
	for _, w := range p.workloads(p.Upgrade, false) {
		if w.Kind != "Deployment" {
			continue
		}
		if !fitsOne(free, w) {
			obstacles[w.ID] = obstacle{what: "It requests " + compare(w, free)}
		}
		for _, a := range allowances {
			if each := a.perPod(w); each > a.left && each > 0 && w.Namespace == p.Install.Namespace {
				what := fmt.Sprintf("It takes %s of %s, and ResourceQuota/%s leaves %s",
					a.show(each), a.name, a.quota, a.show(max(0, a.left)))
				obstacles[w.ID] = obstacle{what, overQuota}
			}
		}
	}
	return obstacles
}

// leftBy gives what the nodes and the quotas have left while these workloads run.
func (p *pass) leftBy(running []workload) ([]capacity.Amount, []allowance) {
	t := p.vacate(running)
	free := slices.Clone(t.free)
	if t.pods > 0 { // the release is installed, and the cluster shows what it leaves
		for i, node := range p.Cluster.Nodes {
			free[i] = node.Free()
		}
	} else {
		for _, w := range running {
			place(free, w)
		}
	}
	allowances := p.allowances(t)
	for i, a := range allowances {
		allowances[i].left -= a.takenBy(p.inNamespace(running))
	}
	return free, allowances
}
