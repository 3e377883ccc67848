package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"time"
)

// Case is one attempt at one variant, in a namespace of its own. Each of its stages gives one result.
type Case struct {
	Selected
	Via    Via
	Hold   *Hold // for the install stage; nil for none
	Stages []Stage
	// Unforced means that the race was left to chance, so that its absence is no regression.
	Unforced bool

	Attempt  int   // from 1
	Position int   // in the whole run, whatever the shard
	Shard    Shard // that is to run it
	Demands  Demands
	// Expected is how long it is thought to take, or 0.
	Expected time.Duration
}

// Stage is the steps that give one result.
type Stage struct {
	Name     StageName
	Helm     int // 0 where none acts
	FromHelm int // the major that installed, if it was another
	MustFail bool
	Cost     string
	Steps    []Step
	// SetUp marks a stage that only leads to a later one. It is reported only if it goes wrong.
	SetUp bool
	// Doubt says why the stage could not fail, or is "". Such a stage proves nothing by going as expected.
	Doubt string
}

func (c Case) String() string {
	last := c.Stages[len(c.Stages)-1]
	name := c.Scenario.Name + "/" + c.Variant.Name
	switch {
	case last.FromHelm != 0:
		return fmt.Sprintf("%s (Helm %d to %d)", name, last.FromHelm, last.Helm)
	case c.Via != ViaHelm:
		return fmt.Sprintf("%s (%s)", name, c.Via)
	}
	return fmt.Sprintf("%s (Helm %d)", name, last.Helm)
}

// Addons lists what the case needs. Of the variant's deployers that is only its own.
func (c Case) Addons() []Addon { return c.addonsUnder(c.Via) }

// Reported lists the stages that give a result whatever happens.
func (c Case) Reported() []Stage {
	return slices.DeleteFunc(slices.Clone(c.Stages), func(s Stage) bool { return s.SetUp })
}

// Matrix says which cases to make of a variant.
type Matrix struct {
	Majors []int
	Stages []StageName // all if empty
	NoHold bool
}

// Plan lists the cases of a run.
func Plan(selected []Selected, matrix Matrix, repeat int) []Case {
	var cases []Case
	for _, s := range selected {
		for _, c := range s.Cases(matrix) {
			c.Demands = c.demands()
			for attempt := range max(1, repeat) {
				c.Attempt = attempt + 1
				c.Position = len(cases)
				cases = append(cases, c)
			}
		}
	}
	return cases
}

// Cases lists the first attempt of each case of the variant.
func (s Selected) Cases(m Matrix) []Case {
	base := Case{Selected: s, Attempt: 1, Hold: s.Hold()}
	if m.NoHold {
		base.Unforced = s.forcesRace()
		base.Hold = nil
	}
	var cases []Case
	for _, via := range s.Variant.Vias() {
		for _, stages := range s.sequences(via, m) {
			if wanted := m.wanted(stages); len(wanted) > 0 {
				c := base
				c.Via = via
				c.Stages = wanted
				cases = append(cases, c)
			}
		}
	}
	return cases
}

func (s Selected) forcesRace() bool {
	return s.Hold() != nil || slices.ContainsFunc(s.Variant.Steps, func(s Step) bool { return s.Forcing })
}

// Hold is the one that the variant faces, or nil.
func (s Selected) Hold() *Hold {
	if s.Variant.NoHold {
		return nil
	}
	return cmp.Or(s.Variant.Hold, s.Scenario.Hold)
}

// sequences lists the stages of each case, which follow each other in one namespace.
func (s Selected) sequences(via Via, m Matrix) [][]Stage {
	var all [][]Stage
	add := func(major int, names ...StageName) {
		var stages []Stage
		for _, name := range names {
			stage := s.Stage(name, major, m.NoHold)
			for i, step := range stage.Steps {
				if len(s.Variant.Deployers) > 0 {
					stage.Steps[i] = step.under(via)
				}
			}
			stages = append(stages, stage)
		}
		all = append(all, stages)
	}

	majors := s.Variant.Majors(via, m.Majors...)
	hasLife := s.Variant.Role == Fix && s.Scenario.Life != nil
	isUnforced := m.NoHold && s.forcesRace() // there may then be nothing to rescue
	for _, major := range majors {
		switch {
		case hasLife:
			for _, names := range s.Scenario.Life.sequences() {
				add(major, names...)
			}
		case s.Variant.MustFail(major) && len(applicable(s.Variant.Rescue.allSteps(), major, false)) > 0 && !isUnforced:
			add(major, Install, Rescuing)
		default:
			add(major, Install)
		}
	}
	if hasLife && slices.Equal(majors, []int{3, 4}) {
		install, upgrade := s.Stage(Install, 3, m.NoHold), s.Stage(Upgrade, 4, m.NoHold)
		install.SetUp, upgrade.FromHelm = true, 3
		all = append(all, []Stage{install, upgrade})
	}
	return all
}

// wanted turns the stages that were not asked for into set-up, and drops those that lead to nothing.
func (m Matrix) wanted(stages []Stage) []Stage {
	for i, stage := range stages {
		if len(m.Stages) > 0 && !slices.Contains(m.Stages, stage.Name) {
			stages[i].SetUp = true
		}
	}
	for len(stages) > 0 && stages[len(stages)-1].SetUp {
		stages = stages[:len(stages)-1]
	}
	return stages
}

// MustFail reports whether the variant must fail under a major of Helm.
func (v *Variant) MustFail(major int) bool {
	works := v.Differs != nil && v.Differs.WorksOn != 0 && v.Differs.WorksOn == major
	return v.Role.MustFail() && !works
}

// MustFail reports whether a variant of the role shows a pitfall.
func (r Role) MustFail() bool { return r == Naive || r == Attempt }
