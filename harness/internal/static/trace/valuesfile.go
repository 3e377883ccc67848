package trace

import (
	"slices"

	"go.yaml.in/yaml/v3"
	helmyaml "sigs.k8s.io/yaml"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// ValuesFile is a file that may give values: as a whole, or in the declaration of a release.
type ValuesFile struct {
	// Declaration is the line at which the release's declaration begins, or 0 if the whole file is values.
	Declaration int

	documents []*yaml.Node
}

// ReadValues parses a file that is all values, until it is given a Declaration.
func ReadValues(text string) ValuesFile { return ValuesFile{documents: parseAll(text)} }

// Line gives the line of the deepest key of the path that the file has, and how many keys lead there. A line that sets
// the value to something other than what is in force does not count, since another has overridden it.
func (f ValuesFile) Line(path kube.Path, inForce map[string]any) (line, depth int) {
	valueInForce, _ := path.In(inForce)
	for _, root := range f.roots() {
		trail := follow(root.node, path)
		isShallowerThanBest := len(trail) < depth
		if len(trail) == 0 || isShallowerThanBest {
			continue
		}
		last := trail[len(trail)-1]
		setsValue := len(trail) == len(path) && last.value.Kind == yaml.ScalarNode
		isOverridden := setsValue && !alike(asHelmReads(last.value), valueInForce)
		if isOverridden {
			continue
		}
		line = root.offset + last.key.Line
		depth = len(trail)
	}
	return line, depth
}

// LineOfKey gives the last line that has the whole path, whatever its value, or 0.
func (f ValuesFile) LineOfKey(path kube.Path) int {
	line := 0
	for _, root := range f.roots() {
		if trail := follow(root.node, path); len(trail) == len(path) {
			line = root.offset + trail[len(trail)-1].key.Line
		}
	}
	return line
}

// asHelmReads gives the value of a scalar. To Helm, yes is true and every number is a float.
func asHelmReads(scalar *yaml.Node) any {
	isPlain := scalar.Style == 0 // it is neither quoted nor a block
	if !isPlain {
		return scalar.Value
	}
	var value any
	if err := helmyaml.Unmarshal([]byte(scalar.Value), &value); err != nil {
		return scalar.Value
	}
	return value
}

// valuesRoot is a mapping of values. One that was written as a block of text counts its lines from an offset.
type valuesRoot struct {
	node   *yaml.Node
	offset int
}

// roots lists the file's mappings of values. A later one overrides an earlier one.
func (f ValuesFile) roots() []valuesRoot {
	isAllValues := f.Declaration == 0
	if isAllValues {
		return asRoots(f.documents)
	}
	for _, document := range f.documents {
		if declaration := mappingFrom(document, f.Declaration); declaration != nil {
			return valuesIn(declaration)
		}
	}
	return nil
}

// first gives the first document, which is all that Helm 3 reads.
func (f ValuesFile) first() *yaml.Node {
	if len(f.documents) == 0 {
		return &yaml.Node{}
	}
	return f.documents[0]
}

func asRoots(nodes []*yaml.Node) []valuesRoot {
	var roots []valuesRoot
	for _, node := range nodes {
		roots = append(roots, valuesRoot{node: node})
	}
	return roots
}

// mappingFrom gives the first mapping that begins on the line or after it, or nil.
func mappingFrom(node *yaml.Node, line int) *yaml.Node {
	if node.Kind == yaml.MappingNode && node.Line >= line {
		return node
	}
	for _, child := range node.Content {
		if found := mappingFrom(child, line); found != nil {
			return found
		}
	}
	return nil
}

// valuesKeys are those under which Flux, Argo CD and helmfile take values.
var valuesKeys = []string{"values", "valuesObject"}

// valuesIn finds the values of a declaration, however deep they stand.
func valuesIn(node *yaml.Node) []valuesRoot {
	var roots []valuesRoot
	if node.Kind == yaml.SequenceNode {
		for _, item := range node.Content {
			roots = append(roots, valuesIn(item)...)
		}
	}
	for _, e := range entriesOf(node) {
		value := e.value
		isBlockOfText := value.Style&yaml.LiteralStyle != 0
		switch {
		case !slices.Contains(valuesKeys, e.key.Value):
			roots = append(roots, valuesIn(value)...)
		case isBlockOfText:
			roots = append(roots, valuesRoot{node: parseYAML(value.Value), offset: value.Line})
		case value.Kind == yaml.SequenceNode:
			roots = append(roots, asRoots(value.Content)...)
		default:
			roots = append(roots, valuesRoot{node: value})
		}
	}
	return roots
}

// InFlow reports whether a key of a file of values stands between braces.
func (f ValuesFile) InFlow(path kube.Path) bool {
	trail := follow(f.first(), path)
	return len(trail) > 0 && trail[len(trail)-1].inFlow
}

// Mapping tells where a mapping stands in a file of values.
type Mapping struct {
	// Depth counts the keys of the path that lead to it, and Line is that of the last of them.
	Depth, Line int
	// IsFlow says that it stands between braces.
	IsFlow bool
	// Indent is that of its entries, and LastLine is where they end. Neither means anything between braces.
	Indent, LastLine int
}

// usualIndent is how much further in than their key the entries of a mapping stand, where it has none to go by.
const usualIndent = 2

// Mapping finds the deepest mapping along a path. A key with nothing after it counts as a mapping with no entries. It
// reports false if there is none, or if a scalar, a list, an anchor or an alias is in the way.
func (f ValuesFile) Mapping(path kube.Path) (Mapping, bool) {
	trail := follow(f.first(), path)
	isAnchorOrAlias := func(e entry) bool { return e.value.Anchor != "" || e.value.Kind == yaml.AliasNode }
	if len(trail) == 0 || slices.ContainsFunc(trail, isAnchorOrAlias) {
		return Mapping{}, false
	}
	last := trail[len(trail)-1]
	mapping := Mapping{
		Depth:    len(trail),
		Line:     last.key.Line,
		IsFlow:   isFlow(last.value),
		Indent:   indentOf(last.key) + usualIndent,
		LastLine: last.key.Line,
	}
	if last.value.Kind != yaml.MappingNode {
		isEmptyKey := last.value.Tag == "!!null" && last.value.Value == ""
		return mapping, isEmptyKey
	}
	if !mapping.IsFlow {
		firstInnerKey := last.value.Content[0]
		mapping.Indent = indentOf(firstInnerKey)
		mapping.LastLine = lastLine(last.value)
	}
	return mapping, true
}

// indentOf counts the columns before a node. The parser numbers them from 1.
func indentOf(node *yaml.Node) int { return node.Column - 1 }

// lastLine is the one on which a node's last scalar begins.
func lastLine(node *yaml.Node) int {
	if len(node.Content) == 0 {
		return node.Line
	}
	return lastLine(node.Content[len(node.Content)-1])
}

// DependencyLine gives the line of a Chart.yaml that lists the dependency of that name or alias, or else 1.
func DependencyLine(chartYAML, name string) int {
	const firstLine = 1
	dependencies := valueAt(parseYAML(chartYAML), kube.Path{"dependencies"})
	if dependencies == nil {
		return firstLine
	}
	for _, item := range dependencies.Content {
		if scalarAt(item, kube.Path{"alias"}) == name || scalarAt(item, kube.Path{"name"}) == name {
			return item.Line
		}
	}
	return firstLine
}
