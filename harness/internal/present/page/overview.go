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
	o := overview{
		Summary:       report.Summary(run),
		Setting:       report.Setting(run),
		Causes:        report.Causes(run),
		Changes:       r.Changes,
		Merged:        len(report.Versions(run.Cases)) > 1,
		Compatibility: report.Compatibility(run),
		Deployers:     report.Deployers(run),
		Fixes:         report.Fixes(run),
		Differences:   report.Differences(run),
	}
	switch wrong := len(report.Where(run.Cases, results.Result.Wrong)); {
	case wrong > 0:
		o.Headline = fmt.Sprintf("%d of %s went wrong, for %s", wrong, plain.Count(len(run.Cases), "result"),
			plain.Count(len(o.Causes), "cause"))
	case run.ExitCode() != exit.OK || report.Incomplete(run):
		o.Headline = "Nothing went wrong, but results are missing"
	default:
		o.Headline, o.Fine = "Every result is as expected", true
	}

	for _, s := range scenarios {
		o.Lessons = append(o.Lessons,
			lessonRow{s, run.Lesson(s.Scenario).Title, report.Summary(&results.Run{Cases: s.All})})
	}

	return o
}
