package apitest

import (
	"fmt"
	"net/http"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/sys/version"
)

// builtInKinds are those that every test's server has, by API version.
var builtInKinds = map[string]string{
	"v1": `Namespace Node Pod Event Secret ConfigMap Service ServiceAccount ResourceQuota LimitRange
		PersistentVolume PersistentVolumeClaim`,
	"apps/v1":                      "Deployment DaemonSet StatefulSet ReplicaSet",
	"batch/v1":                     "Job",
	"apiextensions.k8s.io/v1":      kube.CRD,
	"rbac.authorization.k8s.io/v1": "ClusterRole ClusterRoleBinding Role RoleBinding",
	"storage.k8s.io/v1":            "StorageClass CSIDriver CSINode",
}

func typeOf(apiVersion, kind string) kube.Type {
	resource, _ := meta.UnsafeGuessKindToResource(schema.FromAPIVersionAndKind(apiVersion, kind))
	clusterWide := kube.ClusterWide(kind) || kind == "Node" || kind == "CSINode"
	return kube.Type{GroupVersionResource: resource, Kind: kind, Namespaced: !clusterWide}
}

// types lists the built-in ones, and those of the CRDs that exist.
func (s *Server) types() []kube.Type {
	var all []kube.Type
	for apiVersion, kinds := range builtInKinds {
		for kind := range strings.FieldsSeq(kinds) {
			all = append(all, typeOf(apiVersion, kind))
		}
	}
	for _, crd := range s.All(kube.CRD) {
		spec := kube.Map(crd.Object, "spec")
		apiVersion := kube.Text(spec, "group") + "/" + kube.Text(kube.Maps(spec, "versions")[0], "name")
		all = append(all, typeOf(apiVersion, kube.Text(spec, "names", "kind")))
	}
	return all
}

// CRD returns the manifest that defines a namespaced kind.
func CRD(apiVersion, kind string) string {
	t := typeOf(apiVersion, kind)
	return fmt.Sprintf(`apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %s}
spec: {group: %s, names: {kind: %s}, versions: [{name: %s, served: true}]}
`, t.GroupResource(), t.Group, kind, t.Version)
}

// describe answers the requests that are about the server, and not about objects.
func (s *Server) describe(w http.ResponseWriter, path string) {
	groups, lists := metav1.APIGroupList{}, map[string]*metav1.APIResourceList{}
	for _, t := range s.types() {
		apiVersion := t.GroupVersion().String()
		if lists[apiVersion] == nil {
			lists[apiVersion] = &metav1.APIResourceList{GroupVersion: apiVersion}
			if t.Group != "" {
				versions := []metav1.GroupVersionForDiscovery{{GroupVersion: apiVersion, Version: t.Version}}
				groups.Groups = append(groups.Groups, metav1.APIGroup{Name: t.Group, Versions: versions})
			}
		}
		resource := metav1.APIResource{Name: t.Resource, Kind: t.Kind, Namespaced: t.Namespaced}
		lists[apiVersion].APIResources = append(lists[apiVersion].APIResources, resource)
	}

	_, apiVersion, _ := strings.Cut(strings.TrimPrefix(path, "/"), "/")
	switch {
	case path == "/readyz", path == "/openapi/v2": // nothing is a valid schema, which lets everything pass
	case path == "/version":
		reply(w, http.StatusOK, map[string]string{"gitVersion": version.Kubernetes})
	case path == "/api":
		reply(w, http.StatusOK, metav1.APIVersions{Versions: []string{"v1"}})
	case path == "/apis":
		reply(w, http.StatusOK, groups)
	case lists[apiVersion] != nil:
		reply(w, http.StatusOK, lists[apiVersion])
	default:
		fail(w, http.StatusNotFound, "no such path")
	}
}
