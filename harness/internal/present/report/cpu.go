package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

const cpuHeight = 150

// cpuChart stacks what the case's pods request on the CPU that was left to them. The rest of the node never changes.
type cpuChart struct {
	Top, Base int
	Axis      []label
	Blocks    []block
}

type block struct {
	X, Y, Width, Height int
	Kind, Label, Title  string
}

func (f *figure) drawCPU(entries []timeline.Entry) *cpuChart {
	names := map[string]string{}
	var samples []timeline.Entry
	for _, e := range entries {
		if last := len(samples) - 1; e.Type == timeline.CPU && (last < 0 || !maps.Equal(samples[last].MilliCPU, e.MilliCPU)) {
			samples = append(samples, e)
		} else if name, isPod := strings.CutPrefix(e.Object, "Pod/"); isPod {
			names[name] = podName(e)
		}
	}
	if len(samples) == 0 {
		return nil
	}
	var free, room int64
	_, _ = fmt.Sscanf(samples[0].Status, "%dm", &free) // an unreadable figure counts as none
	for _, requested := range samples[0].MilliCPU {
		room += requested
	}
	others := samples[0].MilliCPU["others"]
	room = max(1, room+free-others)
	c := &cpuChart{Top: f.Bottom + 14, Base: f.Bottom + 14 + cpuHeight}
	c.Axis = []label{
		{Y: c.Top + 10, Text: fmt.Sprintf("%dm: node full", others+room)}, {Y: c.Top + cpuHeight/2 + 4, Text: "CPU by pod"},
		{Y: c.Base, Text: fmt.Sprintf("%dm: other pods", others)},
	}
	for i, sample := range samples {
		from, to := f.x(sample.At), f.x(f.end)
		if i+1 < len(samples) {
			to = f.x(samples[i+1].At)
		}
		used := int64(0)
		stack := func(kind, name string, amount int64) {
			b := block{X: from, Width: max(1, to-from), Height: int(amount * cpuHeight / room), Kind: kind, Title: fmt.Sprintf("%s %dm", name, amount)}
			used += amount
			b.Y = c.Base - int(used*cpuHeight/room)
			if float64(len(b.Title))*letterWidth < float64(b.Width) {
				b.Label = b.Title
			}
			c.Blocks = append(c.Blocks, b)
		}
		for _, pod := range slices.Sorted(maps.Keys(sample.MilliCPU)) {
			if amount := sample.MilliCPU[pod]; pod != "others" && amount > 0 {
				stack("work", cmp.Or(names[pod], pod), amount)
			}
		}
		stack("free", "free", max(0, room-used))
	}
	return c
}

// LabelY puts a block's text inside it, or just above a thin one.
func (b block) LabelY() int {
	if b.Height < 16 {
		return b.Y - 2
	}
	return b.Y + b.Height/2 + 5
}
