// Package check finds pitfalls in a chart with no cluster: it renders, plans, and applies the rules.
package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/capacity"
	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/plan"
	"github.com/helm-shoal/shoal/harness/internal/render"
	"github.com/helm-shoal/shoal/harness/internal/rule"
)

// Request is one chart to check. The first of Majors renders, and each of them orders.
type Request struct {
	render.Request
	Majors []int
	Room   *rule.Room
}

// Analysis is what was found in one chart.
type Analysis struct {
	Name      string // the chart's
	Inputs    []rule.Input
	Hits      []Hit
	Unchecked []string
}

// Hit is a rule's hit, with the majors of Helm that it holds for.
type Hit struct {
	rule.Hit
	Majors []int
}

// Plan renders the chart and orders it for each major, without applying the rules.
func Plan(ctx context.Context, r Request) (*Analysis, error) {
	r.Major, r.KubeVersion = r.Majors[0], cmp.Or(r.KubeVersion, image.KubernetesVersion)
	result, err := render.Run(ctx, r.Request)
	if err != nil {
		return nil, err
	}
	a := &Analysis{Name: result.Name, Unchecked: result.Unchecked}
	decoder := &plan.Decoder{Result: result, Namespace: r.Namespace}
	for _, major := range r.Majors {
		build := func(documents []render.Document) (release *plan.Release) {
			if err == nil {
				release, err = decoder.Release(documents, major)
			}
			return release
		}
		in := rule.Input{Install: build(result.Install), Room: r.Room}
		if in.Upgrade = in.Install; !slices.Equal(result.Install, result.Upgrade) {
			in.Upgrade = build(result.Upgrade)
		}
		if result.Again != nil {
			in.Again = build(result.Again)
		}
		if r.Previous != nil {
			in.Previous = build(result.Previous)
		}
		a.Inputs = append(a.Inputs, in)
	}
	return a, fault.Input(err)
}

// Run is Plan with the rules applied.
func Run(ctx context.Context, r Request) (*Analysis, error) {
	a, err := Plan(ctx, r)
	if err != nil {
		return nil, err
	}
	index := map[string]int{}
	for i, in := range a.Inputs {
		hits, unchecked := rule.Run(in)
		for _, hit := range hits {
			key := fmt.Sprint(hit.Rule.Name, hit.Object.Namespace, hit.Message)
			if _, seen := index[key]; !seen {
				index[key], a.Hits = len(a.Hits), append(a.Hits, Hit{Hit: hit})
			}
			if known := &a.Hits[index[key]]; !slices.Contains(known.Majors, r.Majors[i]) {
				known.Majors = append(known.Majors, r.Majors[i])
			}
		}
		for _, what := range unchecked {
			if _, seen := index[what]; !seen {
				index[what], a.Unchecked = 0, append(a.Unchecked, what)
			}
		}
	}
	slices.SortStableFunc(a.Hits, func(x, y Hit) int { return y.Severity.Rank() - x.Severity.Rank() })
	return a, nil
}

// RoomWithCPU is one node with that much CPU free and no limit on memory, or nil for 0.
func RoomWithCPU(milliCPU int64) *rule.Room {
	if milliCPU == 0 {
		return nil
	}
	return rule.RoomOf(capacity.Amount{MilliCPU: milliCPU, Memory: rule.Unlimited})
}
