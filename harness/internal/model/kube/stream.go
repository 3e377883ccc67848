package kube

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode"

	yamlv2 "go.yaml.in/yaml/v2"
	"sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Limits on the manifests of one chart or one file.
const (
	MaxManifestBytes = 64 * plain.MiB
	MaxObjects       = 50_000
)

// ErrTooManyObjects is the error for manifests past MaxObjects.
var ErrTooManyObjects = fmt.Errorf("the manifests pass the limit of %d objects", MaxObjects)

// Document is one document of a stream of manifests.
type Document struct {
	JSON   []byte
	Line   int    // where it starts, from 1
	Source string // the template that the last comment of `helm template` named, or ""
}

// DecodeStream returns the objects of a user's file of manifests.
func DecodeStream(stream []byte) ([]*Object, error) {
	documents, err := Documents(stream)
	if err != nil {
		return nil, err
	}
	var objects []*Object
	for _, d := range documents {
		more, err := DecodeJSON(d.JSON)
		if err != nil {
			return nil, atLine(d.Line, err)
		}
		objects = append(objects, more...)
	}
	return objects, nil
}

func atLine(line int, err error) error {
	return fmt.Errorf("the document that starts at line %d: %w", line, err)
}

var (
	lineEnds      = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	documentMark  = regexp.MustCompile(`(?m)^(---|\.\.\.)([ \t]+|$|\B)`)
	sourceComment = regexp.MustCompile(`(?m)^# Source: (.+)$`)
)

// Documents cuts a stream as kubectl does: into YAML documents, or into JSON values that follow each other. Where that
// would lose an object in silence, it fails. Documents that hold only comments are left out.
func Documents(stream []byte) ([]Document, error) {
	var documents []Document
	line, source := 1, ""
	for _, section := range documentMark.Split(lineEnds.Replace(string(stream)), -1) {
		if comment := sourceComment.FindStringSubmatch(section); comment != nil {
			source = comment[1]
		}
		found, err := sectionDocuments(section, line)
		if err != nil {
			return nil, err
		}
		for _, d := range found {
			if d.JSON[0] != '{' {
				return nil, atLine(d.Line, ErrNoMapping)
			}
			d.Source = source
			documents = append(documents, d)
		}
		if len(documents) > MaxObjects {
			return nil, ErrTooManyObjects
		}
		line += strings.Count(section, "\n")
	}
	return documents, nil
}

// sectionDocuments reads the text between two document marks, which begins on the given line.
func sectionDocuments(section string, line int) ([]Document, error) {
	if documents, isJSON := jsonValues(section, line); isJSON {
		return documents, nil
	}
	line += strings.Count(strings.TrimSuffix(section, strings.TrimLeftFunc(section, unicode.IsSpace)), "\n")
	section = strings.TrimLeft(section, "\n")
	data, err := yaml.YAMLToJSON([]byte(section))
	if err == nil && data[0] == '{' {
		err = checkSingle(section)
	}
	if err != nil {
		return nil, atLine(line, err)
	}
	if string(data) == "null" {
		return nil, nil
	}
	return []Document{{JSON: data, Line: line}}, nil
}

// jsonValues reads JSON values that follow each other, as in JSON Lines.
func jsonValues(text string, line int) (documents []Document, isJSON bool) {
	if !strings.HasPrefix(strings.TrimSpace(text), "{") {
		return nil, false
	}
	decoder, counted := json.NewDecoder(strings.NewReader(text)), 0
	for len(documents) <= MaxObjects {
		var value json.RawMessage
		if err := decoder.Decode(&value); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		start := int(decoder.InputOffset()) - len(value)
		line += strings.Count(text[counted:start], "\n")
		counted = start
		documents = append(documents, Document{JSON: value, Line: line})
	}
	return documents, true
}

var errJoined = errors.New("it holds more than one object; put a line of --- between them")

// checkSingle fails for objects that were joined with no mark between them, of which a YAML parser keeps one.
func checkSingle(section string) error {
	decoder := yamlv2.NewDecoder(strings.NewReader(section))
	var fields yamlv2.MapSlice
	if err := decoder.Decode(&fields); err != nil {
		return err
	}
	kinds := slices.DeleteFunc(fields, func(field yamlv2.MapItem) bool { return field.Key != "kind" })
	if len(kinds) > 1 || !errors.Is(decoder.Decode(&fields), io.EOF) {
		return errJoined
	}
	return nil
}
