package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/plan"
	"github.com/helm-shoal/shoal/harness/internal/rule"
)

// Order is the JSON of `shoal order`.
type Order struct {
	FormatVersion int          `json:"formatVersion"`
	Helm          int          `json:"helm"`
	Install       []OrderBatch `json:"install"`
	Upgrade       []OrderBatch `json:"upgrade"`
	Uninstall     []OrderBatch `json:"uninstall"`
	LeftBehind    []string     `json:"leftBehind"`
	Unchecked     []string     `json:"unchecked"`
}

// OrderBatch is what Helm sends before it goes on.
type OrderBatch struct {
	Phase   string        `json:"phase"`
	Verb    string        `json:"verb"`
	Objects []OrderObject `json:"objects"`
	Waits   string        `json:"waits,omitempty"`
}

// OrderObject is one object, with what its pods need.
type OrderObject struct {
	Object   string      `json:"object"`
	Template string      `json:"template"`
	Weight   *int        `json:"weight,omitempty"`
	Needs    []OrderNeed `json:"needs,omitempty"`
}

// OrderNeed says when something that a pod needs comes: earlier, later, elsewhere (it is not in the chart), or
// from a controller.
type OrderNeed struct {
	Object string `json:"object"`
	Comes  string `json:"comes"`
}

// OrderOf lays out what Helm will do with the chart.
func OrderOf(in rule.Input, unchecked []string) (Order, error) {
	uninstall, err := in.Install.Uninstall()
	before := in.Previous
	if before == nil {
		before = in.Install
	}
	o := Order{
		FormatVersion: 1, Helm: in.Install.Major, LeftBehind: []string{}, Unchecked: slices.Concat([]string{}, unchecked, in.Install.Unchecked),
		Install:   describe(in.Install, in.Install.Install(), nil),
		Upgrade:   describe(in.Upgrade, in.Upgrade.Upgrade(in.Previous), before),
		Uninstall: describe(in.Install, uninstall, in.Install),
	}
	if o.Unchecked == nil {
		o.Unchecked = []string{}
	}
	for _, left := range in.Install.LeftBehind() {
		o.LeftBehind = append(o.LeftBehind, left.String())
	}
	return o, err
}

// describe goes through the batches, keeping track of what exists. before is what is installed at the start.
func describe(release *plan.Release, batches []plan.Batch, before *plan.Release) []OrderBatch {
	exists := map[plan.ID]bool{}
	if before != nil {
		for _, o := range before.All() {
			exists[o.ID] = exists[o.ID] || o.Hook == nil || o.Runs("pre-install", "post-install") && o.Lingers()
		}
	}
	described := []OrderBatch{}
	for _, batch := range batches {
		d := OrderBatch{Phase: batch.Phase, Verb: batch.Verb, Waits: batch.Waits}
		for _, o := range batch.Objects {
			object := OrderObject{Object: o.String(), Template: o.Template}
			if o.Hook != nil {
				object.Weight = &o.Hook.Weight
			}
			for _, need := range o.Required() {
				if batch.Verb != "delete" {
					object.Needs = append(object.Needs, OrderNeed{need.String(), comes(release, need.ID, exists)})
				}
			}
			d.Objects = append(d.Objects, object)
		}
		for _, o := range batch.Objects {
			exists[o.ID] = batch.Verb != "delete"
		}
		described = append(described, d)
	}
	return described
}

func comes(release *plan.Release, id plan.ID, exists map[plan.ID]bool) string {
	switch {
	case exists[id]:
		return "earlier"
	case len(release.Find(id)) > 0:
		return "later"
	case len(release.Makers(id)) > 0:
		return "controller"
	}
	return "elsewhere"
}

// Text writes the named operations, or all of them.
func (o Order) Text(width int, only ...string) string {
	var b strings.Builder
	for _, operation := range []struct {
		name    string
		batches []OrderBatch
	}{{"install", o.Install}, {"upgrade", o.Upgrade}, {"uninstall", o.Uninstall}} {
		if len(only) > 0 && !slices.Contains(only, operation.name) {
			continue
		}
		fmt.Fprintf(&b, "helm %s (Helm %d)\n", operation.name, o.Helm)
		for i, batch := range operation.batches {
			if i == 0 || operation.batches[i-1].Phase != batch.Phase {
				fmt.Fprintf(&b, "  %s\n", batch.heading())
			}
			b.WriteString(batch.text(i+1, width))
		}
		if operation.name == "uninstall" && len(o.LeftBehind) > 0 {
			b.WriteString(plain.Wrap("  left behind: ", strings.Join(o.LeftBehind, ", "), width))
		}
		b.WriteString("\n")
	}
	for _, what := range o.Unchecked {
		b.WriteString(plain.Wrap("Not checked: ", plain.Line(what), width))
	}
	return strings.TrimRight(b.String(), "\n") + "\n"
}

func (b OrderBatch) heading() string {
	switch b.Phase {
	case "crds":
		return "crds/"
	case "removed":
		return "delete what the chart no longer has"
	case "resources":
		return b.Verb + " the release's objects, kind by kind"
	}
	return b.Phase + " hooks, one at a time"
}

var needNotes = map[string]string{"later": "  <-- NOT THERE YET", "elsewhere": " (not in the chart)", "controller": " (a controller makes it)"}

func (b OrderBatch) text(number, width int) string {
	var text strings.Builder
	label := fmt.Sprintf("%5d  ", number)
	for _, o := range b.Objects {
		if text.WriteString(label + plain.Line(o.Object)); o.Weight != nil {
			fmt.Fprintf(&text, "  (weight %d)", *o.Weight)
		}
		text.WriteString("\n")
		for _, need := range o.Needs {
			text.WriteString("         needs " + plain.Line(need.Object) + needNotes[need.Comes] + "\n")
		}
		label = "       "
	}
	if b.Waits != "" {
		text.WriteString(plain.Wrap("       ", "then waits "+b.Waits, width))
	}
	return text.String()
}
