package kube

import (
	"cmp"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	utilversion "k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/kubernetes/scheme"
)

// Lifetime is the minor versions of Kubernetes that serve a built-in kind: from Introduced, and before Removed.
type Lifetime struct {
	Introduced, Removed int
	// Replacement is the API version to use instead, or "".
	Replacement string
}

// Covers reports whether that minor version serves the kind.
func (l Lifetime) Covers(minor int) bool { return l.Introduced <= minor && minor < l.Removed }

// outsideClient has the lifetimes that client-go does not know, by API version or by kind.
var outsideClient = map[string]Lifetime{
	"apiextensions.k8s.io/v1":        {Removed: math.MaxInt},
	"apiregistration.k8s.io/v1":      {Removed: math.MaxInt},
	"apiextensions.k8s.io/v1beta1":   {Removed: 22, Replacement: "apiextensions.k8s.io/v1"},
	"apiregistration.k8s.io/v1beta1": {Removed: 22, Replacement: "apiregistration.k8s.io/v1"},
	"batch/v2alpha1":                 {Removed: 21, Replacement: "batch/v1"},
	"autoscaling/v2beta1":            {Removed: 25, Replacement: "autoscaling/v2"},
	"autoscaling/v2beta2":            {Removed: 26, Replacement: "autoscaling/v2"},
	"PodSecurityPolicy":              {Removed: 25},
}

// LifetimeOf asks the kind's own Go type. It reports false for a kind that Kubernetes is not known to have had.
func LifetimeOf(gvk schema.GroupVersionKind) (Lifetime, bool) {
	object, err := scheme.Scheme.New(gvk)
	if err != nil {
		l := cmp.Or(outsideClient[gvk.GroupVersion().String()], outsideClient[gvk.Kind])
		return l, l != Lifetime{}
	}
	l := Lifetime{Removed: math.MaxInt}
	if o, ok := object.(interface{ APILifecycleIntroduced() (int, int) }); ok {
		_, l.Introduced = o.APILifecycleIntroduced()
	}
	if o, ok := object.(interface{ APILifecycleRemoved() (int, int) }); ok {
		_, l.Removed = o.APILifecycleRemoved()
	}
	if o, ok := object.(interface {
		APILifecycleReplacement() schema.GroupVersionKind
	}); ok {
		l.Replacement = o.APILifecycleReplacement().GroupVersion().String()
	}
	return l, true
}

// firstWithBetasOff is the minor version from which a new beta API is off by default.
const firstWithBetasOff = 24

// ServedAPIs lists what a cluster of that minor version serves by default, as a template's Capabilities name it.
func ServedAPIs(minor int) []string {
	kinds := slices.AppendSeq([]schema.GroupVersionKind{
		{Group: "apiextensions.k8s.io", Version: "v1", Kind: CRD},
		{Group: "apiextensions.k8s.io", Version: "v1beta1", Kind: CRD},
		{Group: "apiregistration.k8s.io", Version: "v1", Kind: "APIService"},
		{Group: "apiregistration.k8s.io", Version: "v1beta1", Kind: "APIService"},
		{Group: "autoscaling", Version: "v2beta1", Kind: "HorizontalPodAutoscaler"},
		{Group: "autoscaling", Version: "v2beta2", Kind: "HorizontalPodAutoscaler"},
		{Group: "policy", Version: "v1beta1", Kind: "PodSecurityPolicy"},
	}, maps.Keys(scheme.Scheme.AllKnownTypes()))

	apis := sets.New[string]()
	for _, gvk := range kinds {
		if goType := scheme.Scheme.AllKnownTypes()[gvk]; goType != nil && !isObject(goType) {
			continue
		}
		l, _ := LifetimeOf(gvk)
		off := strings.Contains(gvk.Version, "alpha") ||
			strings.Contains(gvk.Version, "beta") && l.Introduced >= firstWithBetasOff
		if l.Covers(minor) && !off {
			apis.Insert(gvk.GroupVersion().String(), gvk.GroupVersion().String()+"/"+gvk.Kind)
		}
	}
	return sets.List(apis)
}

func isObject(goType reflect.Type) bool {
	_, has := reflect.New(goType).Interface().(metav1.ObjectMetaAccessor)
	return has
}

// Minor gives the minor number of a version of Kubernetes, or 0 if it is none.
func Minor(kubeVersion string) int {
	parsed, err := utilversion.ParseGeneric(kubeVersion)
	if err != nil {
		return 0
	}
	return int(parsed.Minor())
}
