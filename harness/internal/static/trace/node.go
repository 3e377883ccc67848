package trace

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// parseYAML gives the first document of a text. It is empty if there is none.
func parseYAML(text string) *yaml.Node { return append(parseAll(text), &yaml.Node{})[0] }

// parseAll gives the documents up to the first that cannot be read.
func parseAll(text string) (roots []*yaml.Node) {
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var document yaml.Node
		if decoder.Decode(&document) != nil {
			return roots
		}
		roots = append(roots, document.Content...)
	}
}

// objectsIn opens a List.
func objectsIn(root *yaml.Node) []*yaml.Node {
	if items := follow(root, kube.Path{"items"}); len(items) == 1 && strings.HasSuffix(scalarAt(root, kube.Path{"kind"}), "List") {
		return items[0].value.Content
	}
	return []*yaml.Node{root}
}

// step is one key of a path, in a document. An item of a list is its own key.
type step struct {
	key, value *yaml.Node
	inFlow     bool
}

// follow goes along the path for as far as the document has it. Of a repeated key it takes the last, as Helm does.
func follow(node *yaml.Node, path kube.Path) (steps []step) {
	for _, key := range path {
		next := step{inFlow: node.Style&yaml.FlowStyle != 0}
		if i, err := strconv.Atoi(key); err == nil && node.Kind == yaml.SequenceNode && i >= 0 && i < len(node.Content) {
			next.key, next.value = node.Content[i], node.Content[i]
		}
		for i := 0; node.Kind == yaml.MappingNode && i+1 < len(node.Content); i += 2 {
			if node.Content[i].Value == key {
				next.key, next.value = node.Content[i], node.Content[i+1]
			}
		}
		if next.key == nil {
			break
		}
		steps, node = append(steps, next), next.value
	}
	return steps
}

func scalarAt(node *yaml.Node, path kube.Path) string {
	if steps := follow(node, path); len(steps) == len(path) {
		return steps[len(steps)-1].value.Value
	}
	return ""
}

func repeatedIn(node *yaml.Node, at kube.Path) kube.Path {
	var keys []string
	for i, child := range node.Content {
		path := at.Item(i)
		if node.Kind == yaml.MappingNode && i%2 == 0 {
			if slices.Contains(keys, child.Value) {
				return at.To(child.Value)
			}
			keys = append(keys, child.Value)
		} else if node.Kind == yaml.MappingNode {
			path = at.To(node.Content[i-1].Value)
		}
		if found := repeatedIn(child, path); found != nil {
			return found
		}
	}
	return nil
}

// identity is an object's kind and name. With no name, it stands for every object of the kind.
type identity struct{ kind, name string }

func identityOf(root *yaml.Node) identity {
	return identity{scalarAt(root, kube.Path{"kind"}), scalarAt(root, kube.Path{"metadata", "name"})}
}

// Manifests is a file of plain manifests.
type Manifests map[identity][]*yaml.Node

// ReadManifests takes what it can of a file.
func ReadManifests(text string) Manifests {
	objects := Manifests{}
	for _, document := range parseAll(text) {
		for _, root := range objectsIn(document) {
			id := identityOf(root)
			objects[id] = append(objects[id], root)
		}
	}
	return objects
}

// Line gives that of a field of an object, or else the object's first. It gives 0 if the file has no such object. Of
// several, it takes the first from that line on.
func (m Manifests) Line(kind, name string, from int, field kube.Path) int {
	for _, root := range m[identity{kind, name}] {
		if root.Line < from {
			continue
		}
		if steps := follow(root, field); len(field) > 0 && len(steps) == len(field) {
			return steps[len(steps)-1].key.Line
		}
		return root.Line
	}
	return 0
}
