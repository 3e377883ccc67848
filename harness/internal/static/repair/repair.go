// Package repair drafts, verifies and writes the repairs of a chart.
//
// A rule asks for corrections of what is rendered, and knows no template. They are drafted as edits of the chart's own
// lines. A draft is offered only if it cures the finding and is safe, which means:
//
//   - The rendered objects differ only in the fields that the corrections name.
//   - That holds under the given values, the chart's defaults and each file of its folder ci, and with each value that
//     bears on the edited lines set to something else.
//   - What rendered before still renders, and a value that a user gives still wins.
//
// Where that cannot be shown, there is no repair. Many drafts for separate lines and objects are verified together.
package repair

import (
	"context"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/place"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// Repair is a set of edits that has been verified to cure a finding.
type Repair struct {
	Edits []finding.Edit
	// Restarts is as in finding.Finding.
	Restarts []string

	claims claims
	// originals has the text of each edited file before the edits, by the user's name for the file.
	originals map[string]string
}

// Finder finds the repairs of one release.
type Finder struct {
	request  change.Request
	analysis *rule.Analysis
	site     *place.Site
	budget

	// unchanged is the upgrade from the release to itself, with which each try is compared. upgradeTo fills it in.
	unchanged *rule.Analysis
	// texts has each file of the chart that a draft edits, as it is and as it may be shown.
	texts map[string]fileText
}

type fileText struct {
	whole string
	shown []string
}

// NewFinder takes a release with what was found in it, and its open site.
func NewFinder(request change.Request, analysis *rule.Analysis, site *place.Site, effort Effort) *Finder {
	request.ProbesValues = false // verification compares the renderings itself
	return &Finder{
		request:  request,
		analysis: analysis,
		site:     site,
		budget:   newBudget(effort, len(ownerIn(analysis).Install.All())),
		texts:    map[string]fileText{},
	}
}

func (f *Finder) textOf(file string) fileText {
	text, isKnown := f.texts[file]
	if !isKnown {
		text.whole = strings.Join(f.site.Traced().Lines(file), "")
		text.shown = secret.HideLines(text.whole)
		f.texts[file] = text
	}
	return text
}

// ownerIn gives an analysed release as its first deployer has it. Renderings are compared for that deployer alone.
func ownerIn(analysis *rule.Analysis) *change.Owner { return analysis.Owners[0] }

// mayRepair reports whether there is anything to try.
func (f *Finder) mayRepair(hit rule.Hit) bool {
	isInUsersTree := f.site.Chart != ""
	return hit.Corrections != nil && !f.isMasked(hit) && isInUsersTree && f.site.Traced() != nil
}

// isMasked reports whether an object to correct is invalid for another reason. Only an object's first invalid field is
// reported, so a field that the repair made invalid would go unseen.
func (f *Finder) isMasked(hit rule.Hit) bool {
	for _, other := range f.analysis.Hits {
		isCorrected := func(c rule.Correction) bool { return c.Object.ID == other.Object.ID }
		if other.Rule.OneFieldAtATime && other.Rule != hit.Rule && slices.ContainsFunc(hit.Corrections, isCorrected) {
			return true
		}
	}
	return false
}

func (f *Finder) repairOf(d *draft) *Repair {
	repair := &Repair{originals: map[string]string{}, claims: d.claims}
	for _, edit := range d.edits() {
		name := f.site.InChart(edit.File)
		repair.Edits = append(repair.Edits, finding.Edit{File: name, Line: edit.Line, Text: edit.text, InChart: edit.File})
		repair.originals[name] = f.textOf(edit.File).whole
	}
	return repair
}

// verify reports whether the drafts of a batch, made together, cure their hits and are safe, as the package comment
// defines that. It also fills in each repair's Restarts.
func (f *Finder) verify(ctx context.Context, b batch) bool {
	repaired := f.request
	repaired.Chart = f.request.Chart.With(editedBy(b.repairs()...))

	upgrade, isSafe := f.upgradeTo(ctx, repaired)
	if !isSafe || !b.claimsAmong(f.analysis).coverInstallAndUpgrade(f.unchanged, upgrade) {
		return false
	}
	after, isCured := f.cure(ctx, repaired, b.hits()...)
	if !isCured || b.claims().areRandom(ownerIn(after)) {
		return false
	}
	return b.shareOutRestarts(ownerIn(upgrade)) && f.holdsOtherwise(ctx, repaired, b)
}

// upgradeTo analyses the upgrade from the release as it is to a changed one, and reports whether that brings no new
// finding. Its first call also fills in f.unchanged.
func (f *Finder) upgradeTo(ctx context.Context, changed change.Request) (upgrade *rule.Analysis, isSafe bool) {
	if f.unchanged == nil {
		unchanged, err := rule.Analyse(ctx, upgradeToItself(f.request))
		if err != nil {
			return nil, false
		}
		f.unchanged = unchanged
	}
	upgrade, err := rule.Analyse(ctx, upgradeFrom(f.request, changed))
	if err != nil {
		return nil, false
	}
	// Some findings come with any upgrade, such as the loss of an object that only an install renders.
	return upgrade, !hasNewHits(f.analysis.Hits, upgrade.Hits) || !hasNewHits(f.unchanged.Hits, upgrade.Hits)
}

// upgradeToItself asks for an upgrade that changes neither the chart nor the values.
func upgradeToItself(request change.Request) change.Request { return upgradeFrom(request, request) }

// upgradeFrom asks for next as an upgrade from installed. Nothing is drawn at random, so that renderings compare.
func upgradeFrom(installed, next change.Request) change.Request {
	next.Previous = installed.Chart
	next.PreviousValues = installed.Values
	next.Steady = true
	next.ProbesValues = false
	return next
}

// cure analyses a changed request, and reports whether the hits are gone and nothing new has come.
func (f *Finder) cure(ctx context.Context, changed change.Request, hits ...rule.Hit) (_ *rule.Analysis, isCured bool) {
	after, err := rule.Analyse(ctx, changed)
	if err != nil {
		return nil, false
	}
	remains := slices.ContainsFunc(hits, func(hit rule.Hit) bool { return slices.ContainsFunc(after.Hits, hit.IsSame) })
	hasNewGaps := len(after.Gaps) > len(f.analysis.Gaps)
	return after, !remains && !hasNewGaps && !hasNewHits(f.analysis.Hits, after.Hits)
}

// hasNewHits reports whether the later hits are more or worse than the earlier. It compares them in groups of one rule,
// template and kind, and not by object, since a repair may rename an object.
func hasNewHits(before, after []rule.Hit) bool {
	type group struct {
		rule           *rule.Rule
		template, kind string
	}
	groupOf := func(hit rule.Hit) group {
		return group{rule: hit.Rule, template: hit.Object.Template, kind: hit.Object.Kind}
	}
	unmatched := map[group]int{}
	worstRank := map[group]int{}
	for _, hit := range before {
		g := groupOf(hit)
		unmatched[g]++
		worstRank[g] = max(worstRank[g], hit.Severity.Rank())
	}
	for _, hit := range after {
		g := groupOf(hit)
		if unmatched[g] == 0 || hit.Severity.Rank() > worstRank[g] {
			return true
		}
		unmatched[g]--
	}
	return false
}

// restarts lists the workloads whose pods an upgrade replaces, and the Jobs that it runs anew.
func restarts(owner *change.Owner) []*plan.Object {
	var restarted []*plan.Object
	for _, o := range owner.Objects {
		isNewJob := o.Action == change.Create && o.After.Kind == "Job" && o.After.Ordinary()
		if o.Restarts || isNewJob {
			restarted = append(restarted, o.After)
		}
	}
	return restarted
}

// Applied returns a chart's files with the edits of a repair made.
func Applied(chart chartfile.Chart, edits []finding.Edit) chartfile.Chart {
	chart = slices.Clone(chart)
	for i, file := range chart {
		isOfOtherFile := func(e finding.Edit) bool { return e.InChart != file.Name }
		own := slices.DeleteFunc(slices.Clone(edits), isOfOtherFile)
		chart[i].Data = withEdits(string(file.Data), own)
	}
	return chart
}

func withEdits(text string, edits []finding.Edit) []byte {
	lines := slices.Collect(strings.Lines(text))
	for _, edit := range edits {
		lines[edit.Line-1] = edit.Text
	}
	return []byte(strings.Join(lines, ""))
}

// editedBy gives the content of the files that the repairs edit. No two of the repairs may edit the same line.
func editedBy(repairs ...*Repair) render.Edited {
	texts := map[store.FileID]string{}
	edits := map[store.FileID][]finding.Edit{}
	for _, repair := range repairs {
		for _, edit := range repair.Edits {
			id := store.IDOf(edit.File)
			texts[id] = repair.originals[edit.File]
			edits[id] = append(edits[id], edit)
		}
	}
	edited := render.Edited{}
	for id, text := range texts {
		edited[id] = withEdits(text, edits[id])
	}
	return edited
}
