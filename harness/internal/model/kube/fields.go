package kube

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// Field returns the value at the path, or nil.
func Field(fields map[string]any, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(fields, path...)
	return value
}

// Map returns the mapping at the path, or nil.
func Map(fields map[string]any, path ...string) map[string]any {
	m, _ := Field(fields, path...).(map[string]any)
	return m
}

// Maps returns the mappings of the list at the path.
func Maps(fields map[string]any, path ...string) []map[string]any {
	list, _ := Field(fields, path...).([]any)
	var maps []map[string]any
	for _, item := range list {
		if m, ok := item.(map[string]any); ok {
			maps = append(maps, m)
		}
	}
	return maps
}

// Text returns the string at the path, or "".
func Text(fields map[string]any, path ...string) string {
	s, _ := Field(fields, path...).(string)
	return s
}
