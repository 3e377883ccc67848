package scenario

import (
	"reflect"

	"github.com/invopop/jsonschema"
)

// Schema describes scenario.yaml to editors. It is generated from the types, and is looser than Load.
func Schema() *jsonschema.Schema {
	types := func(names ...string) *jsonschema.Schema {
		s := &jsonschema.Schema{}
		for _, name := range names {
			s.AnyOf = append(s.AnyOf, &jsonschema.Schema{Type: name})
		}
		return s
	}
	reflector := jsonschema.Reflector{FieldNameTag: "yaml", Anonymous: true, ExpandedStruct: true}
	reflector.Mapper = func(t reflect.Type) *jsonschema.Schema {
		switch t {
		case reflect.TypeFor[Duration]():
			return &jsonschema.Schema{Type: "string", Pattern: `^([0-9.]+ ?(ms|s|m|h) ?)+$`}
		case reflect.TypeFor[MilliCPU]():
			return types("string", "number")
		case reflect.TypeFor[Values]():
			return &jsonschema.Schema{Type: "object", AdditionalProperties: types("string", "number", "boolean")}
		case reflect.TypeFor[Addon]():
			return enum(Addons)
		}
		return nil
	}
	schema := reflector.Reflect(&Scenario{})
	schema.Title = "Shoal scenario"
	schema.Definitions["Variant"].Properties.Value("stages").PropertyNames = enum(StageNames)
	return schema
}

func enum[T ~string](values []T) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "string"}
	for _, v := range values {
		s.Enum = append(s.Enum, string(v))
	}
	return s
}
