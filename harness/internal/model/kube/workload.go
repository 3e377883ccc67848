package kube

import (
	"cmp"
	"encoding/base64"
	"slices"

	corev1 "k8s.io/api/core/v1"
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

// SecretsOf names the Secrets that a pod's containers read.
func SecretsOf(pod corev1.PodSpec) (names []string) {
	for _, container := range slices.Concat(pod.InitContainers, pod.Containers) {
		for _, source := range container.EnvFrom {
			if source.SecretRef != nil {
				names = append(names, source.SecretRef.Name)
			}
		}
		for _, variable := range container.Env {
			if source := variable.ValueFrom; source != nil && source.SecretKeyRef != nil {
				names = append(names, source.SecretKeyRef.Name)
			}
		}
	}
	for _, volume := range pod.Volumes {
		if volume.Secret != nil {
			names = append(names, volume.Secret.SecretName)
		}
		for _, source := range cmp.Or(volume.Projected, &corev1.ProjectedVolumeSource{}).Sources {
			if source.Secret != nil {
				names = append(names, source.Secret.Name)
			}
		}
	}
	return names
}
