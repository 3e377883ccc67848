// Package yamlfile reads the YAML files that users write for Shoal, and reports every problem with its line.
package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Limits on one file.
const (
	MaxBytes  = 1 << 20
	maxValues = 100_000 // with every alias written out
)

// File collects the problems of one file, which refuse it, and its warnings, which do not.
type File struct {
	name string
	data []byte
	root *yaml.Node
	keys map[string][]string // the valid ones, by Go type

	problems, warnings, unknownKeys remarks
}

type remark struct {
	line int
	text string
}

type remarks []remark

func (r *remarks) add(line int, text string) {
	if !slices.Contains(*r, remark{line, text}) {
		*r = append(*r, remark{line, text})
	}
}

// lines gives each remark behind the file's name and its line, in the file's order.
func (r remarks) lines(file string) []string {
	slices.SortStableFunc(r, func(a, b remark) int { return a.line - b.line })
	var lines []string
	for _, one := range r {
		lines = append(lines, fmt.Sprintf("%s:%d: %s", file, one.line, one.text))
	}
	return lines
}

// Read reads a file of at most MaxBytes.
func Read(open func() (fs.File, error)) ([]byte, error) {
	f, err := open()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return plain.Read(f, MaxBytes)
}

// Blank reports whether a file holds nothing but comments.
func Blank(data []byte) bool {
	var content any
	return yaml.Unmarshal(data, &content) == nil && content == nil && !bytes.Contains(data, []byte("\n---"))
}

// Parse decodes data into a T, refusing unknown keys. The T is nil if the file could not be read at all.
// Otherwise the caller can add problems of its own before it calls Err.
func Parse[T any](name string, data []byte) (*T, *File) {
	f := &File{name: name, data: data, keys: map[string][]string{}}
	collectKeys(reflect.TypeFor[T](), f.keys)
	if len(data) > MaxBytes {
		f.problems.add(1, "the file is larger than the limit of 1 MiB")
		return nil, f
	}
	var document yaml.Node
	nodes := yaml.NewDecoder(bytes.NewReader(data))
	if err := nodes.Decode(&document); errors.Is(err, io.EOF) {
		f.problems.add(1, "the file is empty")
		return nil, f
	} else if err != nil {
		f.addYAML(err.Error())
		return nil, f
	}
	if !f.onlyDocument(nodes) {
		return nil, f
	}
	f.root = document.Content[0]
	if size(f.root, map[*yaml.Node]int{}) > maxValues {
		f.problems.add(f.root.Line,
			fmt.Sprintf("with its aliases written out, the file is past the limit of %d values", maxValues))
		return nil, f
	}

	value := new(T)
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	var mismatches *yaml.TypeError
	if err := decoder.Decode(value); errors.As(err, &mismatches) {
		for _, message := range mismatches.Errors {
			f.addYAML(message)
		}
	} else if err != nil {
		f.addYAML(err.Error())
		return nil, f
	}
	if f.root.Kind != yaml.MappingNode {
		f.problems = remarks{{f.root.Line, "the file must be a mapping of keys to values"}}
		return nil, f
	}
	return value, f
}

func (f *File) onlyDocument(rest *yaml.Decoder) bool {
	for {
		var document yaml.Node
		if err := rest.Decode(&document); errors.Is(err, io.EOF) {
			return true
		} else if err != nil {
			f.addYAML(err.Error())
			return false
		}
		if node := document.Content[0]; node.Tag != "!!null" {
			f.problems.add(node.Line, "a second YAML document starts here; the file must hold one")
			return false
		}
	}
}

// size counts values without writing the aliases out. An alias of a value that holds it is past any limit.
func size(node *yaml.Node, known map[*yaml.Node]int) int {
	if node.Alias != nil {
		node = node.Alias
	}
	if n, ok := known[node]; ok {
		return n
	}
	known[node] = maxValues + 1
	n := 1
	for _, child := range node.Content {
		n = min(n+size(child, known), maxValues+1)
	}
	known[node] = n
	return n
}

// Place is a position in a file. Asking for something that is not there gives the nearest place above it.
type Place struct {
	file *File
	node *yaml.Node
	line int
}

// Top is the place of the whole document.
func (f *File) Top() Place { return Place{f, f.root, f.root.Line} }

func (p Place) content() []*yaml.Node {
	if p.node == nil {
		return nil
	}
	return cmp.Or(p.node.Alias, p.node).Content
}

// Key is the place of a mapping's value.
func (p Place) Key(key string) Place {
	for pair := range slices.Chunk(p.content(), 2) {
		if len(pair) == 2 && pair[0].Value == key {
			return Place{p.file, pair[1], pair[0].Line}
		}
	}
	return Place{p.file, nil, p.line}
}

// Item is the place of a list's item.
func (p Place) Item(i int) Place {
	if items := p.content(); i < len(items) {
		return Place{p.file, items[i], items[i].Line}
	}
	return Place{p.file, nil, p.line}
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.file.name, p.line) }

// Exists reports whether the file has something here, even if that is empty.
func (p Place) Exists() bool { return p.node != nil }

// HasUnknownKey reports whether a key of this mapping was refused, which may be why something else is missing from it.
func (p Place) HasUnknownKey() bool {
	return slices.ContainsFunc(p.content(), func(key *yaml.Node) bool {
		return slices.Contains(p.file.unknownKeys, remark{key.Line, key.Value})
	})
}

// Problemf records a problem here.
func (p Place) Problemf(format string, args ...any) {
	p.file.problems.add(p.line, fmt.Sprintf(format, args...))
}

// Warnf records a warning here, and returns it with its file and line.
func (p Place) Warnf(format string, args ...any) string {
	text := fmt.Sprintf(format, args...)
	p.file.warnings.add(p.line, text)
	return remarks{{p.line, text}}.lines(p.file.name)[0]
}

// Warnings lists the warnings, in the file's order.
func (f *File) Warnings() []string { return f.warnings.lines(f.name) }

// Err lists the problems, one to a line and in the file's order, or is nil.
func (f *File) Err() error {
	if len(f.problems) == 0 {
		return nil
	}
	return exit.Inputf("%s", strings.Join(f.problems.lines(f.name), "\n"))
}
