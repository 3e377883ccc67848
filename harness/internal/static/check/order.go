package check

import (
	"cmp"
	"reflect"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
)

// Order is the JSON of `shoal order`.
type Order struct {
	FormatVersion int          `json:"formatVersion"`
	Helm          int          `json:"helm"`
	Install       []OrderBatch `json:"install"`
	Upgrade       []OrderBatch `json:"upgrade"`
	Rollback      []OrderBatch `json:"rollback"`
	Test          []OrderBatch `json:"test"`
	Uninstall     []OrderBatch `json:"uninstall"`
	// Restarts lists the workloads whose pods the upgrade replaces, and Stays those whose pods it leaves running.
	Restarts   []string `json:"restarts"`
	Stays      []string `json:"stays"`
	LeftBehind []string `json:"leftBehind"`
	Unchecked  []string `json:"unchecked"`

	Deployer deployer.Traits `json:"-"`
	// Compared says that the upgrade starts from a previous chart, and not from the same one.
	Compared bool `json:"-"`
}

// OrderBatch is what a deployer sends before it goes on.
type OrderBatch struct {
	Phase   string        `json:"phase"`
	Verb    string        `json:"verb"`
	Objects []OrderObject `json:"objects"`
	Waits   string        `json:"waits,omitempty"`
}

// OrderObject is one object, with what its pods need.
type OrderObject struct {
	Object   string `json:"object"`
	Template string `json:"template"`
	Weight   *int   `json:"weight,omitempty"`
	// Deleted lists a hook's delete policies, with Helm's default where it has none.
	Deleted []string    `json:"deleted,omitempty"`
	Needs   []OrderNeed `json:"needs,omitempty"`
}

// OrderNeed says when something that a pod needs comes.
type OrderNeed struct {
	Object string `json:"object"`
	Comes  Comes  `json:"comes"`
}

// Comes is when an object arrives, seen from a pod that needs it.
type Comes string

// The values of Comes.
const (
	Earlier        Comes = "earlier"
	Later          Comes = "later"
	Elsewhere      Comes = "elsewhere" // it is not in the chart
	FromController Comes = "controller"
)

// Batches returns those of one operation.
func (o *Order) Batches(operation deployer.Operation) *[]OrderBatch {
	switch operation {
	case deployer.Install:
		return &o.Install
	case deployer.Upgrade:
		return &o.Upgrade
	case deployer.Rollback:
		return &o.Rollback
	case deployer.Test:
		return &o.Test
	default:
		return &o.Uninstall
	}
}

// OrderOf lays out what the input's deployer will do with the chart.
func OrderOf(in rule.Input, unchecked []string) (Order, error) {
	traits, installed := in.Deployer.Traits(), cmp.Or(in.Previous, in.Install)
	o := Order{
		FormatVersion: 1,
		Helm:          traits.Major,
		Restarts:      []string{},
		Stays:         []string{},
		LeftBehind:    []string{},
		Unchecked:     append([]string{}, slices.Concat(unchecked, in.Install.Unchecked)...),
		Deployer:      traits,
		Compared:      in.Previous != nil,
	}
	for _, step := range []struct {
		operation deployer.Operation
		to, from  *plan.Release
	}{
		{deployer.Install, in.Install, nil},
		{deployer.Upgrade, in.Upgrade, installed},
		{deployer.Rollback, installed, in.Upgrade},
		{deployer.Test, in.Install, in.Install},
		{deployer.Uninstall, in.Install, in.Install},
	} {
		batches, err := in.Deployer.Phases(step.operation, step.to, step.from)
		if err != nil {
			return o, err
		}
		*o.Batches(step.operation) = describe(step.to, batches, step.from)
	}

	for _, w := range in.Upgrade.Ordinary {
		old := installed.FindOrdinary(w.ID)
		if old == nil || !slices.Contains([]string{"Deployment", "StatefulSet", "DaemonSet"}, w.Kind) {
			continue
		}
		onDelete := kube.Text(w.Fields, "spec", "updateStrategy", "type") == "OnDelete"
		if onDelete || reflect.DeepEqual(old.PodTemplate(), w.PodTemplate()) {
			o.Stays = append(o.Stays, w.String())
		} else {
			o.Restarts = append(o.Restarts, w.String())
		}
	}
	for _, left := range in.Install.LeftBehind() {
		o.LeftBehind = append(o.LeftBehind, left.String())
	}
	return o, nil
}

// describe goes through the batches, keeping track of what exists. before is what is installed at the start, or nil.
func describe(release *plan.Release, batches []deployer.Batch, before *plan.Release) []OrderBatch {
	exists := map[plan.ID]bool{}
	if before != nil {
		for _, o := range before.All() {
			exists[o.ID] = exists[o.ID] || o.Hook == nil || o.Runs("pre-install", "post-install") && o.Lingers()
		}
	}
	described := []OrderBatch{}
	for _, batch := range batches {
		d, deletes := OrderBatch{Phase: batch.Phase, Verb: batch.Verb, Waits: batch.Waits}, batch.Verb == "delete"
		for _, o := range batch.Objects {
			object := OrderObject{Object: o.String(), Template: o.Template}
			if o.Hook != nil {
				object.Weight, object.Deleted = &o.Hook.Weight, o.DeletePolicies()
			}
			for _, need := range o.Required() {
				if !deletes {
					object.Needs = append(object.Needs, OrderNeed{need.String(), comes(release, need.ID, exists)})
				}
			}
			d.Objects = append(d.Objects, object)
		}
		for _, o := range batch.Objects {
			exists[o.ID] = !deletes
		}
		described = append(described, d)
	}
	return described
}

func comes(release *plan.Release, id plan.ID, exists map[plan.ID]bool) Comes {
	switch {
	case exists[id]:
		return Earlier
	case len(release.Find(id)) > 0:
		return Later
	case len(release.Makers(id)) > 0:
		return FromController
	}
	return Elsewhere
}
