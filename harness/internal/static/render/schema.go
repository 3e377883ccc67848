package render

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"helm.sh/helm/v3/pkg/chart"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
)

// noNetwork stands in for every schema that a $ref names outside the file. Helm would fetch it.
type noNetwork struct{ asked []string }

// Load returns the schema true, which allows everything.
func (n *noNetwork) Load(url string) (any, error) {
	n.asked = append(n.asked, url)
	return true, nil
}

// outsideRef matches a $ref to a part of another file, and captures it up to the # that begins the fragment.
var outsideRef = regexp.MustCompile(`("\$ref"\s*:\s*"[^"#]+)#[^"]*"`)

// schemaURL is the name under which the compiler knows a chart's schema.
const schemaURL = "file:///values.schema.json"

// These say how many lines of the validator's complaint are shown.
const (
	linesInGap   = 3
	linesInError = 20
)

// validate checks the values of a chart and its subcharts against their values.schema.json.
func (r *renderer) validate(c *chart.Chart, values map[string]any) error {
	if c.Schema != nil {
		if err := r.validateOwn(c, values); err != nil {
			return err
		}
	}
	for _, sub := range c.Dependencies() {
		subValues, hasValues := values[sub.Name()].(map[string]any)
		if !hasValues {
			continue
		}
		if err := r.validate(sub, subValues); err != nil {
			return err
		}
	}
	return nil
}

func hasSchema(c *chart.Chart) bool {
	return c.Schema != nil || slices.ContainsFunc(c.Dependencies(), hasSchema)
}

// schema compiles a values.schema.json, unless it has done so before. It fails for one that is no JSON.
func (m *memory) schema(text []byte) (compiledSchema, error) {
	compiled, isKnown := m.schemas[string(text)]
	if isKnown {
		return compiled, nil
	}
	// The stand-in for an outside schema has no parts, so a $ref to "other.json#/a" becomes one to "other.json".
	withoutFragments := outsideRef.ReplaceAll(text, []byte(`$1"`))
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(withoutFragments))
	if err != nil {
		return compiled, err
	}
	outside := &noNetwork{}
	compiler := jsonschema.NewCompiler()
	compiler.UseLoader(outside)
	if err := compiler.AddResource(schemaURL, document); err != nil {
		return compiled, err
	}
	compiled.Schema, compiled.err = compiler.Compile(schemaURL)
	compiled.outside = outside.asked
	m.schemas[string(text)] = compiled
	m.size += len(text)
	return compiled, nil
}

// validateOwn checks the values against the schema of the chart itself.
func (r *renderer) validateOwn(c *chart.Chart, values map[string]any) error {
	schema, err := r.memory.schema(c.Schema)
	if err != nil {
		return fmt.Errorf("%s/values.schema.json: %w", c.Name(), err)
	}
	// A schema that does not compile is reported below, in the same way as values that do not meet it.
	err = schema.err
	if err == nil {
		err = schema.Validate(values)
	}

	for _, url := range schema.outside {
		what := fmt.Sprintf("values against %s, which the schema of %s refers to and which is not fetched", url, c.Name())
		r.leaveOut(finding.NotFetched, what)
	}
	switch {
	case err == nil:
		return nil
	case len(schema.outside) > 0:
		// Under the keywords "not" and "oneOf", a stand-in that allows everything can refuse good values.
		what := fmt.Sprintf("values against the schema of %s, which without its outside parts says: %s",
			c.Name(), firstLines(err.Error(), linesInGap))
		r.leaveOut(finding.NotFetched, what)
		return nil
	}
	return fmt.Errorf("the values do not meet the schema of %s: %s\nCorrect them with --set or -f",
		c.Name(), firstLines(err.Error(), linesInError))
}

// firstLines keeps an error of many lines readable.
func firstLines(text string, n int) string {
	lines := strings.Split(text, "\n")
	if len(lines) <= n {
		return text
	}
	return strings.Join(lines[:n], "\n")
}
