package repair

import (
	"regexp"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/static/trace"
)

// set changes the entries that the mapping has, and adds the others.
func (e editor) set(mapping kube.Path, entries []rule.Entry) bool {
	var missing []rule.Entry
	for _, entry := range entries {
		field := mapping.To(entry.Key)
		key, exists := e.document.Key(field)
		change := func(old string) string {
			inner, quote := unquoted(old)
			if trace.Action.MatchString(inner) { // whoever sets that value would lose their say
				return ""
			}
			return spell(entry.Value, quote, key.InFlow)
		}
		if !exists {
			missing = append(missing, entry)
		} else if !e.rewrite(field, change) && !e.rewriteValue(field, change) {
			return false
		}
	}
	return len(missing) == 0 || e.add(mapping, missing)
}

// spell writes a value in the quotes that the old one had, or in those that it needs between braces.
func spell(value, quote string, inFlow bool) string {
	inner, own := unquoted(value)
	switch {
	case strings.Trim(value, "0123456789") == "", trace.Action.MatchString(value):
		return value
	case quote != "":
		return quote + inner + quote
	case inFlow && own == "" && strings.Contains(value, ","):
		return `"` + value + `"`
	}
	return value
}

// add also adds the keys that lead to the mapping, where the object lacks them.
func (e editor) add(mapping kube.Path, entries []rule.Entry) bool {
	depth := len(mapping)
	for ; depth > 0; depth-- {
		if _, exists := e.document.Key(mapping[:depth]); exists {
			break
		}
	}
	holder, at, found := e.spelt(mapping[:depth])
	lacking := mapping[depth:]
	switch {
	case !found:
		return false
	case holder.HoldsFlow:
		return e.addInFlow(holder.Spot, at, lacking, entries)
	case at.value() != "":
		return false
	}

	step := max(holder.Step, 2)
	indent := trace.Indent(at.line) + step
	spelt := e.keyBelow(holder.Spot, append(slices.Clone(lacking), entries[0].Key)[0], indent)
	if len(lacking) == 0 && e.isConditional(holder.Spot) {
		spelt, lacking, indent = holder.Spot, mapping[depth-1:], indent-step
	}
	lines := block(lacking, entries, indent, step)
	switch {
	case spelt == trace.Spot{}:
		e.at(holder.Spot).after = append(e.at(holder.Spot).after, lines...)
	case slices.Equal(lacking, kube.Path{"annotations"}) && e.isConditional(spelt):
		// The key comes out of its condition, so that the new entries are there whatever the values.
		opening := e.at(trace.Spot{File: spelt.File, Line: spelt.Line - 1})
		opening.before, e.at(spelt).text = append(opening.before, lines...), ""
	default:
		return false // the template has the key for other values, which would then print it twice
	}
	return true
}

func (e editor) addInFlow(spot trace.Spot, at span, lacking kube.Path, entries []rule.Entry) bool {
	if !strings.HasPrefix(at.value(), "{") || strings.HasPrefix(at.value(), "{{") {
		return false
	}
	var pairs []string
	for _, entry := range entries {
		pairs = append(pairs, entry.Key+": "+spell(entry.Value, "", true))
	}
	text := strings.Join(pairs, ", ")
	for _, key := range slices.Backward(lacking) {
		text = key + ": {" + text + "}"
	}
	if had := strings.TrimSpace(at.value()[1 : len(at.value())-1]); had != "" {
		text = had + ", " + text
	}
	e.at(spot).text = at.with("{" + text + "}")
	return true
}

// block writes the entries below the keys that lead to them.
func block(keys kube.Path, entries []rule.Entry, indent, step int) (lines []string) {
	for _, key := range keys {
		lines, indent = append(lines, strings.Repeat(" ", indent)+key+":"), indent+step
	}
	for _, entry := range entries {
		lines = append(lines, strings.Repeat(" ", indent)+entry.Key+": "+entry.Value)
	}
	return lines
}

// keyBelow finds a key that the template has in a mapping, although it has not printed it.
func (e editor) keyBelow(mapping trace.Spot, key string, indent int) trace.Spot {
	for _, at := range e.chart.Block(mapping) {
		if _, has := findValue(e.text(at), key, false); has && trace.Indent(e.text(at)) == indent {
			return at
		}
	}
	return trace.Spot{}
}

var opens = regexp.MustCompile(`^\s*\{\{-\s*(if|with)\s[^}]*[^-]\}\}\s*$`)

// isConditional reports whether a key with its entries below it comes straight after the start of a condition.
func (e editor) isConditional(key trace.Spot) bool {
	return opens.MatchString(e.text(trace.Spot{File: key.File, Line: key.Line - 1})) &&
		strings.HasSuffix(strings.TrimSpace(e.text(key)), ":")
}
