package kube

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// ErrNoMapping is the error for a document that is a list or a single value.
var ErrNoMapping = errors.New("a document is not a mapping")

// Decode reads manifests that Helm or Shoal has made, as leniently as Helm does. It leaves out empty documents and
// opens lists. A user's own file goes through DecodeStream.
func Decode(manifests []byte) ([]*Object, error) {
	var objects []*Object
	decoder := utilyaml.NewYAMLToJSONDecoder(bytes.NewReader(manifests))
	for {
		var raw runtime.RawExtension
		err := decoder.Decode(&raw)
		if errors.Is(err, io.EOF) {
			return objects, nil
		}
		if err != nil {
			return nil, err
		}
		if len(raw.Raw) == 0 {
			continue
		}
		more, err := DecodeJSON(raw.Raw)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
}

// DecodeJSON reads one object, or the items of one list.
func DecodeJSON(document []byte) ([]*Object, error) {
	var fields map[string]any
	if err := utiljson.Unmarshal(document, &fields); err != nil {
		return nil, ErrNoMapping
	}
	return Items(fields)
}

// Items gives the object that the fields make, or its items if it is a list.
func Items(fields map[string]any) ([]*Object, error) {
	kind := Text(fields, "kind")
	if kind == "" {
		return nil, errors.New("a document has no kind")
	}
	_, hasItems := fields["items"]
	isList := kind == "List" || hasItems && strings.HasSuffix(kind, "List")
	if !isList {
		return []*Object{{Object: fields}}, nil
	}

	var objects []*Object
	for _, item := range Maps(fields, "items") {
		if item["kind"] == nil && kind != "List" {
			item["kind"], item["apiVersion"] = strings.TrimSuffix(kind, "List"), fields["apiVersion"]
		}
		more, err := Items(item)
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	return objects, nil
}

// Encode writes fields as JSON that a YAML parser reads too. Plain JSON may hold characters that YAML forbids.
func Encode(fields map[string]any) ([]byte, error) {
	data, err := json.Marshal(fields)
	return plain.EscapeJSON(data), err
}
