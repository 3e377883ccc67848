// Package check finds pitfalls in charts with no cluster: it renders, plans, and applies the rules.
package check

import (
	"cmp"
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/version"
)

// Request is one chart to check.
type Request struct {
	render.Request
	Deployers []deployer.Deployer
	Renderers *render.Pool // nil starts a process for each rendering

	Cluster  *capacity.Cluster // nil if its capacity is unknown
	Nodes    int               // that can take the pods; 0 if unknown
	Existing kube.Inventory
	// Look, if set, asks a live cluster what it has of the chart's objects.
	Look func(context.Context, []*kube.Object) (kube.Inventory, error)

	// These are as in rule.Input.
	New, Shared bool
	Unsynced    []plan.ID
}

// Helms returns the helm commands of those majors.
func Helms(majors ...int) []deployer.Deployer {
	deployers := make([]deployer.Deployer, len(majors))
	for i, major := range majors {
		deployers[i] = deployer.Helm(major)
	}
	return deployers
}

// Analysis is what was found in one chart.
type Analysis struct {
	Name   string       // the chart's
	Inputs []rule.Input // one for each deployer
	Hits   []Hit
	// Unchecked is what could not be judged in this chart, and Wanted what further flags would let be judged in any.
	Unchecked, Wanted []string
	// Lacks names the dependencies that it was rendered without.
	Lacks []string
	// ValuesDiffer says that the majors of Helm read different values from the same files.
	ValuesDiffer bool
}

// Hit is a rule's hit, with the majors of Helm that it holds for.
type Hit struct {
	rule.Hit
	Majors []int
}

// Plan renders the chart and orders it for each deployer, without applying the rules. One rendering serves them all,
// unless they would give the templates different values or render in another manner.
func Plan(ctx context.Context, r Request) (*Analysis, error) {
	r.KubeVersion = r.kubeVersion()
	a := &Analysis{}
	var decoder *plan.Decoder
	for _, d := range r.Deployers {
		if traits := d.Traits(); decoder == nil || a.ValuesDiffer || r.Manner != traits.Manner {
			r.Major, r.Manner = traits.Major, traits.Manner
			result, err := r.Renderers.Run(ctx, r.Request)
			if err != nil {
				return nil, err
			}
			a.Name, a.Lacks, a.ValuesDiffer = result.Name, result.Lacks, result.ValuesDiffer
			a.Unchecked = union(a.Unchecked, result.Unchecked)
			decoder = &plan.Decoder{Result: result, Name: r.Release, Namespace: r.Namespace}
		}
		in, err := r.input(decoder, d)
		if err != nil {
			return nil, exit.Input(err)
		}
		a.Inputs = append(a.Inputs, in)
	}
	return a, nil
}

func (r Request) kubeVersion() string { return cmp.Or(r.KubeVersion, version.Kubernetes) }

func (r Request) input(decoder *plan.Decoder, d deployer.Deployer) (in rule.Input, err error) {
	build := func(documents []render.Document) (release *plan.Release) {
		if err == nil {
			release, err = decoder.Release(documents, d)
		}
		return release
	}
	result := decoder.Result
	in = rule.Input{
		Deployer: d, Chart: result.Name, Install: build(result.Install),
		OversizeRecord: result.OversizeRecord, LookedUp: result.LookedUp,
		KubeVersion: r.KubeVersion, APIVersions: r.APIVersions, Cluster: r.Cluster, Nodes: r.Nodes,
		New: r.New, Shared: r.Shared, Unsynced: r.Unsynced,
	}
	in.Upgrade = in.Install
	if !slices.Equal(result.Install, result.Upgrade) {
		in.Upgrade = build(result.Upgrade)
	}
	if result.Again != nil {
		in.Again = build(result.Again)
	}
	if result.Previous != nil {
		in.Previous = build(result.Previous)
	}
	return in, err
}

// Run is Plan with the rules applied. The most severe hits come first.
func Run(ctx context.Context, r Request) (*Analysis, error) {
	a, err := Plan(ctx, r)
	if err != nil {
		return nil, err
	}
	// The same hit under another deployer is the one that says the same.
	type identity struct {
		rule               finding.Rule
		namespace, message string
	}
	places := map[identity]int{}
	existing, err := r.existing(ctx, a.Inputs[0])
	if err != nil {
		return nil, err
	}
	for _, in := range a.Inputs {
		in.Existing = existing
		found, major := rule.Run(in), in.Deployer.Traits().Major
		for _, hit := range found.Hits {
			id := identity{hit.Rule.Name, hit.Object.Namespace, hit.Message}
			if _, seen := places[id]; !seen {
				places[id], a.Hits = len(a.Hits), append(a.Hits, Hit{Hit: hit})
			}
			known := &a.Hits[places[id]]
			known.Majors = union(known.Majors, []int{major})
		}
		a.Unchecked, a.Wanted = union(a.Unchecked, found.Unchecked), union(a.Wanted, found.Wanted)
	}
	slices.SortStableFunc(a.Hits, func(x, y Hit) int { return y.Severity.Rank() - x.Severity.Rank() })
	return a, nil
}

// union adds the items that the list lacks, in their order.
func union[T comparable](list, more []T) []T {
	has := sets.New(list...)
	for _, item := range more {
		if !has.Has(item) {
			has.Insert(item)
			list = append(list, item)
		}
	}
	return list
}
