// Package page writes results as report.html, and as the pages of a static site. A page is one file that needs no
// network. It has three sorts of view: the overview for whoever is on call, a lesson for each pitfall, and each case in
// detail.
package page

import (
	"context"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"errors"
	"fmt"
	"html/template"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/lesson"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/present/report"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

//go:embed assets
var assets embed.FS

// Report is one page.
type Report struct {
	Run *results.Run
	// Changes is how the run differs from an earlier one, or nil.
	Changes *report.Comparison
}

// frame is what stands around the views of any page.
type frame struct {
	Title  string
	Home   string // the link to the first view
	Style  template.CSS
	Script template.JS
	Policy string
}

func newFrame(title, home string) frame {
	style, _ := assets.ReadFile("assets/page.css") // both are embedded
	script, _ := assets.ReadFile("assets/page.js")
	digest := sha256.Sum256(script)
	policy := "default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-" +
		base64.StdEncoding.EncodeToString(digest[:]) + "'"
	return frame{title, home, template.CSS(style), template.JS(script), policy}
}

// writer writes one page, and keeps its first error.
type writer struct {
	out       io.Writer
	templates *template.Template
	run       *results.Run
	err       error
}

func newWriter(out io.Writer, run *results.Run) *writer {
	w := &writer{out: out, run: run}
	w.templates, w.err = template.New("").Funcs(template.FuncMap{
		"text":      plain.Line,
		"code":      plain.Text,
		"prose":     func(text string) template.HTML { return keepFlagsWhole(plain.Line(text)) },
		"commands":  func(text string) []string { return strings.Split(plain.Text(text), "\n") },
		"markdown":  markdown,
		"caseID":    caseID,
		"diffLines": lesson.Lines,
		"sign":      sign,
		"seconds":   func(at float64) string { return fmt.Sprintf("%.1fs", at) },
		"percent": func(part, whole int64) string {
			return fmt.Sprintf("%.2f", 100*float64(part)/float64(max(1, whole)))
		},
	}).ParseFS(assets, "assets/*.html")
	return w
}

func (w *writer) write(name string, data any) {
	if w.err == nil {
		w.err = w.templates.ExecuteTemplate(w.out, name, data)
	}
}

func (w *writer) raw(text string) {
	if w.err == nil {
		_, w.err = io.WriteString(w.out, text)
	}
}

// finish writes each case, and closes the page. The cases are text that the browser does not parse until one is opened,
// which is what lets a page of thousands open at once. It holds one timeline in memory at a time.
func (w *writer) finish(f frame, cases []results.Result) error {
	for _, g := range report.Cases(cases) {
		if w.err != nil {
			break
		}
		w.raw(`<script type="text/html" data-view="` + template.HTMLEscapeString(caseID(g.Result)) + `">`)
		w.write("case", newCaseView(w.run, g))
		w.raw("</script>\n")
	}
	w.write("bottom", f)
	return w.err
}

// caseID is what a link to a case ends in. It says what the case tests, and so is the same from one night to the next.
func caseID(r results.Result) string {
	parts := []string{"case", r.Scenario, r.Variant, string(r.Stage), strings.ReplaceAll(r.Actor(), " ", "-")}
	if r.Unforced {
		parts = append(parts, "unforced")
	}
	return path.Join(append(parts, r.Kubernetes)...)
}

// sign stands beside a verdict's colour.
func sign(r results.Result) string {
	switch {
	case r.Wrong():
		return "✗"
	case r.Verdict.AsExpected():
		return "✓"
	}
	return "–"
}

// Write writes the page.
func (r Report) Write(out io.Writer) error {
	w, f := newWriter(out, r.Run), newFrame("Shoal: "+report.Summary(r.Run), "#overview")
	scenarios := byScenario(r.Run)
	w.write("top", f)
	w.write("overview", newOverview(r, scenarios))
	for _, s := range scenarios {
		for _, view := range pitfallViews(r.Run, s) {
			w.write("lesson", view)
		}
	}
	return w.finish(f, r.Run.Cases)
}

func byScenario(run *results.Run) []report.Group {
	return report.GroupBy(run.Cases, func(r results.Result) string { return r.Scenario })
}

// WriteFiles puts the page and the other reports beside results.json. One that cannot be written is removed, so that no
// earlier run's report passes for this one's.
// When ctx ends, so does the writing.
func (r Report) WriteFiles(ctx context.Context, dir string) error {
	writers := map[string]func(io.Writer) error{
		"report.html": r.Write,
		"junit.xml":   func(w io.Writer) error { return report.JUnit(w, r.Run, r.Changes) },
		"summary.md":  func(w io.Writer) error { return report.Markdown(w, r.Run, r.Changes) },
	}
	var problems []error
	for name, write := range writers {
		path := filepath.Join(dir, name)
		fill := func(w io.Writer) error { return write(untilDone{ctx, w}) }
		if err := store.Write(path, fill); err != nil {
			problems = append(problems, err, os.RemoveAll(path))
		}
	}
	return errors.Join(problems...)
}

// WriteFiles writes the reports of a run that has nothing to compare against. An interrupted run gets them too.
func WriteFiles(dir string, run *results.Run) error {
	return Report{Run: run}.WriteFiles(context.Background(), dir)
}

type untilDone struct {
	ctx context.Context
	io.Writer
}

func (u untilDone) Write(p []byte) (int, error) {
	if err := u.ctx.Err(); err != nil {
		return 0, err
	}
	return u.Writer.Write(p)
}
