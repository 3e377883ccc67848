package repair

import (
	"context"
	"fmt"
	"io"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

// mostVariations is the most that one repair is rendered under. With more, it cannot be shown to be safe.
const mostVariations = 80

// helm3 is the major of Helm in whose way values are read and merged here.
const helm3 = 3

// comparison renders a chart with and without a repair, under one set of values after another.
type comparison struct {
	original, repaired change.Request
	claims             claims
	// usual is the chart as it was, under the given values.
	usual *rule.Analysis
}

// holdsOtherwise reports whether repairs are also safe under values that the user has not given: the chart's defaults,
// each file of its folder ci, and each variation of the values that bear on the edits.
func (f *Finder) holdsOtherwise(ctx context.Context, repaired change.Request, b batch) bool {
	whole := comparison{original: f.request, repaired: repaired, claims: b.claims(), usual: f.unchanged}
	if !f.request.Values.Empty() && !whole.holdsByDefault(ctx, b) {
		return false
	}
	narrowed := map[string]comparison{} // by its templates
	for _, t := range f.trialsOf(b) {
		templates := f.site.Traced().Templates.Needed(sets.List(t.reached))
		narrow, isKnown := narrowed[fmt.Sprint(templates)]
		if !isKnown {
			narrow = whole.narrowedTo(ctx, templates)
			narrowed[fmt.Sprint(templates)] = narrow
		}
		if !narrow.holdsUnder(ctx, t.variation) {
			return false
		}
	}
	return true
}

// trial is other values, with the templates that are reached by the drafts on which they bear.
type trial struct {
	variation
	reached sets.Set[string]
}

// trialsOf lists each set of values under which a batch must be rendered, once.
func (f *Finder) trialsOf(b batch) []trial {
	var trials []trial
	indexOf := map[string]int{}
	ofCI := ciValues(f.site.Chart)
	for _, c := range b {
		for _, v := range slices.Concat(ofCI, c.variations) {
			key := fmt.Sprintf("%t %q", v.isGuess, v.Files)
			if _, isListed := indexOf[key]; !isListed {
				indexOf[key] = len(trials)
				trials = append(trials, trial{variation: v, reached: sets.New[string]()})
			}
			maps.Copy(trials[indexOf[key]].reached, c.reached)
		}
	}
	return trials
}

// narrowedTo gives a quicker comparison, which renders only these templates. If they do not render by themselves, as
// when one relies on what another has done to the values, it gives the comparison as it is.
func (c comparison) narrowedTo(ctx context.Context, templates []string) comparison {
	narrow := c
	narrow.original.Only = templates
	narrow.repaired.Only = templates
	usual, err := narrow.analyse(ctx, narrow.original, c.original.Values)
	if err != nil {
		return c
	}
	narrow.usual = usual
	return narrow
}

// ciValues reads the files of a chart's folder ci. It skips an unreadable one, under which nothing rendered before.
func ciValues(folder string) []variation {
	var all []variation
	for _, file := range chartfile.CIFiles(folder) {
		var values chartfile.Values
		var noStdin io.Reader
		err := values.ReadFiles([]string{file}, noStdin, []int{helm3})
		if err == nil {
			all = append(all, variation{Values: values})
		}
	}
	return all
}

// analyse applies the rules to a request under other values. It renders only the install, unless the repair keeps a
// stored value, which shows only in an upgrade from the original.
func (c comparison) analyse(ctx context.Context, r change.Request, values chartfile.Values) (*rule.Analysis, error) {
	r = upgradeFrom(c.original, r)
	r.Values = values
	r.Look = nil
	keepsStored := func(claimed claim) bool { return claimed.action == rule.KeepStored }
	if !slices.ContainsFunc(c.claims, keepsStored) {
		r.Previous = nil
		r.InstallOnly = true
	}
	return rule.Analyse(ctx, r)
}

// holdsByDefault reports whether the repair is safe under the chart's defaults. It is stricter than holdsUnder, since
// all who give no values get what the defaults render. No new finding of any severity may appear, and a default may
// change only if the defaults have the finding too.
func (c comparison) holdsByDefault(ctx context.Context, b batch) bool {
	before, err := c.analyse(ctx, c.original, chartfile.Values{})
	if err != nil {
		return ctx.Err() == nil // unless the check was cancelled, the defaults did not render before either
	}
	for _, candidate := range b {
		hit := candidate.hits[0]
		isAlike := func(other rule.Hit) bool {
			return other.Rule == hit.Rule && other.Object.Template == hit.Object.Template
		}
		if candidate.changesDefaults() && !slices.ContainsFunc(before.Hits, isAlike) {
			return false
		}
	}
	after, err := c.analyse(ctx, c.repaired, chartfile.Values{})
	return err == nil && !hasNewHits(before.Hits, after.Hits) && c.agree(before, after)
}

// holdsUnder reports whether, under these values, the repair brings no new fault and changes only what it claims.
func (c comparison) holdsUnder(ctx context.Context, v variation) bool {
	before, err := c.analyse(ctx, c.original, v.Values)
	if err != nil {
		return exit.Code(err) == exit.BadInput // it did not render before either
	}
	if v.isGuess && hasNewHits(faults(c.usual), faults(before)) {
		return true // the guess breaks even the original chart, so no user gives such a value
	}
	after, err := c.analyse(ctx, c.repaired, v.Values)
	return err == nil && !hasNewHits(faults(before), faults(after)) && c.agree(before, after)
}

// agree reports whether the repair changes only what it claims, and lets the values win.
func (c comparison) agree(before, after *rule.Analysis) bool {
	if !c.claims.coverInstallAndUpgrade(before, after) {
		return false
	}
	return c.claims.letValuesWin(ownerIn(c.usual).Install, ownerIn(before).Install, ownerIn(after).Install)
}

// faults lists the hits for which a deployer would refuse the release. Other hits are not compared, since they may only
// be due to the templates that a narrowed comparison leaves out.
func faults(a *rule.Analysis) []rule.Hit {
	return slices.DeleteFunc(slices.Clone(a.Hits), func(hit rule.Hit) bool {
		return hit.Severity != finding.Error && !hit.AtRepeatedKey
	})
}
