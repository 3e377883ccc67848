package scenario

import (
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

// Stage gives the steps of one stage of the variant, under a major of Helm and with or without those that force a race.
func (s Selected) Stage(name StageName, major int, noHold bool) Stage {
	stage := Stage{Name: name, Helm: major, Cost: s.Variant.Stages[name].Cost}
	switch name {
	case Install:
		stage.MustFail, stage.Steps = s.Variant.MustFail(major), applicable(s.Variant.Steps, major, noHold)
	case Rescuing:
		stage.Steps = applicable(s.Variant.Rescue.allSteps(), major, noHold)
	default:
		stage.Steps = applicable(slices.Concat(s.actions(name, major), s.expectations(name)), major, noHold)
	}
	stage.Doubt = doubtOf(stage.Steps)
	return stage
}

func (s Selected) actions(name StageName, major int) []Step {
	if own := s.Variant.Stages[name].Steps; own != nil {
		return own
	}
	var actions []Step
	switch name {
	case FromNaive:
		actions = slices.Clone(s.Scenario.Life.Naive)
	case FromPrevious:
		actions = slices.Clone(s.Scenario.Life.Previous)
	}
	releases := s.Variant.Releases(major)
	if name == Rollback || name == Uninstall {
		slices.Reverse(releases)
	}
	for _, installed := range releases {
		actions = append(actions, again(installed, name, s.Scenario.Life.Change))
	}
	return actions
}

func (s Selected) expectations(name StageName) []Step {
	if own := s.Variant.Stages[name].Expect; own != nil {
		return own
	}
	switch life := s.Scenario.Life; name {
	case Upgrade:
		return slices.Concat(life.Changed, life.Working)
	case Rollback:
		return slices.Concat(life.Original, life.Working)
	case Uninstall:
		return []Step{{Expect: &Check{Pattern: timeline.Pattern{Leftovers: "none"}}}}
	default:
		return life.Working
	}
}

// applicable drops the steps that are for the other major, and with noHold those that force a race.
func applicable(steps []Step, major int, noHold bool) []Step {
	return slices.DeleteFunc(slices.Clone(steps), func(s Step) bool {
		return s.Only != 0 && s.Only != major || s.Forcing && noHold
	})
}

// Releases lists, for each release of the variant in order, the last step that gives it a chart.
func (v *Variant) Releases(major int) []Step {
	var last []Step
	for _, step := range applicable(v.Steps, major, false) {
		if step.Source() == nil || step.Apply != nil {
			continue
		}
		sameRelease := func(s Step) bool { return s.Source().Release == step.Source().Release }
		if i := slices.IndexFunc(last, sameRelease); i >= 0 {
			last[i] = step
		} else {
			last = append(last, step)
		}
	}
	return last
}

// again turns the step that installed a release into the action of a later stage.
func again(installed Step, stage StageName, change Values) Step {
	if installed.Commit != nil {
		return installed.Commit.again(stage, change)
	}
	return installed.Operation().again(stage, change)
}

// again makes each stage a commit. A rollback is the commit that reverts.
func (c Commit) again(stage StageName, change Values) Step {
	next := Commit{Source: c.Source, Timeout: c.Timeout, DependsOn: c.DependsOn, Remove: stage == Uninstall}
	if stage == Upgrade {
		next.Set = next.Set.With(change)
	}
	return Step{Commit: &next}
}

func (op Operation) again(stage StageName, change Values) Step {
	op.Background, op.Killable = false, false
	switch stage {
	case Upgrade:
		op.Set = op.Set.With(change)
		return Step{Upgrade: &op}
	case Rollback:
		op.Source, op.Atomic = Source{Release: op.Release}, false
		return Step{Rollback: &op}
	case Uninstall:
		return Step{Uninstall: &Operation{
			Source: Source{Release: op.Release}, Via: op.Via, Timeout: op.Timeout, StubImages: op.StubImages,
			GiveUp: op.GiveUp,
		}}
	case Reinstall:
		return Step{Install: &op}
	default:
		return Step{Upgrade: &op}
	}
}

// sequences lists the stages that follow each other in one namespace.
func (l *Life) sequences() [][]StageName {
	all := [][]StageName{{Install, Upgrade, Rollback, Uninstall, Reinstall}}
	if l.Previous != nil {
		all = [][]StageName{{Install, Upgrade, Uninstall, Reinstall}, {FromPrevious, Rollback}}
	}
	if l.Naive != nil {
		all = append(all, []StageName{FromNaive})
	}
	return all
}
