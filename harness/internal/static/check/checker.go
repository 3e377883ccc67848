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
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Checker checks the charts and repositories that a user names, all with the same settings.
type Checker struct {
	Request Request // all but the charts
	Locator Locator
	From    string // the previous chart or repository, or a Git ref
	// NewOnly suppresses the findings that were there at From.
	NewOnly bool
	// NoRules only finds and renders the charts.
	NoRules bool
	// OnlyRelease and OnlyCluster narrow a repository down, if they are set.
	OnlyRelease, OnlyCluster string
	Config                   Config
	Known                    Baseline

	edited map[string][]byte // the files that a patch is about to change, by the user's names for them
}

// Checked is one chart with what was found in it.
type Checked struct {
	Request  Request
	Analysis *Analysis
}

// outcome is what came of one release, or of a chart by itself.
type outcome struct {
	finding.Release
	// Findings have their Reason where an annotation gives one.
	findings          []finding.Finding
	unchecked, wanted []string
	objects           int
	// rendered is kept for a chart that the user has named or picked. It is too large to keep for a whole repository.
	rendered *Checked
	err      error // for a chart that the user has named, or a release that the change has broken
}

// maxWorkers keeps the renderers of a large machine within 1 GiB.
const maxWorkers = 4

// inParallel calls do with each number below n.
func inParallel(n int, do func(i int)) {
	var group errgroup.Group
	group.SetLimit(min(runtime.NumCPU(), maxWorkers))
	for i := range n {
		group.Go(func() error { do(i); return nil })
	}
	_ = group.Wait() // none fails
}

// Check goes on past a chart that cannot be read, which the report then lists. The error joins those of all such charts.
// A release of a repository that cannot be checked is no error, unless it could be at From.
func (c *Checker) Check(ctx context.Context, names []string) (*finding.Report, []Checked, error) {
	c.Request.Renderers = render.NewPool()
	defer c.Request.Renderers.Close()
	report, outcomes := finding.NewReport(), make([][]*outcome, len(names))
	inParallel(len(names), func(i int) {
		if !IsRepository(names[i]) {
			outcomes[i] = c.checkChart(ctx, names[i], len(names) > 1)
		}
	})
	var problems []error
	for i, name := range names {
		var err error
		if IsRepository(name) {
			outcomes[i], err = c.checkRepository(ctx, name, report)
		}
		for _, o := range append([]*outcome{{err: err}}, outcomes[i]...) {
			if o.err != nil {
				report.Unreadable = append(report.Unreadable, finding.Unreadable{Chart: name, Error: o.err.Error()})
				problems = append(problems, About(name, o.err))
			}
		}
	}

	all := slices.Concat(outcomes...)
	c.file(report, all)
	var charts []Checked
	for _, o := range all {
		if o.rendered != nil {
			o.rendered.Request.Renderers = nil // they end with this call
			charts = append(charts, *o.rendered)
		}
	}
	return report, charts, cmp.Or(ctx.Err(), errors.Join(problems...))
}

// file puts the outcomes into the report.
func (c *Checker) file(report *finding.Report, outcomes []*outcome) {
	var wanted, caveats []string
	var findings []finding.Finding
	affected := map[string][]finding.Release{}
	for _, o := range outcomes {
		report.Releases, report.Objects = append(report.Releases, o.Release), report.Objects+o.objects
		report.Incomplete = report.Incomplete || !o.Checked && !o.Skipped
		findings, wanted, caveats = append(findings, o.findings...), union(wanted, o.wanted), union(caveats, o.unchecked)
		for _, what := range o.unchecked {
			affected[what] = append(affected[what], o.Release)
		}
	}
	for _, what := range caveats {
		if len(outcomes) > 1 || report.OfRepository {
			what = plain.Series(affected[what]) + ": " + what
		}
		report.Unchecked = append(report.Unchecked, what)
	}
	report.Unchecked = union(report.Unchecked, wanted)
	c.suppress(report, merged(findings))
}

// merged makes one finding of those that differ only in their cluster, or in the values of a chart by itself.
func merged(findings []finding.Finding) (distinct []finding.Finding) {
	places := map[string]int{}
	for _, f := range findings {
		key := fmt.Sprint(f.Rule, f.Severity, f.Object, f.Message, f.File, f.Line, f.Declaration, f.Release, f.Reason,
			f.Related, f.Namespace)
		if i, seen := places[key]; seen {
			distinct[i].Clusters = union(distinct[i].Clusters, f.Clusters)
		} else {
			places[key], distinct = len(distinct), append(distinct, f)
		}
	}
	return distinct
}

// Orders lays out what each deployer will do with one chart, as the user named it.
func (c *Checker) Orders(ctx context.Context, chart string) ([]Order, error) {
	located, err := c.locate(ctx, chart, false)
	if err != nil {
		return nil, err
	}
	analysis, err := Plan(ctx, located.Request)
	if err != nil {
		return nil, errors.Join(err, errors.Join(located.problems...))
	}
	if len(analysis.Lacks) > 0 {
		analysis.Unchecked = append(analysis.Unchecked, located.lacking())
	}
	orders := make([]Order, len(analysis.Inputs))
	for i, in := range analysis.Inputs {
		if orders[i], err = OrderOf(in, analysis.Unchecked); err != nil {
			return nil, err
		}
	}
	return orders, nil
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
