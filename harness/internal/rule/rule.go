// Package rule finds pitfalls in a planned release. Rules are pure functions, and each has a live scenario.
package rule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/plan"
)

// Severity says how sure and how bad a finding is.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // it will fail or lose data
	Warning Severity = "warning" // a race that heals, or something that depends on flags or on the cluster
	Note    Severity = "note"    // a guess at intent
)

// Never is a threshold that no finding reaches.
const Never Severity = "never"

// Rank is higher for the more severe.
func (s Severity) Rank() int { return slices.Index([]Severity{Note, Warning, Error, Never}, s) }

// Input is one chart under one major of Helm.
type Input struct {
	Install, Upgrade *plan.Release
	Again            *plan.Release // Upgrade once more; nil if it cannot differ
	Previous         *plan.Release // nil without --from
	Room             *Room         // nil if the cluster's capacity is unknown
}

// Hit is one place where a rule applies.
type Hit struct {
	Rule     *Rule
	Severity Severity
	Object   *plan.Object
	Message  string
	Remedy   string

	// What a proof needs to know.
	Others  []*plan.Object // what the object needs or collides with
	Need    plan.Need      // the first thing that stops its pods
	Event   string         // the hook's event
	Refusal string         // text of the API server's error
	Guessed bool           // it rests on what a container is thought to do
}

// Rule is one kind of pitfall.
type Rule struct {
	Name     string
	Scenario string
	Summary  string
	Remedy   string // with its cost

	needsPrevious, needsRoom bool
	find                     func(*pass)
}

// All lists the rules.
var All = []*Rule{
	&lateDependency, &hookNeedsResource, &unmanagedDependency, &postHookDeadlock, &syncedSecretNeverMounted,
	&crdWithResource, &crdNotUpgraded, &immutableField, &deletedOnUpgrade, &regeneratedSecret, &staleConfig,
	&webhookNotReady, &misleadingWait, &jobNotAwaited, &insufficientCapacity, &rolloutCannotSurge,
}

// Names lists the rules' names.
func Names() []string {
	names := make([]string, len(All))
	for i, r := range All {
		names[i] = r.Name
	}
	return names
}

// pass is one rule going over one input.
type pass struct {
	Input
	rule      *Rule
	hits      []Hit
	used      map[plan.ID]bool // by ordinary workloads after the upgrade; filled when first asked
	unchecked []string
}

// Run applies every rule, and also says what could not be judged.
func Run(in Input) (hits []Hit, unchecked []string) {
	p := &pass{Input: in, unchecked: slices.Clone(in.Install.Unchecked)}
	var needPrevious, needRoom []string
	for _, p.rule = range All {
		switch {
		case p.rule.needsPrevious && in.Previous == nil:
			needPrevious = append(needPrevious, p.rule.Name)
		case p.rule.needsRoom && in.Room == nil:
			needRoom = append(needRoom, p.rule.Name)
		default:
			p.rule.find(p)
		}
	}
	if len(needPrevious) > 0 {
		p.skip("%s: give the previous chart with --from", strings.Join(needPrevious, ", "))
	}
	if len(needRoom) > 0 {
		p.skip("%s: give --free-cpu, --free-memory or --kubeconfig", strings.Join(needRoom, ", "))
	}
	return p.hits, p.unchecked
}

// hit records a finding, and returns it for more detail. The pointer is good until the next call.
func (p *pass) hit(severity Severity, o *plan.Object, format string, args ...any) *Hit {
	p.hits = append(p.hits, Hit{Rule: p.rule, Severity: severity, Object: o, Message: fmt.Sprintf(format, args...), Remedy: p.rule.Remedy})
	return &p.hits[len(p.hits)-1]
}

func (p *pass) skip(format string, args ...any) {
	p.unchecked = append(p.unchecked, fmt.Sprintf(format, args...))
}

// list joins names as a sentence does, and cuts a long list short.
func list[T any](items []T) string {
	const most = 5
	var names []string
	for _, item := range items[:min(len(items), most)] {
		names = append(names, fmt.Sprint(item))
	}
	if len(items) > most {
		names = append(names, fmt.Sprintf("%d more", len(items)-most))
	}
	if last := len(names) - 1; last > 0 {
		return strings.Join(names[:last], ", ") + " and " + names[last]
	}
	return strings.Join(names, "")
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
			if others = append(others, other); len(others) == 1 {
				first = need
			}
		}
	}
	return others, first
}

// NeedsRoom reports whether the rule judges by the cluster's capacity.
func (r Rule) NeedsRoom() bool { return r.needsRoom }
