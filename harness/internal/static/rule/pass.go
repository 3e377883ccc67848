package rule

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"k8s.io/kube-openapi/pkg/validation/spec"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// pass takes the rules over one owner, one after another, and collects their hits.
type pass struct {
	change.Owner
	traits deployer.Traits
	rule   *Rule // the one that is running
	hits   []Hit

	// These are worked out when a rule first asks.
	usedOutsideHooks func() map[plan.ID]bool
	surgeObstacles   func() map[plan.ID]obstacle
	// installed and next are the workloads that run before and after the change.
	installed, next func() []workload
	schemas         map[versionOfCRD]*spec.Schema

	flaws knownFlaws
}

const wantsPrevious = ": give the previous chart with --from"

const wantsCapacity = ": give --free-cpu, --free-memory, --existing or --kubeconfig"

func newPass(owner *change.Owner) *pass {
	p := &pass{Owner: *owner, traits: owner.Deployer.Traits(), schemas: map[versionOfCRD]*spec.Schema{}}
	p.Gaps = slices.Clip(p.Gaps) // so that adding to them leaves the owner's as they are
	p.Capacity = withOwnQuotas(p.Capacity, p.Install)
	p.usedOutsideHooks = sync.OnceValue(func() map[plan.ID]bool { return requiredByOrdinary(p.Upgrade) })
	p.surgeObstacles = sync.OnceValue(p.findSurgeObstacles)
	running := cmp.Or(p.Previous, p.Upgrade) // if the previous revision is not known, it is taken to be the same
	p.installed = sync.OnceValue(func() []workload { return p.lastingWorkloads(running) })
	p.next = sync.OnceValue(func() []workload { return p.lastingWorkloads(p.Upgrade) })
	return p
}

// run applies each rule for one owner. Those that lack an input, such as the previous chart, are listed among the gaps.
func run(owner *change.Owner, flaws knownFlaws) ([]Hit, []finding.Gap) {
	p := newPass(owner)
	p.flaws = flaws
	var lackPrevious, lackCapacity []finding.Rule
	for _, r := range All {
		needsChart := p.traits.TakesPlainManifests && !r.JudgesPlainManifests
		if r.TakesCluster() || needsChart {
			continue
		}
		switch {
		case r.NeedsPrevious && p.Previous == nil:
			lackPrevious = append(lackPrevious, r.Name)
		case r.NeedsCapacity && p.Capacity == nil:
			lackCapacity = append(lackCapacity, r.Name)
		default:
			p.rule = r
			r.find(p)
		}
	}
	p.pointAtNeeds()
	if len(lackPrevious) > 0 && !p.New {
		p.leaveOut(finding.NotGiven, plain.List(lackPrevious)+wantsPrevious)
	}
	if len(lackCapacity) > 0 {
		p.leaveOut(finding.NotGiven, plain.List(lackCapacity)+wantsCapacity)
	}
	return p.hits, p.Gaps
}

// pointAtNeeds gives a field to each hit that is about a need and has none yet: the one that names the needed object,
// such as a volume's secretName.
func (p *pass) pointAtNeeds() {
	for i := range p.hits {
		hit := &p.hits[i]
		isAboutNeed := hit.Need.Name != ""
		if isAboutNeed && hit.Field == nil {
			hit.at(hit.Object.PathsTo(hit.Need.ID)...)
		}
	}
}

// hit records a finding, and returns it for more detail. The pointer is good until the next call.
func (p *pass) hit(severity finding.Severity, o *plan.Object, format string, args ...any) *Hit {
	message := fmt.Sprintf(format, args...)
	p.hits = append(p.hits, p.rule.hit(p.traits, severity, o, message))
	return &p.hits[len(p.hits)-1]
}

// wholeRelease stands for the release in a hit that is about none of its objects.
func (p *pass) wholeRelease() *plan.Object {
	return &plan.Object{ID: plan.ID{Kind: "Release", Namespace: p.Install.Namespace, Name: p.Install.Name}}
}

// isChosen reports whether the user has given that very text as a value, and so must have meant it.
func (p *pass) isChosen(text string) bool {
	return p.Values.HasText(func(given string) bool { return given == text })
}

// called gives the deployer's own name for a hook's event. Argo CD, for one, calls post-install PostSync.
func (p *pass) called(event string) string {
	if p.traits.ReadsSyncAnnotations {
		return deployer.HookType(event)
	}
	return event
}

// isUnsynced reports whether the deployer leaves a field of the object alone.
func (p *pass) isUnsynced(o *plan.Object, field kube.Path) bool {
	for _, unsynced := range p.Unsynced {
		if unsynced.Covers(o.ID, field) {
			return true
		}
	}
	return false
}

// skip records something that manifests cannot decide.
func (p *pass) skip(format string, args ...any) {
	p.leaveOut(finding.Undecidable, fmt.Sprintf(format, args...))
}

func (p *pass) leaveOut(cause finding.Cause, what string) {
	p.Gaps = append(p.Gaps, finding.Gap{Cause: cause, What: what})
}

// refuse records that the API server does not take the object. The refusal is what its error says after the object's
// name, such as "Too long". It is only a warning for a hook that no install or upgrade runs.
func (p *pass) refuse(o *plan.Object, refusal, format string, args ...any) *Hit {
	severity := finding.Error
	if o.Hook != nil && !o.Runs("pre-install", "post-install", "pre-upgrade", "post-upgrade") {
		severity = finding.Warning
	}
	hit := p.hit(severity, o, format, args...)
	hit.Refusal = withGaps(o.Name, refusal)
	hit.Operation = operationOf(o)
	return hit
}

// operationOf gives the first operation of a release's life that sends the object.
func operationOf(o *plan.Object) deployer.Operation {
	switch {
	case o.Hook == nil || o.Runs("pre-install", "post-install"):
		return deployer.Install
	case o.Runs("pre-upgrade", "post-upgrade"):
		return deployer.Upgrade
	case o.Runs("pre-rollback", "post-rollback"):
		return deployer.Rollback
	case o.Runs("test"):
		return deployer.Test
	}
	return deployer.Uninstall
}
