// Package validity says why the API server would refuse an object of a built-in kind. It asks the server's own code, of
// the version that Shoal is built with.
package validity

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/storage/names"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// Flaw is one reason for which an object is refused.
type Flaw struct {
	// Field is in the server's words, such as spec.ports[0].port. A manifest need not have it.
	Field string
	// Problem never quotes the field's value, which may be a secret.
	Problem string
	// IsOmission says that the object lacks the field.
	IsOmission bool
	// IsOfSize says that all the data, or all the annotations, are too large.
	IsOfSize bool
}

// Flaws lists why the server would not create the object, with one flaw for each field. The namespace is "" for a kind
// that has none. An object has no flaws if its kind is not known here, or if a field has the wrong type.
func Flaws(manifest *kube.Object, namespace string) []Flaw {
	gvk := manifest.GroupVersionKind()
	validate, isKnown := validators[gvk.GroupKind().String()]
	if !isKnown {
		return nil
	}
	object, err := asReceived(manifest, namespace)
	if err != nil {
		return nil
	}
	ctx := request.WithRequestInfo(context.Background(), &request.RequestInfo{
		IsResourceRequest: true,
		APIGroup:          gvk.Group,
		APIVersion:        gvk.Version,
	})

	var flaws []Flaw
	for _, problem := range validate(ctx, object) {
		flaws = append(flaws, flawOf(problem))
	}
	// Some errors come out of maps, so only sorting gives the same list in every run.
	slices.SortFunc(flaws, func(a, b Flaw) int {
		return cmp.Or(strings.Compare(a.Field, b.Field), strings.Compare(a.Problem, b.Problem))
	})
	return slices.CompactFunc(flaws, func(a, b Flaw) bool { return a.Field == b.Field })
}

// asReceived does what the server does before it validates: it fills in the defaults and the metadata, and converts the
// object to its internal type.
func asReceived(manifest *kube.Object, namespace string) (runtime.Object, error) {
	scheme := serverScheme()
	versioned, err := scheme.New(manifest.GroupVersionKind())
	if err != nil {
		return nil, err
	}
	sent, _ := json.Marshal(manifest.Object) // it has come from JSON
	if err := json.Unmarshal(sent, versioned); err != nil {
		return nil, err
	}
	scheme.Default(versioned)
	internal, err := scheme.ConvertToVersion(versioned, runtime.InternalGroupVersioner)
	if err != nil {
		return nil, err
	}
	metadata, err := meta.Accessor(internal)
	if err != nil {
		return nil, err
	}
	rest.FillObjectMetaSystemFields(metadata)
	metadata.SetNamespace(namespace)
	if metadata.GetName() == "" && metadata.GetGenerateName() != "" {
		metadata.SetName(names.SimpleNameGenerator.GenerateName(metadata.GetGenerateName()))
	}
	return internal, nil
}

// sizedAsWhole are the fields that the server names for a Secret, a ConfigMap and any object.
var sizedAsWhole = []string{"data", "[]", "metadata.annotations"}

func flawOf(problem *field.Error) Flaw {
	text := strings.ToLower(problem.Type.String()) // such as "required value"
	// After "e.g." comes an example, and then a regular expression.
	detail, _, _ := strings.Cut(problem.Detail, " (e.g. ")
	switch {
	case detail != "" && problem.Type == field.ErrorTypeInvalid:
		text = detail
	case detail != "":
		text += "; " + detail
	}
	return Flaw{
		Field:      problem.Field,
		Problem:    strings.TrimSuffix(text, "."),
		IsOmission: problem.Type == field.ErrorTypeRequired,
		IsOfSize:   problem.Type == field.ErrorTypeTooLong && slices.Contains(sizedAsWhole, problem.Field),
	}
}
