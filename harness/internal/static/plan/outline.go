package plan

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// outlined are the fields that say how one release bears on another.
var outlined = [][]string{
	{"apiVersion"}, {"kind"}, {"metadata", "name"}, {"metadata", "labels"}, {"metadata", "annotations"},
	{"spec", "group"}, {"spec", "names"}, {"spec", "selector"}, {"webhooks"},
}

// Outline returns a copy that keeps only those fields, so that all the releases of a repository fit into memory. A nil
// release has a nil outline.
func (r *Release) Outline() *Release {
	if r == nil {
		return nil
	}
	outline := &Release{
		Name: r.Name, Namespace: r.Namespace, sorter: r.sorter,
		CRDs: outlines(r.CRDs), Ordinary: outlines(r.Ordinary), Hooks: outlines(r.Hooks),
	}
	outline.index()
	return outline
}

func outlines(objects []*Object) []*Object {
	copies := make([]*Object, len(objects))
	for i, o := range objects {
		copies[i] = new(*o)
		copies[i].pod, copies[i].Fields = nil, map[string]any{}
		for _, path := range outlined {
			if value := kube.Field(o.Fields, path...); value != nil {
				_ = unstructured.SetNestedField(copies[i].Fields, value, path...) // no path leads through another's value
			}
		}
	}
	return copies
}
