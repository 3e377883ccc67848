package scenario

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/timeline"
)

// What acts in place of the Helm SDK.
const (
	ViaFlux    = "flux"
	ViaKubectl = "kubectl"
)

// fluxHelm is the major of Helm inside the pinned helm-controller.
const fluxHelm = 4

// Case is a run of one variant in a namespace of its own. Each of its parts gives one result.
type Case struct {
	Selected
	Attempt int
	Via     string
	Hold    *Hold // for the install stage; nil for none
	// Unforced means that the race was left to chance, so that its absence is no regression.
	Unforced bool
	Parts    []Part
}

// Part is one stage of a case.
type Part struct {
	Stage    Stage
	Helm     int // 0 where none acts
	FromHelm int // the major that installed, if it was another
	MustFail bool
	Cost     string
	Steps    []Step
	// SetUp marks a part that only leads to a later one. It is reported only if it goes wrong.
	SetUp bool
}

func (c Case) String() string {
	last := c.Parts[len(c.Parts)-1]
	name := c.Scenario.Name + "/" + c.Variant.Name
	switch {
	case last.FromHelm != 0:
		return fmt.Sprintf("%s (Helm %d to %d)", name, last.FromHelm, last.Helm)
	case c.Via != "":
		return fmt.Sprintf("%s (%s)", name, c.Via)
	}
	return fmt.Sprintf("%s (Helm %d)", name, last.Helm)
}

// Matrix says which cases to make of a variant.
type Matrix struct {
	Majors []int
	Stages []Stage // all if empty
	NoHold bool
}

// MustFail reports whether the variant must fail under a major of Helm.
func (v *Variant) MustFail(major int) bool {
	return v.Role.MustFail() && (v.Differs == nil || v.Differs.WorksOn == 0 || v.Differs.WorksOn != major)
}

// MustFail reports whether a variant of the role shows a pitfall.
func (r Role) MustFail() bool { return r == Naive || r == Attempt }

// majors lists those of the wanted majors of Helm that the variant runs under, or the one that it must.
func (v *Variant) majors(wanted ...int) []int {
	switch {
	case v.Via() == ViaFlux:
		return []int{fluxHelm}
	case v.Via() == ViaKubectl:
		return []int{0}
	case v.Helm != 0:
		return []int{v.Helm}
	}
	return slices.Compact(slices.Sorted(slices.Values(wanted)))
}

// Via says what acts in the variant, or "" for Helm itself.
func (v *Variant) Via() string {
	switch {
	case slices.ContainsFunc(v.Steps, func(s Step) bool { return s.Commit != nil }):
		return ViaFlux
	case slices.ContainsFunc(v.Steps, func(s Step) bool { return s.Operation() != nil }):
		return ""
	}
	return ViaKubectl
}

// Cases lists the first attempt of each case of the variant.
func (s Selected) Cases(m Matrix) []Case {
	base := Case{Selected: s, Attempt: 1, Via: s.Variant.Via()}
	if !s.Variant.NoHold {
		base.Hold = cmp.Or(s.Variant.Hold, s.Scenario.Hold)
	}
	if m.NoHold {
		base.Unforced = base.Hold != nil || slices.ContainsFunc(s.Variant.Steps, func(s Step) bool { return s.Forcing })
		base.Hold = nil
	}
	majors := s.Variant.majors(m.Majors...)
	lives := s.Variant.Role == Fix && s.Scenario.Life != nil

	var cases []Case
	add := func(parts ...Part) {
		for i := range parts {
			parts[i].Steps = keep(parts[i].Steps, parts[i].Helm, m.NoHold)
			parts[i].SetUp = parts[i].SetUp || len(m.Stages) > 0 && !slices.Contains(m.Stages, parts[i].Stage)
		}
		for len(parts) > 0 && parts[len(parts)-1].SetUp {
			parts = parts[:len(parts)-1]
		}
		if c := base; len(parts) > 0 {
			c.Parts = parts
			cases = append(cases, c)
		}
	}
	for _, major := range majors {
		if !lives {
			add(s.part(Install, major))
			continue
		}
		add(s.part(Install, major), s.part(Upgrade, major), s.part(Rollback, major), s.part(Uninstall, major), s.part(Reinstall, major))
		add(s.part(FromNaive, major))
	}
	if lives && slices.Contains(majors, 3) && slices.Contains(majors, 4) {
		install, upgrade := s.part(Install, 3), s.part(Upgrade, 4)
		install.SetUp, upgrade.FromHelm = true, 3
		add(install, upgrade)
	}
	return cases
}

// keep drops the steps that do not apply.
func keep(steps []Step, major int, noHold bool) []Step {
	return slices.DeleteFunc(slices.Clone(steps), func(s Step) bool { return s.Only != 0 && s.Only != major || s.Forcing && noHold })
}

// Releases lists, for each release of the variant in order, the last step that gives it a chart.
func (v *Variant) Releases(major int) []Step {
	var last []Step
	for _, step := range keep(v.Steps, major, false) {
		if step.Source() == nil || step.Apply != nil {
			continue
		}
		if i := slices.IndexFunc(last, func(s Step) bool { return s.Source().Release == step.Source().Release }); i >= 0 {
			last[i] = step
		} else {
			last = append(last, step)
		}
	}
	return last
}

func (s Selected) part(stage Stage, major int) Part {
	override := s.Variant.Stages[stage]
	part := Part{Stage: stage, Helm: major, Cost: override.Cost}
	if stage == Install {
		part.MustFail, part.Steps = s.Variant.MustFail(major), s.Variant.Steps
		return part
	}
	life, actions, checks := s.Scenario.Life, override.Steps, override.Expect
	if actions == nil {
		if stage == FromNaive {
			actions = slices.Clone(life.Naive)
		}
		releases := s.Variant.Releases(major)
		if stage == Rollback || stage == Uninstall {
			slices.Reverse(releases)
		}
		for _, release := range releases {
			actions = append(actions, again(release, stage, life.Change))
		}
	}
	if checks == nil {
		checks = map[Stage][]Step{
			FromNaive: life.Working,
			Upgrade:   slices.Concat(life.Changed, life.Working),
			Rollback:  slices.Concat(life.Original, life.Working),
			Uninstall: {{Expect: &Check{Pattern: timeline.Pattern{Leftovers: "none"}}}},
			Reinstall: life.Working,
		}[stage]
	}
	part.Steps = slices.Concat(actions, checks)
	return part
}

// again turns the step that installed a release into the action of a later stage. Under Flux each stage is a
// commit, and a rollback is the commit that reverts.
func again(installed Step, stage Stage, change Values) Step {
	if installed.Commit != nil {
		commit := Commit{Source: installed.Commit.Source, Timeout: installed.Commit.Timeout, Remove: stage == Uninstall}
		if stage == Upgrade {
			commit.Set = commit.Set.With(change)
		}
		return Step{Commit: &commit}
	}
	op := *installed.Operation()
	op.Background, op.Killable = false, false
	switch stage {
	case Upgrade:
		op.Set = op.Set.With(change)
	case Rollback:
		op.Source = Source{Release: op.Release}
		return Step{Rollback: &op}
	case Uninstall:
		return Step{Uninstall: &Operation{Source: Source{Release: op.Release}, Timeout: op.Timeout, StubImages: op.StubImages}}
	case Reinstall:
		return Step{Install: &op}
	case Install, FromNaive:
	}
	return Step{Upgrade: &op}
}
