package rule

import (
	"encoding/json"
	"errors"
	"go/token"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/kubernetes/scheme"
	kjson "sigs.k8s.io/json"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

var invalidField = Rule{
	Name:     finding.InvalidField,
	Scenario: "refused-manifest",
	Summary:  "The API server refuses a field: for its type, its place, or another beside it",
	Remedy:   "Correct the template, or the value behind it. `helm template` shows what it prints.",
	find: func(p *pass) {
		crds := definitions(slices.Concat(p.Existing.Objects, p.Install.All()))
		for _, o := range p.Install.All() {
			unknown, err := decodeStrictly(o)
			if crd := crds[kindOf(o)]; err == nil && crd != nil {
				unknown, err = validateCustom(o, crd)
			}
			if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
				p.refuseType(o, mismatch)
			} else if err != nil {
				field, _, _ := strings.Cut(err.Error(), " ") // a schema's errors begin with it
				hit := p.refuse(o, "", "%s is refused: %v.", o, err).atValue(kube.ParsePath(field))
				hit.Refusal = o.Kind // not every such error has its name
			} else if wrong := contradiction(o); wrong != nil {
				p.refuse(o, "is invalid", "%s is refused: %s.", o, wrong.text).at(wrong.field)
			} else if len(unknown) > 0 && p.traits.ServerSideApply {
				hit := p.refuse(o, "not declared in schema", "%s has %s, which its kind does not. Server-side apply refuses "+
					"what Helm 3 drops.", o, plain.SeriesOf(unknown))
				hit.at(kube.ParsePath(unknown[0])).Remedy = "Look for a misspelling or a wrong indent. To put the field where it belongs turns it on for " +
					"the first time, and to remove it changes nothing."
			}
		}
	},
}

func (p *pass) refuseType(o *plan.Object, mismatch *json.UnmarshalTypeError) {
	found, _, _ := strings.Cut(mismatch.Value, " ") // the rest is the value, which may be a secret
	hit := p.refuse(o, "", "%s is refused: %s takes %s, and is given %s.",
		o, mismatch.Field, describeGoType(mismatch.Type), jsonSorts[found])
	hit.Refusal = strings.ReplaceAll(mismatch.Field, ".", "*") // the majors write the path in different ways
	wrong := mistyped(o, mismatch.Field, found)
	if hit.at(wrong...); mismatch.Type.Kind() == reflect.String {
		if found == "number" || found == "bool" {
			hit.change(Quote, wrong...)
		}
		hit.Remedy = "Print the value through quote. Without that, YAML reads 14 as a number and yes as true, even " +
			"where the values file has a string. Quote it in that file too, or 1.10 arrives as 1.1."
	}
}

// mistyped lists the fields that hold that sort of value at a path of the decoder. Such a path names no item of a list
// and no key of a map, and it does name Go's embedded types.
func mistyped(o *plan.Object, decoded, sort string) []kube.Path {
	path := slices.DeleteFunc(kube.ParsePath(decoded), token.IsExported)
	holdsSort := func(value any) bool {
		switch value.(type) {
		case string:
			return sort == "string"
		case int64, float64:
			return sort == "number"
		case bool:
			return sort == "bool"
		case []any:
			return sort == "array"
		}
		return value != nil && sort == "object"
	}
	exact := kube.Path{}.Search(o.Fields, func(at kube.Path, value any) bool {
		return slices.Equal(at.Keys(), path) && holdsSort(value)
	})
	if len(exact) > 0 {
		return exact
	}
	return kube.Path{}.Search(o.Fields, func(at kube.Path, value any) bool {
		return slices.Equal(at.Parent().Keys(), path) && holdsSort(value)
	})
}

var jsonSorts = map[string]string{
	"string": "a string", "number": "a number", "bool": "true or false", "array": "a list", "object": "a mapping",
}

func describeGoType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "true or false"
	case reflect.Slice:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "a mapping"
	default:
		return "a whole number"
	}
}

// decodeStrictly reads the object as the API server does, and lists its unknown fields. Of a kind that has no Go type
// here it reads the metadata alone, and so too of a CRD, which is large and seldom written by hand.
func decodeStrictly(o *plan.Object) (unknown []string, err error) {
	fields := o.Fields
	object, err := scheme.Scheme.New(o.Manifest().GroupVersionKind())
	if err != nil || o.Kind == kube.CRD {
		fields, object = map[string]any{"metadata": fields["metadata"]}, &metav1.PartialObjectMetadata{}
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	problems, err := kjson.UnmarshalStrict(data, object, kjson.DisallowUnknownFields)
	for _, problem := range problems {
		if at, ok := errors.AsType[kjson.FieldError](problem); ok {
			unknown = append(unknown, at.FieldPath())
		}
	}
	return unknown, err
}
