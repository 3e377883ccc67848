package kube

import (
	"encoding/base64"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

var templatePaths = map[string][]string{
	"Pod":                   {},
	"Deployment":            {"spec", "template"},
	"StatefulSet":           {"spec", "template"},
	"DaemonSet":             {"spec", "template"},
	"ReplicaSet":            {"spec", "template"},
	"ReplicationController": {"spec", "template"},
	"Job":                   {"spec", "template"},
	"CronJob":               {"spec", "jobTemplate", "spec", "template"},
}

// MakesPods reports whether objects of the kind are, or create, pods.
func MakesPods(kind string) bool { return templatePaths[kind] != nil }

// PodTemplate returns the object's own pod template, not a copy, or nil if it has none.
func PodTemplate(o *Object) map[string]any {
	if !MakesPods(o.GetKind()) {
		return nil
	}
	return Map(o.Object, templatePaths[o.GetKind()]...)
}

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

// SecretValues returns the decoded values of a Secret, by key.
func SecretValues(secret *Object) map[string]string {
	values := map[string]string{}
	for key := range Map(secret.Object, "data") {
		values[key] = Text(secret.Object, "data", key)
		if decoded, err := base64.StdEncoding.DecodeString(values[key]); err == nil {
			values[key] = string(decoded)
		}
	}
	for key := range Map(secret.Object, "stringData") {
		values[key] = Text(secret.Object, "stringData", key)
	}
	return values
}
