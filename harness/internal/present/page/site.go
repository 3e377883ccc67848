package page

import (
	"cmp"
	"errors"
	"io"
	"path/filepath"

	"github.com/helm-shoal/shoal/harness/internal/model/lesson"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/present/report"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// siteIndex is the first page of a site.
type siteIndex struct {
	Setting  string
	Pitfalls []indexRow
}

// indexRow is a pitfall with the errors that someone may search for.
type indexRow struct {
	lesson.Pitfall
	Scenario, View string
}

// WriteSite writes into dir a file for each scenario of the run with a page for each of its pitfalls, an index of
// those, and the run's own report. It leaves other files alone.
func WriteSite(dir string, run *results.Run) error {
	index := siteIndex{Setting: report.Setting(run)}
	for _, s := range byScenario(run) {
		if !scenario.ValidName(s.Scenario) {
			return exit.Inputf("no page can be named after the scenario %q", s.Scenario)
		}
		views := pitfallViews(run, s)
		for _, view := range views {
			index.Pitfalls = append(index.Pitfalls, indexRow{Pitfall: view.Pitfall, Scenario: s.Scenario, View: view.View})
		}
		err := store.Write(filepath.Join(dir, "pitfalls", s.Scenario+".html"), func(out io.Writer) error {
			w, f := newWriter(out, run), newFrame(cmp.Or(views[0].Title, s.Scenario), "../index.html")
			w.write("top", f)
			for _, view := range views {
				w.write("lesson", view)
			}
			return w.finish(f, s.All)
		})
		if err != nil {
			return err
		}
	}

	writeIndex := func(out io.Writer) error {
		w, f := newWriter(out, run), newFrame("Helm's pitfalls, reproduced", "#index")
		w.write("top", f)
		w.write("index", index)
		return w.finish(f, nil)
	}
	return errors.Join(
		store.Write(filepath.Join(dir, "index.html"), writeIndex),
		store.Write(filepath.Join(dir, "report.html"), Report{Run: run}.Write))
}
