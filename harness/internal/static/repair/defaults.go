package repair

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/static/syntax"
	"github.com/helm-shoal/shoal/harness/internal/static/trace"
)

// printedValue is the value that a template prints a mapping from, as in `strategy: {{ toYaml .Values.strategy }}`.
type printedValue struct {
	// printer is the action that prints it, and names no other value.
	printer *syntax.Action
	// key is the line of the key under which it is printed, which is strategy in the example.
	key trace.Spot
	// below leads from the value down to the mapping. It is rollingUpdate for the mapping strategy.rollingUpdate.
	below kube.Path
}

func (p printedValue) path() kube.Path { return p.printer.Values[0] }

// sourceOf finds the one value that a mapping is printed from, or would be if that were not empty.
// It returns nil if the template writes any of the mapping itself.
func (e editor) sourceOf(mapping kube.Path) *printedValue {
	key, depth := e.deepestWritten(mapping)
	printers := e.chart.Line(key).Printers()
	for _, at := range e.chart.Block(key) {
		line := e.chart.Line(at)
		if line.HasText && !strings.HasPrefix(strings.TrimSpace(line.Text), "#") {
			return nil
		}
		printers = append(printers, line.Printers()...)
	}
	if len(printers) != 1 {
		return nil
	}
	printer := printers[0]
	if len(printer.Values) != 1 || !printer.CallsFunction("toYaml", "toJson") {
		return nil
	}
	return &printedValue{printer: printer, key: key, below: mapping[depth:]}
}

// deepestWritten finds the last key of a path that is written in the template, and counts the keys up to it.
func (e editor) deepestWritten(path kube.Path) (trace.Spot, int) {
	for depth := e.printedDepth(path); depth > 0; depth-- {
		key, _ := e.document.Key(path[:depth])
		if key.Spot == nowhere {
			continue // an action has printed this key
		}
		if depth == len(path) {
			return key.Spot, depth
		}
		// The template may have the next key too, under a condition that is off now.
		indent := syntax.Indent(e.chart.Text(key.Spot)) + indentStepBelow(key)
		if unprinted := e.keyBelow(key.Spot, path[depth], indent); unprinted != nowhere {
			return unprinted, depth + 1
		}
		return key.Spot, depth
	}
	return nowhere, 0
}

// setDefaults puts entries into the chart's values.yaml. It leaves out the optional ones, since Helm merges the
// defaults with what each user gives, and they could clash with that.
func (e editor) setDefaults(printed *printedValue, entries []rule.Entry) bool {
	mapping := printed.path().To(printed.below...)
	var missing []rule.Entry
	for _, entry := range entries {
		field := mapping.To(entry.Key)
		if entry.IsOptional {
			continue
		}
		if !e.mayChangeDefault(printed.printer, field) {
			return false
		}
		_, depth := e.defaults().Line(field, e.chart.Values)
		hasDefault := depth == len(field)
		if !hasDefault {
			missing = append(missing, entry)
			continue
		}
		if !e.replaceDefault(field, becoming(entry.Value)) {
			return false
		}
	}
	if len(missing) > 0 && !e.addDefaults(mapping, missing) {
		return false
	}
	if e.guardsStrategy && printed.below.Equal(kube.Path{"rollingUpdate"}) {
		e.guardStrategy(printed)
	}
	return true
}

func (e editor) defaults() trace.ValuesFile {
	return trace.ReadValues(strings.Join(e.chart.Lines(valuesFile), ""))
}

// rewriteDefault rewrites the default in the chart's values.yaml that a field is a copy of.
func (e editor) rewriteDefault(field kube.Path, newText rewriting) bool {
	path := e.document.Value(field)
	printers := e.chart.Line(e.document.Maker(field)).Printers()
	if path == nil || len(printers) != 1 {
		return false
	}
	if !e.mayChangeDefault(printers[0], path) {
		return false
	}
	return e.replaceDefault(path, newText)
}

func (e editor) replaceDefault(path kube.Path, newText rewriting) bool {
	line, depth := e.defaults().Line(path, e.chart.Values)
	if depth < len(path) {
		return false
	}
	key := trace.Spot{File: valuesFile, Line: line}
	v, found := findValue(e.chart, key, path.Last(), e.defaults().InFlow(path))
	if !found || !v.isScalar() || newText(v) == "" {
		return false
	}
	e.replace(v, newText(v))
	return true
}

// mayChangeDefault reports whether a default that the printer prints can change without affecting anything else. If so,
// it has the values that bear on the printer varied.
func (e editor) mayChangeDefault(printer *syntax.Action, edited kube.Path) bool {
	index := slices.IndexFunc(printer.Values, func(v kube.Path) bool { return v.Holds(edited) })
	isPrinted := index >= 0
	reachesSubchart := len(trace.Scope(e.document.Object)) > 0 || edited[0] == "global"
	if !isPrinted || reachesSubchart {
		return false
	}
	spot := trace.Spot{File: printer.File.Name, Line: printer.Line}
	if !e.isEditable(spot) {
		return false
	}
	e.noteLineToVary(spot)
	return e.isOnlyReader(printer, printer.Values[index], edited)
}

// isOnlyReader reports whether only the printer, its guards and its variables read the edited part of the printed
// value. Another reader may run only under values that nothing here would try.
func (e editor) isOnlyReader(printer *syntax.Action, printed, edited kube.Path) bool {
	seesEdit := func(read kube.Path) bool {
		overlapsEdit := read.Holds(edited) || edited.Holds(read)
		return printed.Holds(read) && overlapsEdit
	}
	own := slices.Concat([]*syntax.Action{printer}, printer.Guards(), printer.Uses)
	for _, reader := range e.chart.Templates.Readers(printed) {
		isNote := path.Base(reader.File.Name) == "NOTES.txt"
		if !isNote && !slices.Contains(own, reader) && slices.ContainsFunc(reader.Values, seesEdit) {
			return false
		}
	}
	return true
}

// addDefaults adds entries to a mapping of the chart's values.yaml, with any keys that the file lacks on the way to it.
func (e editor) addDefaults(path kube.Path, entries []rule.Entry) bool {
	mapping, isThere := e.defaults().Mapping(path)
	if !isThere {
		return false
	}
	lacking := path[mapping.Depth:]
	key := trace.Spot{File: valuesFile, Line: mapping.Line}
	if mapping.IsFlow {
		written := path[:mapping.Depth]
		v, found := findValue(e.chart, key, written.Last(), e.defaults().InFlow(written))
		if !found {
			return false
		}
		if v.text() != "{}" || v.inFlow {
			return e.addInFlow(v, lacking, entries)
		}
		e.remove(v) // `key: {}` becomes `key:`, and the entries follow as a block
	}
	indentStep := mapping.Indent - syntax.Indent(e.chart.Text(key))
	last := e.lineToEdit(trace.Spot{File: valuesFile, Line: mapping.LastLine})
	last.after = append(last.after, block(lacking, entries, mapping.Indent, indentStep)...)
	return true
}

// guardStrategy has the template print only the type when that is Recreate. The defaults now have a rollingUpdate,
// which the API server refuses beside that type.
func (e editor) guardStrategy(printed *printedValue) {
	keyLine := e.chart.Line(printed.key)
	// The new lines stand as far in as the printer indents its text, and at least one level below the key.
	indent := max(indentOf(printed.printer), syntax.Indent(keyLine.Text)+usualIndentStep)
	margin := strings.Repeat(" ", indent)
	opening := []string{
		fmt.Sprintf(`%s{{- if eq ($.Values.%s).type "Recreate" }}`, margin, printed.path()),
		margin + "type: Recreate",
		margin + "{{- else }}",
	}
	closing := margin + "{{- end }}"

	spot := trace.Spot{File: printed.key.File, Line: printed.printer.Line}
	line := e.lineToEdit(spot)
	if spot != printed.key {
		line.before = opening
		line.after = []string{closing}
		return
	}
	// The printer moves from the key's line to one of its own.
	printer := value{
		Spot: spot,
		line: keyLine,
		from: printed.printer.From - keyLine.Start,
		to:   printed.printer.To - keyLine.Start,
	}
	e.remove(printer)
	line.after = append(opening, margin+printer.text(), closing)
}
