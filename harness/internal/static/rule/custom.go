package rule

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

// validateCustom holds a custom resource to the schema of its CRD, with the validator that the API server uses, and
// lists its unknown fields. The CRD's CEL rules are not run.
func validateCustom(o, crd *plan.Object) (unknown []string, err error) {
	versions := kube.Maps(crd.Fields, "spec", "versions")
	i := slices.IndexFunc(versions, func(v map[string]any) bool {
		return v["name"] == o.Manifest().GroupVersionKind().Version
	})
	if i < 0 || kube.Map(versions[i], "schema", "openAPIV3Schema") == nil {
		return nil, nil
	}
	var openAPI spec.Schema
	data, err := json.Marshal(kube.Map(versions[i], "schema", "openAPIV3Schema"))
	if err != nil || bytes.Contains(data, []byte(`"$ref":"`)) || json.Unmarshal(data, &openAPI) != nil {
		return nil, nil // it is the CRD that the API server refuses
	}

	fields := runtime.DeepCopyJSON(o.Fields)
	delete(fields, "status")
	unknown = settle(fields, &openAPI, "", true)
	problems := validate.NewSchemaValidator(&openAPI, nil, "", strfmt.NewFormats()).Validate(fields).Errors
	if len(problems) == 0 {
		return unknown, nil
	}
	problem := slices.MinFunc(problems, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	// What follows may be the value, which may be a secret.
	constraint, _, _ := strings.Cut(problem.Error(), `: "`)
	return nil, errors.New(strings.Replace(constraint, " in body", "", 1))
}

// settle does what the API server does before it validates: it drops nulls and fills in defaults. It returns the paths
// of the fields that the schema does not have. isResource says that the value has a kind and metadata of its own.
func settle(value any, s *spec.Schema, path string, isResource bool) (unknown []string) {
	if items, isList := value.([]any); isList && s.Items != nil && s.Items.Schema != nil {
		for i, item := range items {
			unknown = append(unknown, settle(item, s.Items.Schema, fmt.Sprintf("%s[%d]", path, i), false)...)
		}
	}
	fields, isMap := value.(map[string]any)
	if !isMap {
		return unknown
	}
	maps.DeleteFunc(fields, func(key string, field any) bool { return field == nil && !s.Properties[key].Nullable })
	for key, property := range s.Properties {
		if _, given := fields[key]; !given && property.Default != nil {
			fields[key] = runtime.DeepCopyJSONValue(property.Default)
		}
	}

	open, _ := s.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
	embedded, _ := s.Extensions.GetBool("x-kubernetes-embedded-resource")
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		at := strings.TrimPrefix(path+"."+key, ".")
		switch property, declared := s.Properties[key]; {
		case (isResource || embedded) && slices.Contains([]string{"apiVersion", "kind", "metadata"}, key):
		case declared:
			unknown = append(unknown, settle(fields[key], &property, at, false)...)
		case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
			unknown = append(unknown, settle(fields[key], s.AdditionalProperties.Schema, at, false)...)
		case !open && len(s.Properties) > 0:
			unknown = append(unknown, at)
		}
	}
	return unknown
}
