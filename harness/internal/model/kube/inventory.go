package kube

import (
	"cmp"
	"fmt"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Inventory is objects that a cluster already has.
type Inventory struct {
	Objects []*Object
	// Serves says, for the kinds that a live cluster was asked about, whether it serves them. A file cannot tell.
	Serves map[schema.GroupVersionKind]bool
}

// OfKind gives those of its objects, as their Go type, that have that kind and are in the namespace or name none.
func OfKind[T any](inventory Inventory, kind, namespace string) ([]T, error) {
	var all []T
	for _, o := range inventory.Objects {
		if o.GetKind() != kind || cmp.Or(o.GetNamespace(), namespace) != namespace {
			continue
		}
		typed, err := As[T](o)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", Name(o), err)
		}
		all = append(all, *typed)
	}
	return all, nil
}
