package kube

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/client-go/kubernetes/scheme"
)

// Type is a kind of object that a cluster serves.
type Type struct {
	schema.GroupVersionResource
	Kind       string
	Namespaced bool
}

// BuiltIn reports whether Kubernetes itself serves the type, and no CRD.
func (t Type) BuiltIn() bool { return BuiltInGroup(t.Group) }

// Ref returns the reference to the named object. The namespace counts only for a namespaced type.
func (t Type) Ref(namespace, name string) Ref {
	if !t.Namespaced {
		namespace = ""
	}
	return Ref{t, namespace, name}
}

// Ref identifies one object in a cluster. With no name it stands for all the objects of its type.
type Ref struct {
	Type
	Namespace, Name string
}

func (r Ref) String() string { return r.Kind + "/" + r.Name }

// CRD is the kind of a custom resource's definition.
const CRD = "CustomResourceDefinition"

// BuiltInGroup reports whether Kubernetes itself serves an API group. The suffix k8s.io does not tell, since CRDs use
// it too.
func BuiltInGroup(group string) bool {
	return scheme.Scheme.IsGroupRegistered(group) || group == "apiextensions.k8s.io" || group == "apiregistration.k8s.io"
}

// BuiltInKinds lists the kinds that Kubernetes itself serves.
func BuiltInKinds() []string {
	kinds := sets.New(CRD, "APIService")
	for gvk, goType := range scheme.Scheme.AllKnownTypes() {
		if isObject(goType) {
			kinds.Insert(gvk.Kind)
		}
	}
	return sets.List(kinds)
}

// ClusterWideKinds lists the built-in kinds without a namespace that charts hold.
func ClusterWideKinds() []string {
	return []string{
		"Namespace", CRD, "ClusterRole", "ClusterRoleBinding", "PriorityClass", "RuntimeClass", "StorageClass",
		"IngressClass", "PersistentVolume", "APIService", "CSIDriver",
		"ValidatingWebhookConfiguration", "MutatingWebhookConfiguration",
		"ValidatingAdmissionPolicy", "ValidatingAdmissionPolicyBinding",
		"MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
	}
}

// ClusterWide reports whether a kind is one of ClusterWideKinds.
func ClusterWide(kind string) bool { return slices.Contains(ClusterWideKinds(), kind) }
