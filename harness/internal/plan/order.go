package plan

import (
	"slices"
)

// Batch is what Helm sends before it goes on to the next.
type Batch struct {
	Phase   string // crds, a hook's event, resources, or removed
	Verb    string // create, update or delete
	Objects []*Object
	Waits   string // what Helm waits for afterwards; "" for nothing
}

// Install lists the batches of `helm install`.
func (r *Release) Install() []Batch {
	var batches []Batch
	for i, o := range r.CRDs {
		if last := len(batches) - 1; i > 0 && r.CRDs[i-1].Template == o.Template && r.CRDs[i-1].Kind == o.Kind {
			batches[last].Objects = append(batches[last].Objects, o)
		} else {
			batches = append(batches, Batch{Phase: "crds", Verb: "create", Objects: []*Object{o}})
		}
	}
	return slices.Concat(waiting(batches, "until the CRDs are established"), r.hooks("pre-install"),
		waiting(byKind("resources", "create", r.Ordinary), readiness), r.hooks("post-install"))
}

const readiness = "with --wait, until all of them are ready; with --wait-for-jobs also for Jobs"

// Upgrade lists the batches of `helm upgrade`. previous may be nil. Helm goes through these objects one at a
// time, and leaves the crds folder alone.
func (r *Release) Upgrade(previous *Release) []Batch {
	var removed []*Object
	if previous != nil {
		removed = slices.DeleteFunc(slices.Clone(previous.Ordinary), func(o *Object) bool { return r.FindOrdinary(o.ID) != nil || o.Kept() })
	}
	return slices.Concat(r.hooks("pre-upgrade"),
		waiting(slices.Concat(byKind("resources", "update", r.Ordinary), byKind("removed", "delete", removed)), readiness), r.hooks("post-upgrade"))
}

// Uninstall lists the batches of `helm uninstall`.
func (r *Release) Uninstall() ([]Batch, error) {
	_, ordinary, err := r.sort(true)
	return slices.Concat(r.hooks("pre-delete"),
		waiting(byKind("resources", "delete", slices.DeleteFunc(ordinary, (*Object).Kept)), "with --wait, until all of them are gone"),
		r.hooks("post-delete")), err
}

// LeftBehind lists what is still there after an install and an uninstall.
func (r *Release) LeftBehind() []*Object {
	return slices.DeleteFunc(r.All(), func(o *Object) bool {
		if o.Hook != nil {
			return !o.Runs("pre-install", "post-install", "pre-delete", "post-delete") || !o.Lingers() && o.Kind != "CustomResourceDefinition"
		}
		return !o.InCRDs && !o.Kept()
	})
}

func waiting(batches []Batch, waits string) []Batch {
	if len(batches) > 0 {
		batches[len(batches)-1].Waits = waits
	}
	return batches
}

func byKind(phase, verb string, objects []*Object) []Batch {
	var batches []Batch
	for i, o := range objects {
		if i == 0 || objects[i-1].Kind != o.Kind {
			batches = append(batches, Batch{Phase: phase, Verb: verb})
		}
		batches[len(batches)-1].Objects = append(batches[len(batches)-1].Objects, o)
	}
	return batches
}

// Awaited reports whether Helm waits for the object to finish when it is a hook.
func (o *Object) Awaited() bool { return o.Kind == "Job" || o.Kind == "Pod" }

func (r *Release) hooks(event string) []Batch {
	var batches []Batch
	for _, o := range r.Hooks {
		if !o.Runs(event) {
			continue
		}
		batch := Batch{Phase: event, Verb: "create", Objects: []*Object{o}}
		if o.Awaited() {
			batch.Waits = "until it has finished"
		}
		batches = append(batches, batch)
	}
	return batches
}
