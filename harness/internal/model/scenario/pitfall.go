package scenario

import (
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/sys/yamlfile"
)

// Pitfalls lists the variants that each have a page: the first naive one, and every other that fails and has a
// title.
func (s *Scenario) Pitfalls() []*Variant {
	var pitfalls []*Variant
	for i := range s.Variants {
		switch v := &s.Variants[i]; {
		case v == s.First(Naive):
			pitfalls = slices.Insert(pitfalls, 0, v)
		case v.Role.MustFail() && v.Title != "":
			pitfalls = append(pitfalls, v)
		}
	}
	return pitfalls
}

// allSteps is empty for a nil rescue.
func (r *Rescue) allSteps() []Step {
	if r == nil {
		return nil
	}
	return slices.Concat(r.Steps, r.Afterwards)
}

// AllSteps lists those of the variant's install stage, and then those of its rescue.
func (v *Variant) AllSteps() []Step { return slices.Concat(v.Steps, v.Rescue.allSteps()) }

// RescueSteps gives those that are advice, under a deployer and a major of Helm.
func (v *Variant) RescueSteps(via Via, major int) []Step {
	if v.Rescue == nil {
		return nil
	}
	steps := applicable(v.Rescue.Steps, major, true)
	for i, step := range steps {
		if len(v.Deployers) > 0 {
			step = step.under(via)
		}
		steps[i] = step.ForHelm(major)
	}
	return steps
}

// checkPitfall checks the keys that only a variant which fails may have.
func (v *validator) checkPitfall(at yamlfile.Place) {
	variant := v.variant
	for _, key := range []string{"title", "story", "cause", "remedy", "rules", "for", "rescue"} {
		if at.Key(key).Exists() && !variant.Role.MustFail() {
			at.Key(key).Problemf("%s belongs to a variant that fails, whose role is %s or %s", key, Naive, Attempt)
		}
	}
	for i, name := range variant.Rules {
		oneOf(at.Key("rules").Item(i), "a rule of this scenario", name, v.s.Rules...)
	}
	if variant.For != "" {
		var names []string
		for _, pitfall := range v.s.Pitfalls() {
			names = append(names, pitfall.Name)
		}
		oneOf(at.Key("for"), "for", variant.For, names...)
	}
	if variant.Rescue != nil {
		v.rescue(at.Key("rescue"), variant.Rescue)
	}
}

func (v *validator) rescue(at yamlfile.Place, r *Rescue) {
	if r.Summary == "" {
		at.Problemf("a rescue needs a summary that says what to do")
	}
	v.steps(at.Key("steps"), r.Steps)
	v.steps(at.Key("afterwards"), r.Afterwards)
	isExpectation := func(s Step) bool { return s.Expect != nil }
	for _, major := range v.variant.Majors(v.variant.Vias()[0], 3, 4) {
		steps := applicable(r.allSteps(), major, false)
		isRun := len(steps) > 0 && v.variant.MustFail(major)
		if isRun && (!hasAction(steps) || !slices.ContainsFunc(steps, isExpectation)) {
			at.Key("steps").Problemf("a rescue needs an action, and an expect step that shows the release working")
			return
		}
	}
}
