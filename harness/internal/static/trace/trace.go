// Package trace finds the lines of templates and of values that a rendered field comes from. It renders the chart once
// more, with an invisible mark on each line.
package trace

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/syntax"
)

// Spot is a line of a chart's file, from 1.
type Spot struct {
	File string
	Line int
}

// isKnown is false for the zero Spot.
func (s Spot) isKnown() bool { return s != Spot{} }

// Map leads from what a chart renders back to its files.
type Map struct {
	// Values are those that the templates were given.
	Values map[string]any

	// Templates are the chart's, with those of its subcharts.
	Templates *syntax.Chart
	// Size counts the bytes of the templates and of the defaults, with which the work of a rendering grows.
	Size int

	lines      map[string][]string // of each file, with their line breaks
	marks      []Spot              // the line that each mark stands for, by the mark's number
	result     *render.Result
	contentsOf map[string][]int                   // what each template has printed, as indexes in result.Texts
	documents  map[string]map[identity][]Document // by template, once it has been parsed
}

// Chart traces some objects of the chart of a request. Post-renderers are left out, since they keep no lines.
func Chart(ctx context.Context, pool *render.Pool, r render.Request, objects []*plan.Object) (*Map, error) {
	files, err := pool.Files(ctx, r.Chart)
	if err != nil {
		return nil, err
	}
	files = files.Unpacked()
	for i, f := range files {
		// Helm would take the folder of an unpacked subchart for an archive.
		files[i].Name = strings.ReplaceAll(f.Name, ".tgz/", "-tgz/")
	}
	m := newMap(files)

	objects = slices.DeleteFunc(slices.Clone(objects), func(o *plan.Object) bool { return o.Template == "" || o.InCRDs })
	var templates []string
	for _, o := range objects {
		templates = append(templates, path.Base(o.Template))
	}
	wanted := render.Narrowing{Only: m.Templates.Needed(templates)}
	for i, f := range files {
		if syntax.IsTemplate(f.Name) && path.Base(f.Name) != "NOTES.txt" && wanted.Keeps(f.Name, f.Data) {
			files[i].Data = []byte(m.mark(m.Templates.File(f.Name)))
		}
	}
	r.Chart = &render.Source{Files: files, Lacks: r.Chart.Lacks}
	r.Previous = nil
	r.Verbatim = true // the marks survive only in the printed text
	r.Steady = true
	r.SkipSchema = true // the values have met it

	// The other templates are left out, unless the wanted ones may depend on them.
	if !m.Templates.MayChangeValues() {
		narrow := r
		narrow.Only = wanted.Only
		isMissing := func(o *plan.Object) bool { return m.Find(o) == nil }
		if m.render(ctx, pool, narrow) == nil && !slices.ContainsFunc(objects, isMissing) {
			return m, nil
		}
	}
	return m, m.render(ctx, pool, r)
}

// render takes in what the marked templates print.
func (m *Map) render(ctx context.Context, pool *render.Pool, r render.Request) (err error) {
	m.result, err = pool.Run(ctx, r)
	if err != nil {
		return err
	}
	clear(m.contentsOf)
	clear(m.documents)
	for _, d := range slices.Concat(m.result.Install, m.result.Upgrade) {
		m.contentsOf[d.Template] = append(m.contentsOf[d.Template], d.Content)
	}
	return json.Unmarshal(m.result.Values, &m.Values)
}

// newMap takes in a chart's files as they are written.
func newMap(files chartfile.Chart) *Map {
	lines := map[string][]string{}
	templates := map[string]string{}
	size := 0
	for _, f := range files {
		text := string(f.Data)
		lines[f.Name] = slices.Collect(strings.Lines(text))
		if syntax.IsTemplate(f.Name) {
			templates[f.Name] = text
		}
		if syntax.IsTemplate(f.Name) || path.Base(f.Name) == "values.yaml" {
			size += len(text)
		}
	}
	return &Map{
		Templates:  syntax.NewChart(templates),
		Size:       size,
		lines:      lines,
		contentsOf: map[string][]int{},
		documents:  map[string]map[identity][]Document{},
	}
}

// Lines returns the lines of one of the chart's files, with their line breaks. The caller must not change them.
func (m *Map) Lines(file string) []string { return m.lines[file] }

// Text returns one line, or "" if there is none.
func (m *Map) Text(at Spot) string {
	lines := m.lines[at.File]
	if at.Line < 1 || at.Line > len(lines) {
		return ""
	}
	return lines[at.Line-1]
}

// Line returns one line of a chart's file. One that is no template has no actions.
func (m *Map) Line(at Spot) syntax.Line {
	if syntax.IsTemplate(at.File) {
		return m.Templates.File(at.File).Line(at.Line)
	}
	text := m.Text(at)
	return syntax.Line{Text: text, Masked: text, HasText: strings.TrimSpace(text) != ""}
}

// ActionsOn lists the actions that begin on these lines.
func (m *Map) ActionsOn(lines ...Spot) []*syntax.Action {
	var actions []*syntax.Action
	for _, at := range lines {
		actions = append(actions, m.Line(at).Actions...)
	}
	return actions
}
