package graph

import (
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

// Order answers what is certain to come first among the releases of one cluster.
type Order struct {
	byID   map[plan.ID]*Release
	before map[moment]map[moment]moment // for each, the moments that precede it, with the next on the way to it
}

// moment is when a release starts, or when it is ready.
type moment struct {
	*Release
	ready bool
}

// OrderOf takes the releases of one cluster.
func OrderOf(releases []*Release) *Order {
	o := &Order{byID: map[plan.ID]*Release{}, before: map[moment]map[moment]moment{}}
	for _, r := range releases {
		o.byID[r.ID] = r
	}
	return o
}

// waitsFor lists the moments that directly precede one.
func (o *Order) waitsFor(m moment) []moment {
	earlier, others := []moment{{o.byID[m.Parent], false}}, m.After
	if m.ready {
		earlier, others = []moment{{m.Release, false}}, m.Awaits
	}
	for _, id := range others {
		earlier = append(earlier, moment{o.byID[id], true})
	}
	return slices.DeleteFunc(earlier, func(m moment) bool { return m.Release == nil })
}

func (o *Order) preceding(m moment) map[moment]moment {
	if o.before[m] == nil {
		found := map[moment]moment{}
		for queue := []moment{m}; len(queue) > 0; queue = queue[1:] {
			for _, earlier := range o.waitsFor(queue[0]) {
				if _, seen := found[earlier]; !seen {
					found[earlier], queue = queue[0], append(queue, earlier)
				}
			}
		}
		o.before[m] = found
	}
	return o.before[m]
}

// Before reports whether second cannot start until first has applied its objects.
func (o *Order) Before(first, second *Release) bool {
	_, precedes := o.preceding(moment{second, false})[moment{first, false}]
	return precedes
}

// Awaited reports whether second cannot start until first is ready.
func (o *Order) Awaited(first, second *Release) bool {
	_, precedes := o.preceding(moment{second, false})[moment{first, true}]
	return precedes
}

// Cycle lists the releases by which one waits for itself, beginning with it, or is nil. Each waits for the next.
func (o *Order) Cycle(r *Release) []*Release {
	start := moment{r, false}
	next := o.preceding(start)
	if _, waits := next[start]; !waits {
		return nil
	}
	var cycle []*Release
	for m := next[start]; m != start; m = next[m] {
		cycle = append(cycle, m.Release)
	}
	cycle = append(cycle, r)
	slices.Reverse(cycle)
	cycle = slices.Compact(cycle)
	if len(cycle) > 1 && cycle[len(cycle)-1] == r {
		return cycle[:len(cycle)-1]
	}
	return cycle
}
