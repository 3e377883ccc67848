package demo

import (
	"bytes"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/lesson"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/present/order"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

func (d *Demo) showChart(context.Context) error {
	d.introduce(d.Naive)
	sources := lesson.Sources(d.Naive)
	for i, source := range sources {
		files := d.Scenario.ChartFiles[source.ChartName()]
		if i == 0 {
			d.showFiles(source.ChartName(), files)
			continue
		}
		d.Screen.Say("Its next version, " + source.ChartName() + ", differs in this:")
		d.Screen.Diff(lesson.Diff(d.Scenario.ChartFiles[sources[i-1].ChartName()], files))
	}
	return nil
}

func (d *Demo) showFiles(chart string, files chartfile.Chart) {
	files = slices.DeleteFunc(slices.Clone(files), func(f chartfile.File) bool { return f.Name == "Chart.yaml" })
	lines := 0
	var names []string
	for _, f := range files {
		lines += bytes.Count(f.Data, []byte("\n"))
		names = append(names, f.Name)
	}
	if lines > mostChartLines {
		d.Screen.Say(fmt.Sprintf("The chart %s has %d lines, in %s.", chart, lines, plain.SeriesOf(names)))
		return
	}
	for _, f := range files {
		d.Screen.File(chart+"/"+f.Name, string(f.Data))
	}
}

// showOrder shows the operation that goes wrong, and what `shoal check` makes of it.
func (d *Demo) showOrder(ctx context.Context) error {
	sources := lesson.Sources(d.Naive)
	if len(sources) == 0 {
		d.Screen.Say("This variant sends no chart.")
		return nil
	}
	open := func(source scenario.Source) (*render.Source, chartfile.Values) {
		files, values := d.Scenario.Open(source)
		return &render.Source{Files: files}, values
	}
	request := change.Request{
		Request:   render.Request{Release: sources[0].Release, Namespace: "default"},
		Deployers: []deployer.Deployer{deployer.Of(d.Naive.Vias()[0], d.Major)},
		Capacity:  capacity.WithCPU(int64(d.Scenario.FreeCPU)),
	}
	request.Chart, request.Values = open(sources[0])
	operations := []deployer.Operation{deployer.Install}
	if len(sources) > 1 && request.Capacity == nil { // where room is short, the install is what goes wrong first
		request.Previous, request.PreviousValues = request.Chart, request.Values
		request.Chart, request.Values = open(sources[1])
		operations[0] = deployer.Upgrade
	}
	uninstalls := func(s scenario.Step) bool { return s.Uninstall != nil }
	if slices.ContainsFunc(d.Naive.Steps, uninstalls) {
		operations = append(operations, deployer.Uninstall)
	}

	analysis, err := rule.Analyse(ctx, request)
	if err != nil {
		return err
	}
	laidOut, err := change.OrderOf(analysis.Owners[0])
	d.Screen.Lines(order.Text([]change.Order{laidOut}, d.Screen.Width-4, operations...), order.LateMark)
	for _, hit := range analysis.Hits {
		if slices.Contains(d.Scenario.Rules, hit.Rule.Name) {
			d.Screen.Marked(fmt.Sprintf("shoal check, %s: %s", hit.Rule.Name, hit.Message))
		}
	}
	return err
}

func (d *Demo) showRescue(r lesson.Rescue) func(context.Context) error {
	return func(context.Context) error {
		d.Screen.Say(r.Summary)
		if r.Cost != "" {
			d.Screen.Say("Its cost: " + r.Cost)
		}
		for _, way := range r.Ways {
			d.Screen.Say("Under " + way.Under + ":")
			for command := range strings.Lines(way.Commands) {
				d.Screen.Item("  $ ", command)
			}
		}
		return nil
	}
}

func (d *Demo) showRemedy(p lesson.Pitfall) func(context.Context) error {
	return func(context.Context) error {
		d.Screen.Say(p.Remedy)
		d.showChanges(p.Changes)
		if p.Tradeoff != "" {
			d.Screen.Say("Its cost: " + p.Tradeoff)
		}
		return nil
	}
}

func (d *Demo) showChanges(changes []lesson.Change) {
	for _, change := range changes {
		d.Screen.Say(change.Heading + ":")
		d.Screen.Diff(change.Diff)
	}
}

func (d *Demo) showFix(context.Context) error {
	d.introduce(d.Fix)
	fix := d.lesson.Variant(d.Fix.Name)
	d.showChanges(fix.Changes)
	if len(fix.Changes) == 0 && len(fix.Commands) > 0 {
		d.Screen.Say("The chart stays as it is. These are the scenario's steps, of which the first only set the pitfall up:")
		for _, command := range fix.Commands {
			d.Screen.Item("  - ", command)
		}
	}
	return nil
}

func (d *Demo) playFailure(ctx context.Context) error {
	if hold := d.lesson.Variant(d.Naive.Name).Hold; hold != "" {
		d.Screen.Say(hold)
	}
	return d.play(ctx, d.caseOf(d.Naive, scenario.Install), inFull)
}

func (d *Demo) playAttempts(ctx context.Context) error {
	for i, v := range d.variants(scenario.Attempt) {
		if i > 0 {
			d.Screen.Pause(ctx)
		}
		d.introduce(v)
		if err := d.play(ctx, d.caseOf(v, scenario.Install), inBrief); err != nil {
			return err
		}
	}
	return nil
}

func (d *Demo) playFix(ctx context.Context) error {
	if hold := d.lesson.Variant(d.Fix.Name).Hold; hold != "" && hold == d.lesson.Variant(d.Naive.Name).Hold {
		d.Screen.Say("The fix faces the same hold.")
	}
	return d.play(ctx, d.caseOf(d.Fix, scenario.Install), inFull)
}

// playCosts lists what each fix gives up, and plays the first stage that shows it.
func (d *Demo) playCosts(ctx context.Context) error {
	for i, v := range append([]*scenario.Variant{d.Fix}, d.variants(scenario.Fix)...) {
		if i > 0 {
			d.Screen.Pause(ctx)
			d.Screen.Say("Another fix, " + v.Name + ": " + v.Summary)
		} else {
			d.introduce(v)
		}
		if v.Tradeoff != "" {
			d.Screen.Item("  - ", v.Tradeoff)
		}
		for _, cost := range d.lesson.Variant(v.Name).Costs {
			d.Screen.Item("  - ", string(cost.Stage)+": "+cost.Text)
		}
		if stage := d.costlyStage(v); stage != "" {
			d.Screen.Say("This is its " + string(stage) + " stage:")
			if err := d.play(ctx, d.caseOf(v, stage), inBrief); err != nil {
				return err
			}
		}
	}
	return nil
}
