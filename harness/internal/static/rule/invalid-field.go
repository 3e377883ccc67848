package rule

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	kjson "sigs.k8s.io/json"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/validity"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

var invalidField = Rule{
	Name:                 "invalid-field",
	Scenario:             "refused-manifest",
	JudgesPlainManifests: true,
	NeedsTrueValues:      true,
	OneFieldAtATime:      true,
	Summary:              "The API server refuses a field: for its type, its place or its value",
	Remedy:               "Correct the template, or the value behind it. `helm template` shows what it prints.",
	Repair: "Quotes a number or a boolean that must be a string, " +
		"unless an action prints it from a user's values.",
	// Rank places this pitfall among all that give the same text. With no Rank, it is the likeliest cause.
	Signs: []Sign{
		{Text: rollingRecreate, Rank: secondLikeliest},
		{Text: `cannot unmarshal \w+ into Go struct field|expected \w+, got &?value`, Settles: true},
		{Text: unknownField},
	},
	find:  findInvalidField,
	prove: proveRefusal,
}

func findInvalidField(p *pass) {
	crds := definitions(slices.Concat(p.Existing.Objects, p.Install.All()))
	for _, o := range p.Install.All() {
		p.checkFields(o, crds[kindOf(o)])
	}
}

// refusalSetBelow is for a call of refuse whose caller then sets the hit's whole Refusal itself.
const refusalSetBelow = ""

// checkFields tells why the API server refuses the object. crd may be nil.
func (p *pass) checkFields(o, crd *plan.Object) {
	unknown, err := decodeStrictly(o)
	if err == nil && crd != nil {
		unknown, err = validateCustom(o, p.schemaOf(o, crd))
	}
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		p.refuseType(o, mismatch)
		return
	}
	if err != nil {
		field, _, _ := strings.Cut(err.Error(), " ") // an error of the validator begins with the field's path
		hit := p.refuse(o, refusalSetBelow, "%s is refused: %v.", o, err)
		hit.atValue(kube.ParsePath(field))
		if strings.HasPrefix(err.Error(), "quantities must match") || strings.Contains(err.Error(), "quantity's suffix") {
			hit.atValue(plan.BadQuantities(o.Fields)...) // these two errors name no field
		}
		hit.Refusal = o.Kind // not every such error names the object
		return
	}
	if len(unknown) > 0 && p.traits.ServerSideApply {
		hit := p.refuse(o, "not declared in schema", "%s has %s, which its kind does not. Server-side apply refuses "+
			"what Helm 3 drops.", o, plain.SeriesOf(unknown))
		hit.at(kube.ParsePath(unknown[0]))
		hit.Remedy = "Look for a misspelling or a wrong indent. To put the field where it belongs turns it on for " +
			"the first time, and to remove it changes nothing."
	}
	hasInvalidName := named(o) && len(p.nameProblems(o)) > 0
	if hasInvalidName || len(labelProblems(o)) > 0 {
		return // invalid-name says it better, and other flaws may only follow from it
	}
	flaws := where(p.flawsOf(o), func(flaw validity.Flaw) bool { return !flaw.IsOfSize }) // too-large tells of those
	for _, flaw := range flaws[:min(len(flaws), mostFlaws)] {
		hit := p.refuse(o, "is invalid", "%s is refused: %s: %s.", o, flaw.Field, flaw.Problem)
		hit.atValue(nearestField(o, flaw.Field))
	}
}

// mostFlaws is how many are told of one object.
const mostFlaws = 3

// knownFlaws spares the second deployer of a release the validation of objects that are the same as under the first.
type knownFlaws map[plan.ID]validated

type validated struct {
	fields map[string]any
	flaws  []validity.Flaw
}

func (k knownFlaws) of(o *plan.Object) []validity.Flaw {
	if known, isKnown := k[o.ID]; !isKnown || !reflect.DeepEqual(known.fields, o.Fields) {
		k[o.ID] = validated{fields: o.Fields, flaws: validity.Flaws(o.Manifest(), o.Namespace)}
	}
	return k[o.ID].flaws
}

// flawsOf lists what Kubernetes' own validation finds in an object.
func (p *pass) flawsOf(o *plan.Object) []validity.Flaw {
	flaws := p.flaws.of(o)
	if slices.ContainsFunc(flaws, isOmission) && p.mayBePartial(o) {
		return nil // the live object may well complete it
	}
	return flaws
}

func isOmission(flaw validity.Flaw) bool { return flaw.IsOmission }

// mayBePartial reports whether a plain manifest may be meant to change only some fields of an object that is there.
func (p *pass) mayBePartial(o *plan.Object) bool {
	isPlainManifest := p.Chart == ""
	isMerged := strings.EqualFold(o.Annotation("kustomize.toolkit.fluxcd.io/ssa"), "merge") ||
		o.HasSyncOption("ServerSideApply=true")
	isOfCluster := o.Namespace == "kube-system" || p.Existing.Find(o.ID) != nil
	return isPlainManifest && (isMerged || isOfCluster)
}

// nearestField gives as much of a path in the API server's words as the manifest has.
func nearestField(o *plan.Object, field string) kube.Path {
	path := kube.ParsePath(field)
	for len(path) > 0 {
		if _, exists := path.In(o.Fields); exists {
			break
		}
		path = path.Parent()
	}
	return path
}

// validateCustom holds a custom resource to the schema of its CRD, with the validator that the API server uses, and
// lists its unknown fields. The CRD's CEL rules are not run.
func validateCustom(o *plan.Object, openAPI *spec.Schema) (unknown []string, err error) {
	if openAPI == nil {
		return nil, nil
	}
	fields := runtime.DeepCopyJSON(o.Fields)
	delete(fields, "status")
	const atRoot = ""
	const isResource = true
	unknown = settleFields(fields, openAPI, atRoot, isResource)

	validator := validate.NewSchemaValidator(openAPI, nil, atRoot, strfmt.NewFormats())
	problems := validator.Validate(fields).Errors
	if len(problems) == 0 {
		return unknown, nil
	}
	// The validator's order varies, so the first by alphabet is reported.
	problem := slices.MinFunc(problems, func(a, b error) int { return strings.Compare(a.Error(), b.Error()) })
	// `spec.size in body must be of type integer: "x"` becomes `spec.size must be of type integer`. The quoted part is
	// dropped since it may be a secret.
	constraint, _, _ := strings.Cut(problem.Error(), `: "`)
	return nil, errors.New(strings.Replace(constraint, " in body", "", 1))
}

// schemaOf gives the schema of a custom resource, which it reads from the CRD once for all of that type.
func (p *pass) schemaOf(o, crd *plan.Object) *spec.Schema {
	key := versionOfCRD{crd: crd, version: o.Manifest().GroupVersionKind().Version}
	if _, isRead := p.schemas[key]; !isRead {
		p.schemas[key] = readSchema(crd, key.version)
	}
	return p.schemas[key]
}

type versionOfCRD struct {
	crd     *plan.Object
	version string
}

// readSchema gives the schema of one version of a CRD. It is nil if there is none, or if the API server refuses it.
func readSchema(crd *plan.Object, version string) *spec.Schema {
	versions := kube.Maps(crd.Fields, "spec", "versions")
	i := slices.IndexFunc(versions, func(v map[string]any) bool { return v["name"] == version })
	if i < 0 {
		return nil
	}
	given := kube.Map(versions[i], "schema", "openAPIV3Schema")
	if given == nil {
		return nil
	}
	data, err := json.Marshal(given)
	if err != nil {
		return nil
	}
	hasReference := bytes.Contains(data, []byte(`"$ref":"`)) // at any depth; a CRD's schema may have none
	if hasReference {
		return nil
	}
	var openAPI spec.Schema
	err = json.Unmarshal(data, &openAPI)
	if err != nil {
		return nil
	}
	return &openAPI
}

// settle changes the value in place as the API server does before it validates: it drops nulls and fills in defaults.
// It returns the paths of the fields that the schema does not have.
func settle(value any, s *spec.Schema, path string) (unknown []string) {
	switch value := value.(type) {
	case map[string]any:
		isResource, _ := s.Extensions.GetBool("x-kubernetes-embedded-resource")
		return settleFields(value, s, path, isResource)
	case []any:
		if s.Items == nil || s.Items.Schema == nil {
			return nil
		}
		for i, item := range value {
			at := fmt.Sprintf("%s[%d]", path, i)
			unknown = append(unknown, settle(item, s.Items.Schema, at)...)
		}
	}
	return unknown
}

// settleFields is settle for a mapping. isResource says that it has a kind and metadata of its own.
func settleFields(fields map[string]any, s *spec.Schema, path string, isResource bool) (unknown []string) {
	isForbiddenNull := func(key string, value any) bool { return value == nil && !s.Properties[key].Nullable }
	maps.DeleteFunc(fields, isForbiddenNull)
	for key, property := range s.Properties {
		if _, isGiven := fields[key]; !isGiven && property.Default != nil {
			fields[key] = runtime.DeepCopyJSONValue(property.Default)
		}
	}

	keepsUnknown, _ := s.Extensions.GetBool("x-kubernetes-preserve-unknown-fields")
	listsItsFields := len(s.Properties) > 0
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		if isResource && (key == "apiVersion" || key == "kind" || key == "metadata") {
			continue // every resource has these, whether or not its schema says so
		}
		at := strings.TrimPrefix(path+"."+key, ".") // the path of the root is empty
		property, isDeclared := s.Properties[key]
		switch {
		case isDeclared:
			unknown = append(unknown, settle(fields[key], &property, at)...)
		case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
			unknown = append(unknown, settle(fields[key], s.AdditionalProperties.Schema, at)...)
		case listsItsFields && !keepsUnknown:
			unknown = append(unknown, at)
		}
	}
	return unknown
}

// refuseType tells of a field whose value has the wrong type.
func (p *pass) refuseType(o *plan.Object, mismatch *json.UnmarshalTypeError) {
	// Value is such as "bool" or "number 14". Only the type is kept, since the rest may be a secret.
	givenType, _, _ := strings.Cut(mismatch.Value, " ")
	hit := p.refuse(o, refusalSetBelow, "%s is refused: %s takes %s, and is given %s.",
		o, mismatch.Field, describeGoType(mismatch.Type), jsonTypeNames[givenType])
	keys := strings.Split(mismatch.Field, ".")
	hit.Refusal = withGaps(keys...) // Helm 3 and 4 join the keys of a path in different ways
	wrong := mistyped(o, mismatch.Field, givenType)
	hit.at(wrong...)
	if mismatch.Type.Kind() != reflect.String {
		if given, _ := hit.Field.In(o.Fields); !isOnlyQuoted(given) {
			hit.atValue(wrong...)
		}
		return
	}
	if givenType == "number" || givenType == "bool" {
		hit.correct(Quote, wrong...)
	}
	hit.Remedy = "Print the value through quote. Without that, YAML reads 14 as a number and yes as true, even " +
		"where the values file has a string. Quote it in that file too, or 1.10 arrives as 1.1."
}

// isOnlyQuoted reports whether a value is a string such as "3" or "true", whose quotes a template may have added.
func isOnlyQuoted(value any) bool {
	text, isText := value.(string)
	return isText && json.Valid([]byte(text))
}

// mistyped lists the fields that hold a value of that JSON type at the path which the decoder's error gives. That path
// leaves out the indices of lists and the keys of maps, and includes the names of embedded Go types:
// spec.containers.livenessProbe.ProbeHandler.exec stands for spec.containers[0].livenessProbe.exec.
func mistyped(o *plan.Object, decoderPath, jsonType string) []kube.Path {
	isGoTypeName := token.IsExported // the keys of a manifest begin in lower case
	path := slices.DeleteFunc(kube.ParsePath(decoderPath), isGoTypeName)
	exact := kube.Path{}.Search(o.Fields, func(at kube.Path, value any) bool {
		return slices.Equal(at.Keys(), path) && hasJSONType(value, jsonType)
	})
	if len(exact) > 0 {
		return exact
	}
	// The path is then that of a map, and the fault is in one of its values.
	return kube.Path{}.Search(o.Fields, func(at kube.Path, value any) bool {
		return slices.Equal(at.Parent().Keys(), path) && hasJSONType(value, jsonType)
	})
}

func hasJSONType(value any, jsonType string) bool {
	switch value.(type) {
	case nil:
		return false
	case string:
		return jsonType == "string"
	case int64, float64:
		return jsonType == "number"
	case bool:
		return jsonType == "bool"
	case []any:
		return jsonType == "array"
	}
	return jsonType == "object"
}

var jsonTypeNames = map[string]string{
	"string": "a string",
	"number": "a number",
	"bool":   "true or false",
	"array":  "a list",
	"object": "a mapping",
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
	hasGoType := err == nil
	if !hasGoType || o.Kind == kube.CRD {
		fields = map[string]any{"metadata": fields["metadata"]}
		object = &metav1.PartialObjectMetadata{}
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	// Unknown fields come back as problems, and a wrong type as err. The caller gets both.
	problems, err := kjson.UnmarshalStrict(data, object, kjson.DisallowUnknownFields)
	for _, problem := range problems {
		if at, ok := errors.AsType[kjson.FieldError](problem); ok {
			unknown = append(unknown, at.FieldPath())
		}
	}
	return unknown, err
}
