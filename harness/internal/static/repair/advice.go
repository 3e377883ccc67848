package repair

import (
	"context"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// triesPerHit is the most guesses that are rendered for one hit.
const triesPerHit = 6

// Values looks for values of the chart that remove a hit, for a user who cannot edit it. It gives them as Helm's flags.
func (f *Finder) Values(ctx context.Context, hit rule.Hit) []string {
	isAboutUsersValue := hit.Value != nil // only a change to that value removes it
	if isAboutUsersValue || f.tries <= 0 || f.site.Traced() == nil {
		return nil
	}
	guesses := guess(f.site.Traced(), hit)
	for _, settings := range guesses[:min(len(guesses), triesPerHit)] {
		const renderings = 2
		if f.tries <= 0 || !f.affords(renderings) {
			return nil
		}
		f.tries--
		changed := f.request
		var flags []string
		for _, s := range settings {
			s.addTo(&changed.Values)
			flags = append(flags, plain.Shell(s.flag(), s.String()))
		}
		if f.isSoundAdvice(ctx, changed, hit, settings[0]) {
			return flags
		}
	}
	return nil
}

// isSoundAdvice reports whether the changed values remove the hit, bring no new one, and cost the user nothing that the
// release has now. first is the first setting of the guess, whose other settings are taken to be like it.
func (f *Finder) isSoundAdvice(ctx context.Context, changed change.Request, hit rule.Hit, first setting) bool {
	upgrade, isSafe := f.upgradeTo(ctx, changed)
	if !isSafe {
		return false
	}
	before := ownerIn(f.unchanged)
	after := ownerIn(upgrade)
	for _, o := range change.Between(before.Install, after.Install, after.Deployer) {
		if switchesOff(o, after.Install, first) {
			return false
		}
	}
	_, isCured := f.cure(ctx, changed, hit)
	return isCured
}

// switchesOff reports whether a setting removes a finding only by dropping the object, or one of its fields.
func switchesOff(o change.Object, after *plan.Release, s setting) bool {
	if o.After == nil {
		hasBecomeHook := len(after.Find(o.Before.ID)) > 0
		isReplacedByUsersSecret := o.Before.Kind == "Secret" && s.value == usersSecret
		return !hasBecomeHook && !isReplacedByUsersSecret
	}
	return s.isSwitch() && slices.ContainsFunc(o.Fields, isLoss)
}

// isLoss reports whether a field is removed. An annotation that only tells the deployer what to do is no loss.
func isLoss(field change.Field) bool {
	key := field.Path.Last()
	isInstruction := strings.HasPrefix(key, "helm.sh/") || strings.HasPrefix(key, "argocd.argoproj.io/")
	return field.To == nil && !isInstruction
}

// setting gives one of a chart's values.
type setting struct {
	path kube.Path
	// value is as for --set, or with isString as for --set-string.
	value    string
	isString bool
}

func (s setting) isSwitch() bool { return !s.isString && (s.value == "true" || s.value == "false") }

// keyEscaper escapes the characters that --set would read as syntax in a key.
var keyEscaper = strings.NewReplacer(`\`, `\\`, ",", `\,`, ".", `\.`)

// String gives the argument of the setting's flag, such as image.tag=1.2.
func (s setting) String() string {
	path := slices.Clone(s.path)
	for i := range path {
		path[i] = keyEscaper.Replace(path[i])
	}
	return path.String() + "=" + strings.ReplaceAll(s.value, ",", `\,`)
}

func (s setting) flag() string {
	if s.isString {
		return "--set-string"
	}
	return "--set"
}

// addTo adds the setting to a copy of a request's values. Clip keeps it out of the lists that the original still uses.
func (s setting) addTo(values *chartfile.Values) {
	if s.isString {
		values.SetString = append(slices.Clip(values.SetString), s.String())
	} else {
		values.Set = append(slices.Clip(values.Set), s.String())
	}
}
