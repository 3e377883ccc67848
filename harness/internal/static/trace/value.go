package trace

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	helmyaml "sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
)

var (
	reference = regexp.MustCompile(`\.Values((?:\.\w+)+)`)
	withValue = regexp.MustCompile(`\{\{-?\s*with\s+\$?\.Values`)
)

// Scope is where the values of an object's own chart stand among all: nowhere further, unless it is a subchart.
func Scope(o *plan.Object) (scope kube.Path) {
	for parts := strings.Split(o.Template, "/")[1:]; len(parts) > 2 && parts[0] == "charts"; parts = parts[2:] {
		scope = append(scope, parts[1])
	}
	return scope
}

// References lists the values that lines of a template name, once each.
func (d *Document) References(lines ...string) (paths []kube.Path) {
	for _, found := range reference.FindAllStringSubmatch(strings.Join(lines, ""), -1) {
		path := kube.ParsePath(found[1])
		if path[0] != "global" {
			path = Scope(d.Object).To(path...)
		}
		if !slices.ContainsFunc(paths, func(other kube.Path) bool { return slices.Equal(other, path) }) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Value gives the path of the one value that a field is a copy of, or nil.
func (d *Document) Value(field kube.Path) kube.Path {
	spelt := d.spelt(field)
	above, _ := d.Key(field[:spelt])
	printed, exists := field.In(d.Object.Fields)
	if !exists || above.Spot == (Spot{}) {
		return nil
	}
	line := d.Text(above.Spot)
	if before := d.Text(Spot{above.File, above.Line - 1}); withValue.MatchString(before) {
		line += before
	}
	var found []kube.Path
	for _, path := range d.References(line) {
		// A whole mapping or list may have been printed on the line, as by toJson.
		for i := spelt; i >= 0 && (i == spelt || above.InFlow); i-- {
			if value, given := path.To(field[i:]...).In(d.Values); given && alike(value, printed) {
				found = append(found, path.To(field[i:]...))
			}
		}
	}
	if len(found) == 0 && spelt < len(field) {
		found = d.copies(field, spelt, above.Spot)
	}
	if len(found) != 1 {
		return nil
	}
	return found[0]
}

// copies looks for the entry that holds the field in each value that the lines below a key name. That key is the last of
// the field's path which a template spells out.
func (d *Document) copies(field kube.Path, spelt int, key Spot) (found []kube.Path) {
	var lines []string
	for _, at := range d.Block(key) {
		lines = append(lines, d.Text(at))
	}
	entry, _ := field[:spelt+1].In(d.Object.Fields)
	for _, path := range d.References(lines...) {
		keys := []kube.Path{path.To(field[spelt])}
		value, _ := path.In(d.Values)
		if items, isList := value.([]any); isList { // the template may have printed items of its own before these
			keys = nil
			for i := range items {
				keys = append(keys, path.Item(i))
			}
		}
		for _, at := range keys {
			if value, given := at.In(d.Values); given && alike(value, entry) {
				found = append(found, at.To(field[spelt+1:]...))
			}
		}
	}
	return found
}

// alike takes a scalar for the same whether or not it has been quoted on its way.
func alike(a, b any) bool {
	first, _ := json.Marshal(a) // both come from YAML or JSON
	second, _ := json.Marshal(b)
	return strings.Trim(string(first), `"`) == strings.Trim(string(second), `"`) || fmt.Sprint(a) == fmt.Sprint(b)
}

// ValuesFile is a file that may give values: as a whole, or in the declaration of a release.
type ValuesFile struct {
	Text string
	// Declaration is the line at which that begins, or 0 for a file of values.
	Declaration int
}

// Line gives that of the deepest key of the path that the file has, with how many keys lead there. Where that is all of
// them, and the file has another value there than the one in force, it has none.
func (f ValuesFile) Line(path kube.Path, inForce map[string]any) (line, depth int) {
	for _, root := range f.roots() {
		steps := follow(root.node, path)
		if len(steps) == 0 || len(steps) < depth {
			continue
		}
		last := steps[len(steps)-1]
		value, _ := path.In(inForce)
		if len(steps) == len(path) && last.value.Kind == yaml.ScalarNode && !alike(asHelmReads(last.value), value) {
			continue
		}
		line, depth = root.offset+last.key.Line, len(steps)
	}
	return line, depth
}

// asHelmReads gives the value of a scalar. To Helm, yes is true and every number is a float.
func asHelmReads(scalar *yaml.Node) (value any) {
	if scalar.Style != 0 || helmyaml.Unmarshal([]byte(scalar.Value), &value) != nil {
		return scalar.Value
	}
	return value
}

// Respells reports whether the file has the value in a spelling that a template would not print, as 1.10 is of 1.1.
func (f ValuesFile) Respells(value any) bool {
	var respells func(node *yaml.Node) bool
	respells = func(node *yaml.Node) bool {
		if node == nil || node.Kind != yaml.ScalarNode {
			return node != nil && slices.ContainsFunc(node.Content, respells)
		}
		read := asHelmReads(node)
		return alike(read, value) && fmt.Sprint(read) != node.Value
	}
	return slices.ContainsFunc(f.roots(), func(root valuesRoot) bool { return respells(root.node) })
}

// valuesRoot is a mapping of values. One that was written as a block of text counts its lines from an offset.
type valuesRoot struct {
	node   *yaml.Node
	offset int
}

func (f ValuesFile) roots() (roots []valuesRoot) {
	for _, document := range parseAll(f.Text) {
		if f.Declaration == 0 {
			roots = append(roots, valuesRoot{node: document})
		} else if declared := nodeAt(document, f.Declaration); declared != nil {
			return valuesIn(declared)
		}
	}
	return roots
}

// nodeAt gives the first mapping that begins on the line or after it, or nil.
func nodeAt(node *yaml.Node, line int) *yaml.Node {
	if node.Kind == yaml.MappingNode && node.Line >= line {
		return node
	}
	for _, child := range node.Content {
		if found := nodeAt(child, line); found != nil {
			return found
		}
	}
	return nil
}

// valuesIn knows the keys under which Flux, Argo CD and helmfile take values.
func valuesIn(node *yaml.Node) (roots []valuesRoot) {
	for i, child := range node.Content {
		isValues := node.Kind == yaml.MappingNode && i%2 == 1 &&
			slices.Contains([]string{"values", "valuesObject"}, node.Content[i-1].Value)
		switch {
		case !isValues:
			roots = append(roots, valuesIn(child)...)
		case child.Style&yaml.LiteralStyle != 0:
			roots = append(roots, valuesRoot{parseYAML(child.Value), child.Line})
		case child.Kind == yaml.SequenceNode:
			for _, item := range child.Content {
				roots = append(roots, valuesRoot{node: item})
			}
		default:
			roots = append(roots, valuesRoot{node: child})
		}
	}
	return roots
}

// InFlow reports whether a key of a file of values stands between braces.
func (f ValuesFile) InFlow(path kube.Path) bool {
	steps := follow(parseYAML(f.Text), path)
	return len(steps) > 0 && steps[len(steps)-1].inFlow
}

// DependencyLine gives the line of a Chart.yaml that lists the dependency of that name or alias, or 1.
func DependencyLine(chart, name string) int {
	for _, list := range follow(parseYAML(chart), kube.Path{"dependencies"}) {
		for _, item := range list.value.Content {
			if scalarAt(item, kube.Path{"alias"}) == name || scalarAt(item, kube.Path{"name"}) == name {
				return item.Line
			}
		}
	}
	return 1
}
