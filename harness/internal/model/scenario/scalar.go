package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Duration is a positive time with a unit, such as 30s.
type Duration time.Duration

// Or returns the duration, or fallback if none was given.
func (d Duration) Or(fallback time.Duration) time.Duration {
	if d == 0 {
		return fallback
	}
	return time.Duration(d)
}

func (d Duration) String() string { return time.Duration(d).String() }

// MarshalYAML writes the duration with its unit.
func (d Duration) MarshalYAML() (any, error) { return d.String(), nil }

// UnmarshalYAML refuses a bare number, whose unit would be a guess.
func (d *Duration) UnmarshalYAML(node *yaml.Node) error {
	parsed, err := time.ParseDuration(strings.ReplaceAll(node.Value, " ", ""))
	if err != nil || parsed <= 0 || parsed > time.Hour {
		return mismatch(node, "a time with its unit, such as 30s or 2m, of at most 1h")
	}
	*d = Duration(parsed)
	return nil
}

// MilliCPU is an amount of CPU, written as Kubernetes does.
type MilliCPU int64

// MarshalYAML writes the amount in millicores.
func (m MilliCPU) MarshalYAML() (any, error) { return fmt.Sprintf("%dm", int64(m)), nil }

// UnmarshalYAML reads a quantity that a node can have free.
func (m *MilliCPU) UnmarshalYAML(node *yaml.Node) error {
	quantity, err := resource.ParseQuantity(node.Value)
	if err != nil || quantity.Sign() <= 0 || quantity.Cmp(resource.MustParse("1900m")) > 0 {
		return mismatch(node, "an amount of CPU from 1m to 1900m")
	}
	*m = MilliCPU(quantity.MilliValue())
	return nil
}

// mismatch is an error after which the decoder goes on, so that one run lists every problem.
func mismatch(node *yaml.Node, wanted string) error {
	return &yaml.TypeError{Errors: []string{fmt.Sprintf("line %d: expected %s, found %q", node.Line, wanted, node.Value)}}
}

// Values are assignments for Helm's --set, by path.
type Values map[string]string

// UnmarshalYAML says how to write what a values file would nest.
func (v *Values) UnmarshalYAML(node *yaml.Node) error {
	var nodes map[string]yaml.Node
	if err := node.Decode(&nodes); err != nil {
		return err
	}
	*v = Values{}
	var problems []string
	for _, path := range slices.Sorted(maps.Keys(nodes)) {
		var text string
		if value := nodes[path]; value.Decode(&text) != nil {
			problems = append(problems, fmt.Sprintf(
				"line %d: %s takes one value; as with --set, write a path such as image.tag or \"args[0]\"", value.Line, path))
		}
		(*v)[path] = text
	}
	if problems != nil {
		return &yaml.TypeError{Errors: problems}
	}
	return nil
}

// Assignments gives them in --set's syntax, in which a comma would start the next one.
func (v Values) Assignments() []string {
	escape := strings.NewReplacer(`\`, `\\`, ",", `\,`)
	var assignments []string
	for _, path := range slices.Sorted(maps.Keys(v)) {
		value := escape.Replace(v[path])
		if strings.HasPrefix(value, "{") {
			value = `\` + value
		}
		assignments = append(assignments, path+"="+value)
	}
	return assignments
}

// With returns a copy with more laid over it.
func (v Values) With(more Values) Values {
	merged := Values{}
	maps.Copy(merged, v)
	maps.Copy(merged, more)
	return merged
}
