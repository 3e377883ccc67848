// Package check finds pitfalls with no cluster. It runs the other packages of static in their order, suppresses what
// the user has accepted, and counts what was not looked at.
//
//	source -> releases -> render -> change -> rules -> findings -> place -> repair
package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/repair"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/static/source"
)

// Checker checks the charts and repositories that a user names, all with the same settings.
type Checker struct {
	Request change.Request // all but the charts
	Locator source.Locator
	From    string // the previous chart or repository, or a Git ref
	// FromKubeVersion is the version of Kubernetes at From, if the change is to another.
	FromKubeVersion string
	// KeepsAll has the result keep every release of a repository, and not only a picked one.
	KeepsAll bool
	// KeepsChanged has the result keep each release of a repository that it checks, and none that is skipped.
	KeepsChanged bool
	// EachCIFile takes a chart once with each file of its folder ci, unless the user has given values.
	EachCIFile bool
	// NewOnly suppresses the findings that were there at From.
	NewOnly bool
	// Effort is that of the search for repairs.
	Effort repair.Effort
	// NoRules only finds and renders the charts.
	NoRules bool
	// OnlyRelease and OnlyCluster narrow a repository down, if they are set.
	OnlyRelease, OnlyCluster string
	Config                   Config
	Known                    Baseline

	// edited has the files that a patch is about to change.
	edited render.Edited
}

// Result is what came of a check.
type Result struct {
	repair.Checked
	// Charts has only those that the user has named or picked, since all of a repository's would take too much memory.
	Charts []Chart
}

// Chart is a chart with what was found in it.
type Chart struct {
	Release  finding.Release
	Request  change.Request
	Analysis *rule.Analysis
}

// maxWorkers keeps the renderers of a large machine within 1 GiB.
const maxWorkers = 4

// inParallel calls do with each number below n.
func inParallel(n int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(min(runtime.NumCPU(), maxWorkers))
	for i := range n {
		group.Go(func() error {
			do(i)
			return nil
		})
	}
	_ = group.Wait() // none fails
}

// Check goes on past a chart that cannot be read, which the report then lists. The error joins those of all such
// charts.
func (c *Checker) Check(ctx context.Context, names []string) (Result, error) {
	c.Request.Renderers = render.NewPool()
	defer c.Request.Renderers.Close()
	report := finding.NewReport()

	// The charts are checked in parallel. The repositories follow one at a time, as each checks its releases in parallel.
	outcomesOf := make([][]*outcome, len(names)) // by the index of the name
	isOneOfSeveral := len(names) > 1
	inParallel(len(names), func(i int) {
		if !source.IsRepository(names[i]) {
			outcomesOf[i] = c.checkChart(ctx, names[i], isOneOfSeveral)
		}
	})
	var problems []error
	noteIfFailed := func(name string, err error) {
		if err != nil {
			report.Unreadable = append(report.Unreadable, finding.Unreadable{Chart: name, Error: err.Error()})
			problems = append(problems, About(name, err))
		}
	}
	for i, name := range names {
		if source.IsRepository(name) {
			var failures []error
			outcomesOf[i], failures = c.checkRepository(ctx, name, report)
			for _, err := range failures {
				noteIfFailed(name, err)
			}
		}
		for _, o := range outcomesOf[i] {
			noteIfFailed(name, o.err)
		}
	}

	result := c.gather(report, slices.Concat(outcomesOf...))
	return result, cmp.Or(ctx.Err(), errors.Join(problems...))
}

// gather puts the outcomes into the report.
func (c *Checker) gather(report *finding.Report, outcomes []*outcome) Result {
	result := Result{Checked: repair.Checked{Report: report}}
	var findings []finding.Finding
	for _, o := range outcomes {
		findings = append(findings, o.findings...)
		report.Changes = append(report.Changes, o.changes...)
		result.Repairs = append(result.Repairs, o.repairs...)
		wasRendered := o.request.Chart != nil
		if !wasRendered {
			continue
		}
		o.request.Renderers = nil // the pool is closed when the check ends
		result.Releases = append(result.Releases, o.request)
		if o.analysis != nil {
			result.Charts = append(result.Charts, Chart{Release: o.Release, Request: o.request, Analysis: o.analysis})
		}
	}
	sortChanges(report.Changes)
	countCoverage(report, outcomes)
	c.suppress(report, merged(findings))
	report.HideSecrets()
	return result
}

// Patch gathers the repairs of a check of these names, and writes nothing.
func (c *Checker) Patch(ctx context.Context, names []string, first Result) (*repair.Patch, error) {
	defer func() { c.edited = nil }()
	return repair.Gather(ctx, first.Checked, func(edited render.Edited) repair.Checked {
		c.edited = edited
		result, _ := c.Check(ctx, names) // the report tells of what cannot be read
		return result.Checked
	})
}

// About puts the chart's name before an error. A nil error stays nil.
func About(chart string, err error) error {
	if err == nil {
		return nil
	}
	if chart == "-" {
		chart = "standard input"
	}
	return fmt.Errorf("%s: %w", chart, err)
}
