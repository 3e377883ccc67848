// Package rule finds pitfalls in a planned release. Rules are pure functions, and each has a live scenario.
package rule

import (
	"cmp"
	"fmt"
	"slices"
	"sync"

	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Input is one chart under one deployer. It is all that a rule sees.
type Input struct {
	Deployer         deployer.Deployer
	Chart            string // its name; "" for manifests that were rendered elsewhere
	Install, Upgrade *plan.Release
	Again            *plan.Release // Upgrade once more; nil if it cannot differ
	Previous         *plan.Release // nil without --from
	New              bool          // it has no previous revision that the user could give
	OversizeRecord   int           // as in render.Result
	LookedUp         []string      // likewise

	// What is known of the cluster.
	KubeVersion string
	APIVersions []string          // beyond those of Kubernetes itself
	Cluster     *capacity.Cluster // nil if its capacity is unknown
	Nodes       int               // that can take the pods; 0 if unknown
	Existing    plan.Existing
	// Shared says that the other releases of the cluster are known, and that Across judges what depends on them.
	Shared bool
	// Unsynced lists the objects of which the deployer leaves the data or the replicas alone. An empty name or namespace
	// stands for any.
	Unsynced []plan.ID
}

// Hit is one place where a rule applies.
type Hit struct {
	Rule     *Rule
	Severity finding.Severity
	Object   *plan.Object
	Message  string
	Remedy   string

	// Field is the one at fault, or nil for the object as a whole. ByValue says that what it holds is wrong, and not that
	// it is there.
	Field   kube.Path
	ByValue bool
	// Repair is the one safe way to mend it, or nil where that is a choice.
	Repair []Change

	// What a proof needs to know.
	Others    []*plan.Object     // what the object needs or collides with
	Need      plan.Need          // the first thing that stops its pods
	Event     string             // the hook's event
	Operation deployer.Operation // the one that fails, if that is not the install
	Release   string             // the name under which it does, if that is not the release's own
	Refusal   string             // text of the API server's error
	Guessed   bool               // it rests on what a container is thought to do
}

// Rule is one kind of pitfall.
type Rule struct {
	Name     finding.Rule
	Scenario string
	Summary  string
	Remedy   string // with its cost
	// WithWaves is the remedy under a deployer that has them, if that is another.
	WithWaves string

	NeedsPrevious, NeedsCluster bool
	// A rule has one of these: it goes over one release, or over those of a cluster.
	find   func(*pass)
	across func(*survey)
}

// All lists the rules.
var All = []*Rule{
	&lateDependency, &hookNeedsResource, &unmanagedDependency, &postHookDeadlock, &syncedSecretNeverMounted,
	&crdWithResource, &crdNotUpgraded, &immutableField, &deletedOnUpgrade, &regeneratedSecret, &staleConfig,
	&webhookNotReady, &misleadingWait, &jobNotAwaited, &insufficientCapacity, &rolloutCannotSurge,
	&blockedRollout, &fieldConflict, &ownershipConflict, &fixedName, &duplicateObject, &tooLarge, &invalidName,
	&invalidField, &duplicateKey, &unservedAPI, &leftoverHook, &quotaNeedsResources, &stuckFinalizer, &waveDeadlock,
	&unorderedRelease, &brokenDependency, &sharedObject, &movedObject,
}

// TakesCluster reports whether the rule goes over all the releases of a cluster, and not over one.
func (r *Rule) TakesCluster() bool { return r.across != nil }

// Result is what the rules made of one input.
type Result struct {
	Hits []Hit
	// Unchecked is what could not be judged in this chart, and Wanted what further flags would let be judged in any.
	Unchecked, Wanted []string
}

// pass is one rule going over one input.
type pass struct {
	Input
	Result
	traits deployer.Traits
	rule   *Rule

	// These are worked out when a rule first asks.
	usedOutsideHooks func() map[plan.ID]bool
	surgeObstacles   func() map[plan.ID]obstacle
}

const wantsPrevious = ": give the previous chart with --from"

// Run applies every rule that the input has enough for.
func Run(in Input) Result {
	in.Cluster = withOwnQuotas(in.Cluster, in.Install)
	p := &pass{Input: in, traits: in.Deployer.Traits(), Result: Result{Unchecked: slices.Clone(in.Install.Unchecked)}}
	p.usedOutsideHooks = sync.OnceValue(func() map[plan.ID]bool { return requiredByOrdinary(in.Upgrade) })
	p.surgeObstacles = sync.OnceValue(p.findSurgeObstacles)

	var lackPrevious, lackCluster []finding.Rule
	for _, p.rule = range All {
		switch {
		case p.rule.TakesCluster():
		case p.rule.NeedsPrevious && in.Previous == nil:
			lackPrevious = append(lackPrevious, p.rule.Name)
		case p.rule.NeedsCluster && in.Cluster == nil:
			lackCluster = append(lackCluster, p.rule.Name)
		default:
			p.rule.find(p)
		}
	}
	for i := range p.Hits {
		if hit := &p.Hits[i]; hit.Field == nil && hit.Need.Name != "" {
			hit.at(hit.Object.PathsTo(hit.Need.ID)...)
		}
	}
	if len(lackPrevious) > 0 && !in.New {
		p.Wanted = append(p.Wanted, plain.List(lackPrevious)+wantsPrevious)
	}
	if len(lackCluster) > 0 {
		p.Wanted = append(p.Wanted, plain.List(lackCluster)+": give --free-cpu, --free-memory, --existing or --kubeconfig")
	}
	return p.Result
}

// hit records a finding, and returns it for more detail. The pointer is good until the next call.
func (p *pass) hit(severity finding.Severity, o *plan.Object, format string, args ...any) *Hit {
	message := fmt.Sprintf(format, args...)
	hit := Hit{Rule: p.rule, Severity: severity, Object: o, Message: message, Remedy: p.rule.Remedy}
	if p.traits.Waves {
		hit.Remedy = cmp.Or(p.rule.WithWaves, hit.Remedy)
	}
	p.Hits = append(p.Hits, hit)
	return &p.Hits[len(p.Hits)-1]
}

// called gives an event of hooks the name that the deployer has for it.
func (p *pass) called(event string) string {
	if p.traits.Waves {
		return deployer.HookType(event)
	}
	return event
}

func (p *pass) isUnsynced(o *plan.Object) bool {
	return slices.ContainsFunc(p.Unsynced, func(id plan.ID) bool {
		return id.Kind == o.Kind && cmp.Or(id.Name, o.Name) == o.Name && cmp.Or(id.Namespace, o.Namespace) == o.Namespace
	})
}

// skip records something that could not be judged.
func (p *pass) skip(format string, args ...any) {
	p.Unchecked = append(p.Unchecked, fmt.Sprintf(format, args...))
}

func longLived(o *plan.Object) bool {
	return o.PodTemplate() != nil && !o.Awaited()
}

func where(objects []*plan.Object, keep func(*plan.Object) bool) []*plan.Object {
	var kept []*plan.Object
	for _, o := range objects {
		if keep(o) {
			kept = append(kept, o)
		}
	}
	return kept
}

func ofKind(objects []*plan.Object, kinds ...string) []*plan.Object {
	return where(objects, func(o *plan.Object) bool { return slices.Contains(kinds, o.Kind) })
}

// blockers gives the object behind each requirement for which blocker finds one, and the first such requirement.
func blockers(o *plan.Object, blocker func(plan.Need) *plan.Object) (others []*plan.Object, first plan.Need) {
	for _, need := range o.Required() {
		if other := blocker(need); other != nil && !slices.Contains(others, other) {
			if len(others) == 0 {
				first = need
			}
			others = append(others, other)
		}
	}
	return others, first
}

// refuse records that the API server does not take the object, with the text that follows its name in the error. That
// fails the operation, unless the object is a hook of one that is seldom run.
func (p *pass) refuse(o *plan.Object, refusal, format string, args ...any) *Hit {
	severity := finding.Error
	if o.Hook != nil && !o.Runs("pre-install", "post-install", "pre-upgrade", "post-upgrade") {
		severity = finding.Warning
	}
	hit := p.hit(severity, o, format, args...)
	hit.Refusal, hit.Operation = o.Name+"*"+refusal, operationOf(o)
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

// groupBy collects the items that have one key, in order of first appearance. One cause then gives one finding.
func groupBy[T any](items []T, key func(T) string) [][]T {
	var groups [][]T
	places := map[string]int{}
	for _, item := range items {
		k := key(item)
		if _, seen := places[k]; !seen {
			places[k], groups = len(groups), append(groups, nil)
		}
		groups[places[k]] = append(groups[places[k]], item)
	}
	return groups
}

// likewise ends the message about the first of a group by naming the others, if there are any.
func likewise[T fmt.Stringer](group []T) string {
	if len(group) < 2 {
		return ""
	}
	return " The same holds for " + plain.Series(group[1:]) + "."
}

func first(objects []*plan.Object) *plan.Object {
	if len(objects) == 0 {
		return nil
	}
	return objects[0]
}
