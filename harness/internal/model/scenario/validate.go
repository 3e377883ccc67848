package scenario

import (
	"maps"
	"regexp"
	"slices"

	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/yamlfile"
)

// maxSteps is the most steps that one file may hold, with its aliases written out.
const maxSteps = 500

// validator checks a scenario, fills in its defaults and loads the files that it names.
type validator struct {
	s       *Scenario
	from    folder
	variant Variant       // the one being checked
	checks  []placedCheck // all that it has come by
}

var validName = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?$`)

// ValidName reports whether a scenario, a variant or a secret may have the name.
func ValidName(name string) bool { return validName.MatchString(name) }

func checkName(at yamlfile.Place, what, name string) {
	if !ValidName(name) {
		at.Problemf("%s needs a name of up to 40 lower-case letters, digits and dashes, not %q", what, name)
	}
}

func checkRelease(at yamlfile.Place, name string) {
	if err := chartutil.ValidateReleaseName(name); err != nil {
		at.Problemf("release %q: %v", name, err)
	}
}

func oneOf[T ~string | ~int](at yamlfile.Place, what string, value T, allowed ...T) {
	if !slices.Contains(allowed, value) {
		at.Problemf("%s is one of %s, not \"%v\"", what, plain.List(allowed), value)
	}
}

func (v *validator) scenario(top yamlfile.Place) {
	s := v.s
	if s.FormatVersion > FormatVersion {
		top.Key("formatVersion").Problemf("format %d is newer than this release of Shoal, which reads %d", s.FormatVersion,
			FormatVersion)
		return
	}
	if n := s.countSteps(); n > maxSteps {
		top.Key("variants").Problemf("the file has %d steps, past the limit of %d", n, maxSteps)
		return
	}
	if s.FormatVersion != FormatVersion {
		top.Key("formatVersion").Problemf("the file must say formatVersion: %d", FormatVersion)
	}
	checkName(top.Key("name"), "the scenario", s.Name)
	checkRelease(top.Key("release"), s.Release)
	for i, name := range s.Secrets {
		checkName(top.Key("secrets").Item(i), "a secret", name)
	}
	for i, name := range s.Rules {
		oneOf(top.Key("rules").Item(i), "a rule", name, builtInRules()...)
	}
	checkNodes(top.Key("nodes"), s.Nodes)
	v.addons(top.Key("addons"), s.Addons)
	v.hold(top.Key("hold"), s.Hold)
	if len(s.Variants) == 0 {
		top.Key("variants").Problemf("the scenario needs at least one variant")
	}
	for i, variant := range s.Variants {
		at := top.Key("variants").Item(i)
		sameName := func(other Variant) bool { return other.Name == variant.Name }
		if slices.ContainsFunc(s.Variants[:i], sameName) {
			at.Key("name").Problemf("there is a variant %q already", variant.Name)
		}
		v.variant = variant
		v.checkVariant(at)
		v.checkPitfall(at)
	}
	if s.Life != nil {
		v.life(top.Key("life"), s.Life)
	}
	v.doubtChecks()
}

func (s *Scenario) countSteps() int {
	n := 0
	if s.Life != nil {
		n = len(s.Life.Working) + len(s.Life.Changed) + len(s.Life.Original) + len(s.Life.Naive)
		n += len(s.Life.Previous)
	}
	for _, variant := range s.Variants {
		n += len(variant.Steps) + len(variant.Rescue.allSteps())
		for _, override := range variant.Stages {
			n += len(override.Steps) + len(override.Expect)
		}
	}
	return n
}

// MaxNodes is the most that a case can ask for.
const MaxNodes = 4

func checkNodes(at yamlfile.Place, nodes int) {
	if at.Exists() {
		oneOf(at, "nodes", nodes, 1, 2, 3, MaxNodes)
	}
}

func checkDeployers(at yamlfile.Place, variant Variant) {
	for i, name := range variant.Deployers {
		oneOf(at.Item(i), "a deployer", name, DeployerNames...)
		if slices.Contains(variant.Deployers[:i], name) {
			at.Item(i).Problemf("%s is there twice", name)
		}
	}
	if len(variant.Deployers) > 0 && variant.Via() != ViaHelm {
		at.Problemf("deployers needs an install or an upgrade, and cannot be combined with commit or via")
	}
}

func (v *validator) addons(at yamlfile.Place, addons []Addon) {
	for i, addon := range addons {
		oneOf(at.Item(i), "an add-on", addon, Addons...)
	}
}

func (v *validator) hold(at yamlfile.Place, hold *Hold) {
	if hold == nil {
		return
	}
	checkObject(at.Key("object"), hold.Object)
	if hold.PodsMeanwhile != nil && *hold.PodsMeanwhile < 0 {
		at.Key("podsMeanwhile").Problemf("podsMeanwhile cannot be negative")
	}
	for i, pattern := range hold.Until {
		v.watched(at.Key("until").Item(i), pattern)
	}
}

func (v *validator) checkVariant(at yamlfile.Place) {
	variant := v.variant
	checkName(at.Key("name"), "a variant", variant.Name)
	oneOf(at.Key("role"), "role", variant.Role, Naive, Attempt, Fix, Control)
	checkNodes(at.Key("nodes"), variant.Nodes)
	if s := (Selected{v.s, &variant}); s.Nodes() > 1 && (v.s.FreeCPU > 0 || s.NeedsMainNode()) {
		at.Key("nodes").Problemf("several nodes cannot be combined with freeCPU, or with the add-ons %s, %s and %s",
			CSI, Storage, KeyVault)
	}
	v.addons(at.Key("addons"), variant.Addons)
	checkDeployers(at.Key("deployers"), variant)
	v.hold(at.Key("hold"), variant.Hold)
	v.steps(at.Key("steps"), variant.Steps)
	if variant.Differs != nil && variant.Differs.WorksOn != 0 {
		oneOf(at.Key("differs").Key("worksOn"), "worksOn", variant.Differs.WorksOn, 3, 4)
	}
	if variant.Helm != 0 {
		oneOf(at.Key("helm"), "helm", variant.Helm, 3, 4)
	}
	for _, major := range variant.Majors(variant.Vias()[0], 3, 4) {
		if !hasAction(applicable(variant.Steps, major, false)) {
			at.Key("steps").Warnf(noAction)
		}
		steps := applicable(variant.Steps, major, true) // what is left under --no-hold must still assert something
		hasSymptom := slices.ContainsFunc(steps, func(s Step) bool { return s.Symptom != nil })
		hasExpect := slices.ContainsFunc(steps, func(s Step) bool { return s.Expect != nil })
		if variant.MustFail(major) && !hasSymptom {
			at.Key("steps").Problemf("variant %q must fail, so it needs a symptom step that names the reason and is not "+
				"forcing", variant.Name)
		} else if !hasSymptom && !hasExpect {
			at.Key("steps").Problemf("variant %q needs an expect step that is not forcing, or it would pass with nothing "+
				"seen", variant.Name)
		}
	}
	if variant.Role != Fix && (variant.Recommended || len(variant.Stages) > 0) {
		at.Key("role").Problemf("only a fix can be recommended or have stages")
	}
	if variant.Role == Fix && v.s.Life != nil && len(variant.Releases(4)) == 0 {
		at.Key("steps").Problemf("a fix with a life needs an install, upgrade or commit step")
	}
	for _, stage := range slices.Sorted(maps.Keys(variant.Stages)) {
		override, at := variant.Stages[stage], at.Key("stages").Key(string(stage))
		oneOf(at, "a stage", stage, FixStages...)
		switch {
		case stage == Install && len(override.Steps)+len(override.Expect) > 0:
			at.Problemf("the install stage takes only a cost; the variant's steps assert it")
		case stage != Install && v.s.Life == nil:
			at.Problemf("stages need the scenario's life section")
		case stage != Install && override.Cost != "" && len(override.Expect)+len(override.Steps) == 0:
			at.Problemf("a cost must be asserted: add expect")
		case override.Expect != nil && !hasCheck(slices.Concat(override.Steps, override.Expect)):
			at.Key("expect").Problemf("the stage would pass with nothing seen; leave expect out to use those of life")
		}
		if override.Steps != nil && !hasAction(slices.Concat(override.Steps, override.Expect)) {
			at.Key("steps").Warnf(noAction)
		}
		v.steps(at.Key("steps"), override.Steps)
		v.steps(at.Key("expect"), override.Expect)
	}
}

func (v *validator) life(at yamlfile.Place, life *Life) {
	expectsChange := len(life.Changed)+len(life.Original) > 0
	if len(life.Working) == 0 || expectsChange && len(life.Change) == 0 {
		at.Problemf("life needs working, and a change if it has changed or original")
	}
	v.values(at.Key("change"), life.Change)
	if life.Naive == nil && len(life.Change) > 0 {
		life.Naive = []Step{{Install: &Operation{}}}
	}
	v.variant = Variant{Name: string(Naive)}
	v.steps(at.Key("naive"), life.Naive)
	v.steps(at.Key("previous"), life.Previous)
	v.steps(at.Key("working"), life.Working)
	v.steps(at.Key("changed"), life.Changed)
	v.steps(at.Key("original"), life.Original)
}

func hasCheck(steps []Step) bool {
	return slices.ContainsFunc(steps, func(s Step) bool { return s.Check() != nil })
}
