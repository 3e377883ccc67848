// Package repair turns the changes that a rule asks for into edits of a chart's own lines. It only drafts them: package
// check renders a draft, and offers it if it is sound.
package repair

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/static/trace"
)

// Of drafts the changes. It returns nil if the chart is not written in a way that lets all of them be made safely.
func Of(chart *trace.Map, changes []rule.Change) *Draft {
	d := &Draft{chart, map[trace.Spot]*line{}}
	for _, change := range changes {
		document := chart.Find(change.Object)
		if document == nil || !(editor{d, document}).make(change) {
			return nil
		}
	}
	if len(d.Edits()) == 0 {
		return nil
	}
	return d
}

// editor changes the lines behind one object. Each of its methods reports whether it could.
type editor struct {
	*Draft
	document *trace.Document
}

func (e editor) make(change rule.Change) bool {
	switch change.Action {
	case rule.Set:
		return e.set(change.Field, change.Entries)
	case rule.Quote:
		return e.rewrite(change.Field, quote) || e.rewriteValue(change.Field, quote)
	case rule.Yield:
		return e.yield(change)
	case rule.Number:
		return e.rewrite(change.Field, number)
	case rule.KeepStored:
		return e.keepStored(change.Field)
	case rule.Checksum:
		return e.checksum(change)
	}
	return false
}

// rewriting gives the new text of a value, or "" if it cannot.
type rewriting func(value string) string

// spelt finds the value of a field whose key a template spells out.
func (e editor) spelt(field kube.Path) (trace.Key, span, bool) {
	key, _ := e.document.Key(field)
	at, found := findValue(e.text(key.Spot), field.Last(), key.InFlow)
	return key, at, found
}

func (e editor) rewrite(field kube.Path, change rewriting) bool {
	key, at, found := e.spelt(field)
	return found && e.replace(key.Spot, at, change)
}

// rewriteValue goes to the line of the chart's values.yaml that the field is a copy of.
func (e editor) rewriteValue(field kube.Path, change rewriting) bool {
	const file = "values.yaml"
	path, values := e.document.Value(field), trace.ValuesFile{Text: strings.Join(e.chart.Lines(file), "")}
	number, depth := values.Line(path, e.chart.Values)
	spot := trace.Spot{File: file, Line: number}
	at, found := findValue(e.text(spot), path.Last(), values.InFlow(path))
	return path != nil && depth == len(path) && found && e.replace(spot, at, change)
}

func (e editor) replace(spot trace.Spot, at span, change rewriting) bool {
	isPlain := at.value() != "" && !strings.ContainsAny(at.value()[:1], "|>&*!")
	if !isPlain || change(at.value()) == "" {
		return false
	}
	e.at(spot).text = at.with(change(at.value()))
	return true
}

func quote(value string) string {
	switch _, quote := unquoted(value); {
	case quote != "":
		return ""
	case pipeline(value) != "":
		return "{{ " + pipeline(value) + " | quote }}"
	case strings.ContainsAny(trace.Action.ReplaceAllString(value, ""), `"[{`):
		return ""
	}
	return `"` + value + `"`
}

func number(value string) string {
	const revision = "-{{ $.Release.Revision }}"
	if inner, quote := unquoted(value); pipeline(value) == "" || quote != "" {
		return quote + inner + revision + quote
	}
	return "{{ " + pipeline(value) + " }}" + revision
}

var (
	condition = regexp.MustCompile(`^\s*\{\{-?\s*if\s+(.*?)\s*-?\}\}\s*$`)
	control   = regexp.MustCompile(`\{\{-?\s*(if|else|range|with|define)\b`)
	rootValue = regexp.MustCompile(`(^|[\s(])\.`)
)

// yield removes a field's line. If the other object has a condition, the line stays for when that does not hold.
func (e editor) yield(change rule.Change) bool {
	key, at, found := e.spelt(change.Field)
	if !found || key.InFlow || at.value() == "" || strings.HasPrefix(strings.TrimSpace(at.line), "-") {
		return false
	}
	var conditions []string
	for _, o := range change.Others {
		other := e.chart.Find(o)
		if other == nil || other.First() == (trace.Spot{}) {
			return false
		}
		for _, line := range e.chart.Lines(other.First().File)[:other.First().Line-1] {
			if control.MatchString(line) {
				conditions = append(conditions, line)
			}
		}
	}

	switch own := e.at(key.Spot); {
	case len(conditions) == 0:
		own.text = ""
	case len(conditions) == 1 && condition.MatchString(conditions[0]):
		holds := rootValue.ReplaceAllString(condition.FindStringSubmatch(conditions[0])[1], "$1$$.")
		if strings.Contains(holds, " ") {
			holds = "(" + holds + ")"
		}
		margin := strings.Repeat(" ", trace.Indent(own.text))
		own.before, own.after = []string{margin + "{{- if not " + holds + " }}"}, []string{margin + "{{- end }}"}
	default:
		return false
	}
	return true
}

var (
	draw = regexp.MustCompile(`\b(rand(AlphaNum|Alpha|Numeric|Ascii) \d+|uuidv4)\b`)
	// harmless is what may stand around a drawn value that has a default, without changing it.
	harmless = regexp.MustCompile(`\$?\.Values[\w.]*|\bdefault\b|[|() ]`)
)

// keepStored takes only a value that is drawn on its own line. One from a variable may be printed elsewhere too, and the
// copies would then differ.
func (e editor) keepStored(field kube.Path) bool {
	_, name, found := e.spelt(kube.Path{"metadata", "name"})
	return found && e.rewrite(field, func(value string) string {
		drawn, encoding := pipeline(value), "b64enc"
		stored := fmt.Sprintf(`lookup "v1" "Secret" $.Release.Namespace %s | dig "data" %q ""`, argument(name.value()), field.Last())
		decoded := stored + " | b64dec"
		if field[0] == "stringData" {
			stored, encoding = decoded, ""
		}
		switch call := draw.FindString(drawn); {
		case call == "":
		case !strings.Contains(drawn, "default") && !strings.Contains(drawn, "coalesce"):
			return fmt.Sprintf("{{ %s | default (%s) | quote }}", stored, drawn)
		case harmless.ReplaceAllString(strings.Replace(drawn, call, "", 1), "") == encoding:
			// A value that the user gives must go on winning over the stored one.
			return "{{ " + strings.Replace(drawn, call, fmt.Sprintf("%s | default (%s)", decoded, call), 1) + " | quote }}"
		}
		return ""
	})
}

var templateCall = regexp.MustCompile(`^template\b`)

// argument turns what a template prints into one argument of a function.
func argument(value string) string {
	value, _ = unquoted(value)
	var parts []string
	actions := trace.Action.FindAllString(value, -1)
	for i, text := range trace.Action.Split(value, -1) {
		if text != "" {
			parts = append(parts, strconv.Quote(text))
		}
		if i < len(actions) {
			parts = append(parts, "("+templateCall.ReplaceAllString(pipeline(actions[i]), "include")+")")
		}
	}
	if len(parts) == 1 {
		return parts[0]
	}
	return "(print " + strings.Join(parts, " ") + ")"
}

// checksum includes each template that makes configuration. One that makes the workload too would include itself.
func (e editor) checksum(change rule.Change) bool {
	var entries []rule.Entry
	own, _, _ := strings.Cut(change.Object.Template, "/templates/")
	for _, config := range change.Others {
		chart, file, _ := strings.Cut(config.Template, "/templates/")
		if chart != own || config.Template == change.Object.Template {
			return false
		}
		name, _, _ := strings.Cut(strings.ReplaceAll(file, "/", "-"), ".")
		entry := rule.Entry{
			Key:   "checksum/" + name,
			Value: fmt.Sprintf(`{{ include (print $.Template.BasePath %q) $ | sha256sum }}`, "/"+file),
		}
		if len(entries) == 0 || entries[len(entries)-1] != entry {
			entries = append(entries, entry)
		}
	}
	return e.set(change.Field, entries)
}
