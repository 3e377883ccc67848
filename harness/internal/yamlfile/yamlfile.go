// Package yamlfile reads the YAML files that users write for Shoal, and reports every problem with its line.
package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/plain"
)

// Limits on one file.
const (
	MaxBytes  = 1 << 20
	maxValues = 100_000 // with every alias written out
)

// File collects the problems of one file.
type File struct {
	name     string
	data     []byte
	root     *yaml.Node
	problems []problem
}

type problem struct {
	line int
	text string
}

// Read reads a file, and no more of it than it takes to see that it is past the limit.
func Read(open func() (fs.File, error)) ([]byte, error) {
	f, err := open()
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(plain.Reader(f), MaxBytes+1))
}

// Parse decodes data into a T, refusing unknown keys. The T is nil if the file could not be read at all.
// Otherwise the caller can add problems of its own before it calls Err.
func Parse[T any](name string, data []byte) (*T, *File) {
	f := &File{name: name, data: data}
	if len(data) > MaxBytes {
		f.add(1, "the file is larger than the limit of 1 MiB")
		return nil, f
	}
	var document yaml.Node
	nodes := yaml.NewDecoder(bytes.NewReader(data))
	if err := nodes.Decode(&document); errors.Is(err, io.EOF) {
		f.add(1, "the file is empty")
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
		f.add(f.root.Line, fmt.Sprintf("with its aliases written out, the file is past the limit of %d values", maxValues))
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
		f.problems = []problem{{f.root.Line, "the file must be a mapping of keys to values"}}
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
			f.add(node.Line, "a second YAML document starts here; the file must hold one")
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

var (
	located    = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	unknownKey = regexp.MustCompile(`(?s)^field (.*) not found in type .*$`)
	wrongType  = regexp.MustCompile(`(?s)^cannot unmarshal !!(\w+)(.*) into (.*)$`)
	// The library gives no line for this error.
	unknownAnchor = regexp.MustCompile(`^unknown anchor '([\w-]+)' referenced$`)
	// The library counts the lines of these errors from 0, and gives the start of the enclosing block if it can.
	misplaced = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or .*|<document start>)$`)
)

// addYAML rewords a message of the YAML library, which speaks of Go's types.
func (f *File) addYAML(message string) {
	parts := located.FindStringSubmatch(message)
	line, _ := strconv.Atoi(cmp.Or(parts[1], "1")) // digits, by the expression
	text := unknownKey.ReplaceAllString(parts[2], `unknown key "$1"`)
	if m := wrongType.FindStringSubmatch(text); m != nil {
		wanted := cmp.Or(map[string]string{"int": "a whole number", "bool": "true or false", "string": "text"}[m[3]], "a mapping")
		if strings.HasPrefix(m[3], "[]") {
			wanted = "a list"
		}
		found := cmp.Or(map[string]string{"map": "a mapping", "seq": "a list"}[m[1]], strings.TrimSpace(m[2]))
		if m[1] == "str" {
			found = "the text " + found
			if m[3] == "int" || m[3] == "bool" {
				wanted += ", without quotes"
			}
		}
		text = "expected " + wanted + ", found " + found
	}
	if m := unknownAnchor.FindStringSubmatch(text); m != nil {
		alias := regexp.MustCompile(`^(.*[-:?] +|.*[\[{,] *| *)\*` + m[1] + `([^\w-]|$)`)
		line = max(1, 1+slices.IndexFunc(bytes.Split(f.data, []byte("\n")), func(l []byte) bool {
			code, _, _ := bytes.Cut(append([]byte(" "), l...), []byte(" #"))
			return alias.Match(code)
		}))
	}
	if misplaced.MatchString(text) {
		if text += ", on this line or in the block that starts here"; parts[1] != "" {
			line++
		}
	}
	if strings.Contains(text, "cannot start any token") || strings.Contains(text, "tab character") {
		text += " (YAML is indented with spaces, and text that starts with a sign needs quotes)"
	}
	f.add(line, text)
}

func (f *File) add(line int, text string) {
	if p := (problem{line, text}); !slices.Contains(f.problems, p) {
		f.problems = append(f.problems, p)
	}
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

// Exists reports whether the file has something here, even if that is empty.
func (p Place) Exists() bool { return p.node != nil }

// HasUnknownKey reports whether a key of this mapping was refused, which may be why something else is missing from it.
func (p Place) HasUnknownKey() bool {
	return slices.ContainsFunc(p.content(), func(key *yaml.Node) bool {
		return slices.Contains(p.file.problems, problem{key.Line, `unknown key "` + key.Value + `"`})
	})
}

// Problemf records a problem here.
func (p Place) Problemf(format string, args ...any) {
	p.file.add(p.line, fmt.Sprintf(format, args...))
}

// Err lists the problems, one to a line and in the file's order, or is nil.
func (f *File) Err() error {
	slices.SortStableFunc(f.problems, func(a, b problem) int { return a.line - b.line })
	var all []error
	for _, p := range f.problems {
		all = append(all, fmt.Errorf("%s:%d: %s", f.name, p.line, p.text))
	}
	return fault.Input(errors.Join(all...))
}
