// Package demo teaches one scenario in a terminal, from a live run or from the recorded one.
package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/live/lab"
	"github.com/helm-shoal/shoal/harness/internal/live/runner"
	"github.com/helm-shoal/shoal/harness/internal/model/lesson"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

// mostChartLines is the longest chart that is shown whole. Of a longer one, the fix's diff shows what matters.
const mostChartLines = 70

// Demo is one scenario to teach.
type Demo struct {
	Scenario *scenario.Scenario
	Naive    *scenario.Variant
	Fix      *scenario.Variant // nil if the scenario has none
	Major    int
	Screen   *Screen

	player player
	lesson lesson.Lesson
	notice string
}

// New chooses what to show of the selected variants. A lone one takes the place of the naive variant or of the fix.
func New(selected []scenario.Selected, major int) (*Demo, error) {
	s := selected[0].Scenario
	d := &Demo{Scenario: s, Naive: s.First(scenario.Naive), Fix: s.Recommended(), Major: major, lesson: lesson.Of(s)}
	if v := selected[0].Variant; len(selected) == 1 && v.Role.MustFail() {
		d.Naive = v
		if v.Remedy != "" && v != s.First(scenario.Naive) { // the scenario's fixes are for its first pitfall
			d.Fix = nil
		}
	} else if len(selected) == 1 {
		d.Fix = v
	}
	if d.Naive == nil {
		return nil, exit.Inputf("%s has no naive variant, so there is no failure to show", s.Name)
	}
	if !d.Naive.MustFail(major) {
		d.Major = 3
		if major == 3 {
			d.Major = 4
		}
		d.notice = fmt.Sprintf(" It fails only under Helm %d, which the lesson therefore uses.", d.Major)
	}
	return d, nil
}

// caseOf is the case that ends in that stage of a variant.
func (d *Demo) caseOf(v *scenario.Variant, stage scenario.StageName) scenario.Case {
	matrix := scenario.Matrix{Majors: []int{d.Major}, Stages: []scenario.StageName{stage}}
	return scenario.Plan([]scenario.Selected{{Scenario: d.Scenario, Variant: v}}, matrix, 1)[0]
}

// variants lists those of a role that are about the pitfall, but for the two that have acts of their own.
func (d *Demo) variants(role scenario.Role) []*scenario.Variant {
	first := d.Scenario.First(scenario.Naive)
	pitfall := d.Naive
	if pitfall.Title == "" {
		pitfall = cmp.Or(first, pitfall)
	}
	var all []*scenario.Variant
	for i := range d.Scenario.Variants {
		v := &d.Scenario.Variants[i]
		isAboutIt := v.Title == "" && (v.For == pitfall.Name || v.For == "" && (pitfall == first || first == nil))
		if v.Role == role && isAboutIt && v != d.Naive && v != d.Fix {
			all = append(all, v)
		}
	}
	return all
}

// costlyStage is the first stage after the install at which a fix does less, or "". To keep the demo short, only the
// recommended fix and the first other one have one.
func (d *Demo) costlyStage(fix *scenario.Variant) scenario.StageName {
	if slices.Index(d.variants(scenario.Fix), fix) > 0 {
		return ""
	}
	for _, cost := range d.lesson.Variant(fix.Name).Costs {
		if cost.Stage != scenario.Install {
			return cost.Stage
		}
	}
	return ""
}

// cases lists all that the demo plays.
func (d *Demo) cases() []scenario.Case {
	cases := []scenario.Case{d.caseOf(d.Naive, scenario.Install)}
	for _, v := range d.variants(scenario.Attempt) {
		cases = append(cases, d.caseOf(v, scenario.Install))
	}
	if d.Fix == nil {
		return cases
	}
	cases = append(cases, d.caseOf(d.Fix, scenario.Install))
	for _, v := range append(d.variants(scenario.Fix), d.Fix) {
		if stage := d.costlyStage(v); stage != "" {
			cases = append(cases, d.caseOf(v, stage))
		}
	}
	return cases
}

type act struct {
	title string
	do    func(context.Context) error
}

// Live teaches on a cluster.
func (d *Demo) Live(ctx context.Context, o lab.Options) error {
	o.Parallel = 1
	l, err := lab.Open(ctx, o, runner.Needs(d.cases()))
	if err != nil {
		return err
	}
	d.player, l.Log = live{l}, nil // progress would break into the lesson
	return errors.Join(d.teach(ctx), l.Close(ctx, false))
}

// Replay teaches from the recorded run.
func (d *Demo) Replay(ctx context.Context) error {
	if !d.Scenario.BuiltIn {
		return exit.Inputf("only built-in scenarios have a recording; leave out --replay to run %s", d.Scenario.Name)
	}
	run, err := results.Reference()
	if err != nil {
		return err
	}
	d.player = recording{Run: run, Paced: d.Screen.Pauses()}
	return d.teach(ctx)
}

// teach goes through the acts. At a case that does not go as its scenario says, it stops with that case's exit.Status.
func (d *Demo) teach(ctx context.Context) error {
	pitfall, hasPage := d.lesson.Pitfall(d.Naive.Name)
	if !hasPage {
		pitfall = lesson.Pitfall{Title: d.Scenario.Title, Story: d.Scenario.Story, Cause: d.Scenario.Cause}
	}
	acts := []act{
		{"The story", d.say(pitfall.Story)},
		{"The chart", d.showChart},
		{"Helm's order", d.showOrder},
		{"The failure, as it happens", d.playFailure},
		{"The cause", d.say(pitfall.Cause)},
	}
	if pitfall.Rescue.Summary != "" {
		acts = append(acts, act{"If you are stuck now", d.showRescue(pitfall.Rescue)})
	}
	if len(d.variants(scenario.Attempt)) > 0 {
		acts = append(acts, act{"What does not help", d.playAttempts})
	}
	if d.Fix != nil {
		acts = append(acts, act{"The fix", d.showFix}, act{"The fix, running", d.playFix},
			act{"What it costs", d.playCosts})
	} else if pitfall.Remedy != "" {
		acts = append(acts, act{"The fix", d.showRemedy(pitfall)})
	}

	d.Screen.Title(d.Scenario.Name, pitfall.Title)
	d.Screen.Say(d.player.Notice() + d.notice)
	for i, act := range acts {
		if i > 0 {
			d.Screen.Pause(ctx)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		d.Screen.Act(i+1, len(acts), act.title)
		if err := act.do(ctx); err != nil {
			return err
		}
	}
	if name := d.Scenario.Name; d.Scenario.BuiltIn {
		d.Screen.Say("To read on, and to try it yourself:")
		d.Screen.Item("  $ ", "shoal lesson "+name)
		d.Screen.Item("  $ ", "shoal export "+name+" exercise")
	}
	return d.Screen.Err()
}

func (d *Demo) say(text string) func(context.Context) error {
	return func(context.Context) error {
		d.Screen.Say(cmp.Or(text, "The scenario does not say."))
		return nil
	}
}

func (d *Demo) introduce(v *scenario.Variant) {
	d.Screen.Say(strings.TrimSuffix(v.Name+": "+v.Summary, ": "))
}
