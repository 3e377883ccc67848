package rule

import (
	"slices"
	"strconv"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

// Change is a part of a repair, in terms of what is rendered. Package repair finds the lines that bring it about.
type Change struct {
	Action  Action
	Object  *plan.Object
	Field   kube.Path
	Entries []Entry        // for Set
	Others  []*plan.Object // for Checksum and Yield
}

// Entry is a key with its value as YAML.
type Entry struct{ Key, Value string }

// Action is a sort of change.
type Action int

// The actions.
const (
	Set        Action = iota // gives the mapping at the field these entries
	Quote                    // makes the field a string
	Yield                    // leaves the field out whenever the first of the others is rendered
	Number                   // ends the field in the release's revision
	KeepStored               // has a key of a Secret reuse the value that the cluster has
	Checksum                 // adds a checksum of each of the others to the mapping at the field
)

// at makes the first of the paths that the object has the field at fault.
func (h *Hit) at(paths ...kube.Path) *Hit {
	for _, path := range paths {
		if _, exists := path.In(h.Object.Fields); exists && len(path) > 0 {
			h.Field = path
			break
		}
	}
	return h
}

// atValue is at, where the fault is in what the field holds.
func (h *Hit) atValue(paths ...kube.Path) *Hit {
	h.ByValue = true
	return h.at(paths...)
}

// set adds to the hit's repair.
func (h *Hit) set(o *plan.Object, mapping kube.Path, entries ...Entry) *Hit {
	h.Repair = append(h.Repair, Change{Action: Set, Object: o, Field: mapping, Entries: entries})
	return h
}

func (h *Hit) annotate(o *plan.Object, key, value string) *Hit {
	return h.set(o, kube.Annotation(key).Parent(), Entry{key, value})
}

// change adds to the hit's repair an action on fields of its own object.
func (h *Hit) change(action Action, fields ...kube.Path) *Hit {
	for _, field := range fields {
		h.Repair = append(h.Repair, Change{Action: action, Object: h.Object, Field: field, Others: slices.Clone(h.Others)})
	}
	return h
}

func quoted(n int) string { return strconv.Quote(strconv.Itoa(n)) }

var (
	nameField     = kube.ParsePath("metadata.name")
	strategyField = kube.ParsePath("spec.strategy")
	rollingField  = strategyField.To("rollingUpdate")
)

// stopsFirst points at a Deployment's strategy, and repairs it so that an old pod makes room for the new one.
func (h *Hit) stopsFirst() *Hit {
	return h.atValue(rollingField.To("maxUnavailable"), strategyField.To("type"), strategyField).
		set(h.Object, rollingField, Entry{"maxSurge", "0"}, Entry{"maxUnavailable", "1"})
}
