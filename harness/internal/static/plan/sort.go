package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// Sorter tells hooks from ordinary objects, and puts each into the order in which a deployer sends them.
type Sorter interface {
	// Sort takes one document for each name of a file.
	Sort(files map[string]string, uninstall bool) (Sorted, error)
	// Spares reports whether an upgrade that drops the object leaves it in the cluster.
	Spares(*Object) bool
}

// Sorted names the files in their order.
type Sorted struct {
	Hooks    []SortedHook
	Ordinary []SortedFile
}

// SortedFile is the ordinary object in one file.
type SortedFile struct {
	File string
	Wave int
}

// SortedHook is the hook in one file.
type SortedHook struct {
	Hook
	Name, File string
}

// sort gives the sorter only what it reads of each document, which saves parsing large CRDs again. It returns the
// objects by the name of their file. Those names keep the documents' order.
func (r *Release) sort(uninstall bool) (Sorted, map[string][]*Object, error) {
	files, objects := map[string]string{}, map[string][]*Object{}
	for i, doc := range r.documents {
		if len(doc.objects) == 0 {
			continue
		}
		head, err := kube.Encode(map[string]any{
			"kind": doc.fields["kind"],
			"metadata": map[string]any{
				"name":        kube.Field(doc.fields, "metadata", "name"),
				"annotations": kube.Field(doc.fields, "metadata", "annotations"),
			},
		})
		if err != nil {
			return Sorted{}, nil, err
		}
		name := fmt.Sprintf("%08d %s", i, strings.ReplaceAll(doc.Template, "/_", "/"))
		files[name], objects[name] = string(head), doc.objects
	}
	sorted, err := r.sorter.Sort(files, uninstall)
	return sorted, objects, err
}

// order fills in Ordinary and Hooks.
func (r *Release) order() error {
	sorted, objects, err := r.sort(false)
	if err != nil {
		return err
	}
	last := &Object{}
	for _, file := range sorted.Ordinary {
		for _, o := range objects[file.File] {
			if o.Batch, o.Wave = last.Batch, file.Wave; o.Kind != last.Kind || o.Wave != last.Wave {
				o.Batch++
			}
			last, r.Ordinary = o, append(r.Ordinary, o)
		}
	}
	for position, hook := range sorted.Hooks {
		hook.Position = position
		for _, o := range objects[hook.File] {
			o.Hook, o.Wave, r.Hooks = &hook.Hook, hook.Weight, append(r.Hooks, o)
		}
	}

	for _, doc := range r.documents {
		for _, o := range doc.objects {
			if o.Hook == nil && o.Batch == 0 {
				r.Unchecked = append(r.Unchecked,
					fmt.Sprintf("%s, which Helm skips since it knows no hook %q", o, o.Annotation("helm.sh/hook")))
			}
		}
	}
	return nil
}

// UninstallOrder lists the ordinary objects in the order in which they are deleted.
func (r *Release) UninstallOrder() ([]*Object, error) {
	sorted, objects, err := r.sort(true)
	var ordinary []*Object
	for _, file := range sorted.Ordinary {
		ordinary = append(ordinary, objects[file.File]...)
	}
	return ordinary, err
}

// Drops lists what the step from previous to this release deletes. previous may be nil.
func (r *Release) Drops(previous *Release) []*Object {
	if previous == nil {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(previous.Ordinary), func(o *Object) bool {
		return r.FindOrdinary(o.ID) != nil || r.sorter.Spares(o)
	})
}

// LeftBehind lists what is still there after an install and an uninstall.
func (r *Release) LeftBehind() []*Object {
	return slices.DeleteFunc(r.All(), func(o *Object) bool {
		if o.Hook == nil {
			return !o.InCRDs && !o.Kept()
		}
		ran := o.Runs("pre-install", "post-install", "pre-delete", "post-delete")
		return !ran || !o.Lingers() && o.Kind != kube.CRD // Helm never deletes a CRD that is a hook
	})
}
