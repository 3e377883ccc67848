package page

import (
	"fmt"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/present/report"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// overview is the first view of a report.
type overview struct {
	Summary, Setting string
	Headline         string
	Fine             bool
	Causes           []report.Cause
	Gaps             []results.Gap
	Changes          *report.Comparison

	Lessons       []lessonRow
	Merged        bool // from several versions of Kubernetes
	Compatibility report.Table
	Deployers     report.Table
	Fixes         report.Table
	Differences   []string
}

type lessonRow struct {
	report.Group
	Title   string
	Summary string
}

func newOverview(r Report, scenarios []report.Group) overview {
	run := r.Run
	all := run.WithMissing()
	o := overview{
		Summary:       report.Summary(run),
		Setting:       report.Setting(run),
		Causes:        report.Causes(run),
		Gaps:          run.FindGaps(),
		Changes:       r.Changes,
		Merged:        len(report.Versions(all)) > 1,
		Compatibility: report.Compatibility(all),
		Deployers:     report.Deployers(all),
		Fixes:         report.Fixes(run, all),
		Differences:   report.Differences(run),
	}
	wrong := len(report.Where(run.Cases, results.Result.Wrong))
	switch {
	case wrong > 0:
		o.Headline = fmt.Sprintf("%d of %s went wrong, for %s", wrong, plain.Count(len(run.Cases), "result"),
			plain.Count(len(o.Causes), "cause"))
	case run.ExitCode() != exit.OK:
		o.Headline = "Nothing went wrong, but results are missing"
	case r.Changes != nil && len(r.Changes.Missing) > 0:
		o.Headline = "Nothing went wrong, but the other run has results that this one lacks"
	case r.Changes.Fails():
		o.Headline = "Nothing went wrong, but verdicts have changed"
	default:
		o.Headline = "Every result is as expected"
		o.Fine = true
	}

	for _, s := range scenarios {
		meant := ofScenario(all, s.Scenario)
		o.Lessons = append(o.Lessons, lessonRow{
			Group:   meant,
			Title:   run.Lesson(s.Scenario).Title,
			Summary: report.Counts(meant.All),
		})
	}
	return o
}

// ofScenario groups the results of a scenario that has some.
func ofScenario(all []results.Result, name string) report.Group {
	own := report.Where(all, func(r results.Result) bool { return r.Scenario == name })
	return report.GroupBy(own, func(r results.Result) string { return r.Scenario })[0]
}
