// Package demo teaches one scenario in a terminal, from a live run or from the recorded one.
package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/present/order"
	"github.com/helm-shoal/shoal/harness/internal/static/check"
	"github.com/helm-shoal/shoal/harness/internal/static/deployer"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
)

// Stage is where a lesson's runs come from.
type Stage interface {
	// Notice says what kind of run the learner is about to see.
	Notice() string
	// Play runs the install stage of a variant. It calls watch for each entry and, in a variant that must fail,
	// failing at the moment of failure, with the commands that look at it.
	Play(ctx context.Context, variant scenario.Selected, watch func(timeline.Entry), failing func(commands []string)) (results.Result, error)
}

// Lesson is one scenario to teach.
type Lesson struct {
	Scenario *scenario.Scenario
	Naive    *scenario.Variant
	Fix      *scenario.Variant // nil if the scenario has none
	Major    int
	Stage    Stage
	Screen   *Screen
}

// Teach goes through the acts, and stops at a run that does not go as its scenario says. It returns that run's exit code.
func (l *Lesson) Teach(ctx context.Context) (code int, err error) {
	s := l.Screen
	s.Title(l.Scenario.Name, l.Scenario.Title)
	s.Say(l.Stage.Notice())
	acts := []struct {
		title string
		do    func(context.Context) (int, error)
	}{
		{"The story", l.say(l.Scenario.Story)}, {"The chart", l.chart}, {"Helm's order", l.order},
		{"The failure, as it happens", l.play(l.Naive)}, {"The cause", l.say(l.Scenario.Cause)},
		{"The fix", l.diff}, {"The fix, running", l.play(l.Fix)}, {"What it costs", l.costs},
	}
	if l.Fix == nil {
		acts = acts[:5]
	}
	for i, act := range acts {
		if s.Pause(ctx, i > 0); ctx.Err() != nil {
			return 0, ctx.Err()
		}
		s.Act(i+1, len(acts), act.title)
		if code, err := act.do(ctx); code != 0 || err != nil {
			return code, err
		}
	}
	return 0, s.Err()
}

func (l *Lesson) say(text string) func(context.Context) (int, error) {
	return func(context.Context) (int, error) {
		if text == "" {
			text = "The scenario does not say."
		}
		l.Screen.Say(text)
		return 0, nil
	}
}

// sources lists the charts that a variant sends, in order and once each.
func (l *Lesson) sources(v *scenario.Variant) []*scenario.Source {
	var sources []*scenario.Source
	for _, step := range v.Steps {
		source := step.Source()
		if source != nil && (step.Only == 0 || step.Only == l.Major) &&
			!slices.ContainsFunc(sources, func(s *scenario.Source) bool { return s.Chart == source.Chart }) {
			sources = append(sources, source)
		}
	}
	return sources
}

func (l *Lesson) chart(context.Context) (int, error) {
	sources := l.sources(l.Naive)
	l.Screen.Say(l.Naive.Name + ": " + l.Naive.Summary)
	for i, source := range sources {
		files := l.Scenario.ChartFiles[source.Chart]
		if i > 0 {
			l.Screen.Say("Its next version, " + source.Chart + ", differs in this:")
			l.Screen.Diff(diff(l.Scenario.ChartFiles[sources[i-1].Chart], files))
			continue
		}
		for _, f := range files {
			if f.Name != "Chart.yaml" {
				l.Screen.File(source.Chart+"/"+f.Name, string(f.Data))
			}
		}
	}
	return 0, nil
}

// order shows the operation that goes wrong, and what `shoal check` makes of it.
func (l *Lesson) order(ctx context.Context) (int, error) {
	sources := l.sources(l.Naive)
	if len(sources) == 0 {
		return l.say("This variant sends no chart.")(ctx)
	}
	request := check.Request{Deployers: []deployer.Deployer{deployer.Of(l.Naive.Via(), l.Major)}, Request: render.Request{Release: sources[0].Release, Namespace: "default"}}
	operations := []deployer.Operation{"install"}
	request.Chart, request.Values = l.source(sources[0])
	if len(sources) > 1 && l.Scenario.FreeCPU == 0 {
		request.Previous, request.PreviousValues, operations = request.Chart, request.Values, []deployer.Operation{"upgrade"}
		request.Chart, request.Values = l.source(sources[1])
	}
	if slices.ContainsFunc(l.Naive.Steps, func(s scenario.Step) bool { return s.Uninstall != nil }) {
		operations = append(operations, "uninstall")
	}
	request.Cluster = capacity.WithCPU(int64(l.Scenario.FreeCPU))
	analysis, err := check.Run(ctx, request)
	if err != nil {
		return 0, err
	}
	laidOut, err := check.OrderOf(analysis.Inputs[0], nil)
	l.Screen.Lines(order.Text([]check.Order{laidOut}, l.Screen.Width-4, operations...), order.LateMark)
	for _, hit := range analysis.Hits {
		if slices.Contains(l.Scenario.Rules, hit.Rule.Name) {
			l.Screen.Marked(fmt.Sprintf("shoal check, %s: %s", hit.Rule.Name, hit.Message))
		}
	}
	return 0, err
}

func (l *Lesson) source(s *scenario.Source) (*render.Source, chartfile.Values) {
	values := chartfile.Values{Set: s.Set.Assignments()}
	for _, name := range s.Values {
		values.Files = append(values.Files, l.Scenario.Files[name])
	}
	return &render.Source{Files: l.Scenario.ChartFiles[s.Chart]}, values
}

func (l *Lesson) play(v *scenario.Variant) func(context.Context) (int, error) {
	return func(ctx context.Context) (int, error) {
		narrator := &narrator{screen: l.Screen, variant: v}
		result, err := l.Stage.Play(ctx, scenario.Selected{Scenario: l.Scenario, Variant: v}, narrator.tell, func(commands []string) {
			narrator.failing(ctx, commands)
		})
		if err != nil {
			return 0, err
		}
		l.Screen.Verdict(string(result.Verdict), result.Cause, result.Verdict.AsExpected())
		if v.Differs != nil {
			l.Screen.Say("The majors differ here. " + v.Differs.Note)
		}
		return result.ExitCode(), nil
	}
}

func (l *Lesson) diff(context.Context) (int, error) {
	l.Screen.Say(l.Fix.Name + ": " + l.Fix.Summary)
	naive, releases := l.sources(l.Naive), l.Fix.Releases(l.Major)
	shown := false
	for _, step := range releases {
		source := step.Source()
		files, base := l.Scenario.ChartFiles[source.Chart], ""
		for _, n := range naive {
			if n.Release == source.Release && (base == "" || l.Scenario.FreeCPU == 0) {
				base = n.Chart
			}
		}
		if text := diff(l.Scenario.ChartFiles[base], files); text != "" {
			shown = true
			if base == "" {
				l.Screen.Say(fmt.Sprintf("A release of its own, %s, from the chart %s:", source.Release, source.Chart))
			} else {
				l.Screen.Say(fmt.Sprintf("From %s to %s:", base, source.Chart))
			}
			l.Screen.Diff(text)
		}
	}
	if !shown {
		l.Screen.Say("The chart stays as it is. The fix is in what is done differently:")
		for _, step := range l.Fix.Steps {
			if step.Check() == nil && !slices.ContainsFunc(l.Naive.Steps, func(s scenario.Step) bool { return s.String() == step.String() }) {
				l.Screen.Item("  $ ", step.String())
			}
		}
	}
	return 0, nil
}

func (l *Lesson) costs(context.Context) (int, error) {
	fixes := []*scenario.Variant{l.Fix}
	for i := range l.Scenario.Variants {
		if v := &l.Scenario.Variants[i]; v.Role == scenario.Fix && v != l.Fix {
			fixes = append(fixes, v)
		}
	}
	for i, v := range fixes {
		if i == 1 {
			l.Screen.Say("Other fixes, to compare:")
		}
		l.Screen.Say(v.Name + map[bool]string{true: " (recommended)"}[v.Recommended] + ": " + v.Summary)
		var costs []string
		for _, stage := range scenario.StageNames {
			if cost := v.Stages[stage].Cost; cost != "" && !slices.Contains(costs, cost) {
				costs = append(costs, cost)
				l.Screen.Item("  - ", string(stage)+": "+cost)
			}
		}
		if n := len(v.Releases(l.Major)); n > 1 {
			l.Screen.Item("  - ", fmt.Sprintf("It takes %d releases, in order.", n))
		} else if len(costs) == 0 && l.Scenario.Life != nil {
			l.Screen.Item("  - ", "Every stage of its life works. The lesson says what it asks in return.")
		}
	}
	if slices.Contains(scenario.BuiltInNames(), l.Scenario.Name) {
		l.Screen.Say(strings.ReplaceAll("The costs above are asserted on a cluster by `shoal run NAME`. The lesson, with the commands to do this by hand, "+
			"is scenarios/NAME/README.md in Shoal's repository.", "NAME", l.Scenario.Name))
	}
	return 0, nil
}
