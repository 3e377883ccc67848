package check

import (
	"context"
	"errors"
	"fmt"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
)

// Checker checks the charts that a user names, all with the same settings.
type Checker struct {
	Request Request // all but the charts
	Locator Locator
	From    string // the previous chart, or a Git ref
	Config  Config
	Known   Baseline
}

// Checked is one chart with what was found in it.
type Checked struct {
	Request  Request
	Analysis *Analysis
}

// Locate returns the request for one chart, as the user named it.
func (c *Checker) Locate(ctx context.Context, chart string) (r Request, err error) {
	r = c.Request
	if r.Chart, err = c.Locator.Chart(ctx, chart); err == nil && c.From != "" {
		r.Previous, err = c.Locator.Previous(ctx, c.From, r.Chart)
	}
	return r, err
}

// Check goes on past a chart that cannot be read, which the report then lists. The error joins those of all charts.
func (c *Checker) Check(ctx context.Context, names []string) (*finding.Report, []Checked, error) {
	charts, problems := make([]Checked, len(names)), make([]error, len(names))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, name := range names {
		if charts[i].Request, problems[i] = c.Locate(ctx, name); problems[i] != nil {
			continue
		}
		group.Go(func() error {
			if charts[i].Analysis, problems[i] = Run(ctx, charts[i].Request); problems[i] == nil {
				problems[i] = charts[i].Analysis.CheckAnnotations()
			}
			return nil
		})
	}
	_ = group.Wait() // each chart's error is in problems

	report, wanted := finding.NewReport(), []string(nil)
	for i, chart := range charts {
		if problems[i] != nil {
			report.Unreadable = append(report.Unreadable, finding.Unreadable{Chart: names[i], Error: problems[i].Error()})
			problems[i] = About(names[i], problems[i])
			continue
		}
		report.Objects += len(chart.Analysis.Inputs[0].Install.All())
		c.file(report, chart.Analysis, Folder(names[i]))
		report.Unchecked = union(report.Unchecked, c.unchecked(chart, names[i], len(names) > 1))
		wanted = union(wanted, chart.Analysis.Wanted)
	}
	report.Unchecked = union(report.Unchecked, wanted)
	return report, charts, errors.Join(problems...)
}

// unchecked lists what could not be judged in one chart. Among several charts, each line names its own.
func (c *Checker) unchecked(chart Checked, name string, several bool) []string {
	var lines []string
	if c.From != "" && chart.Request.Previous == nil {
		lines = append(lines, fmt.Sprintf("%s: the upgrade rules, as the chart is new since %s", name, c.From))
	}
	for _, what := range chart.Analysis.Unchecked {
		if several {
			what = name + ": " + what
		}
		lines = append(lines, what)
	}
	return lines
}

// Orders lays out what each deployer will do with one chart, as the user named it.
func (c *Checker) Orders(ctx context.Context, chart string) ([]Order, error) {
	request, err := c.Locate(ctx, chart)
	if err != nil {
		return nil, err
	}
	analysis, err := Plan(ctx, request)
	if err != nil {
		return nil, err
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
