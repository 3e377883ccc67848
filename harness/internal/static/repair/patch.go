package repair

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/static/source"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// mostRounds ends a search for repairs in a chart that always has more.
const mostRounds = 50

// Checked is what a patch needs of a check.
type Checked struct {
	Report  *finding.Report
	Repairs []*Repair
	// Releases has the request with which each release was rendered.
	Releases []change.Request
}

// Patch is all the repairs of a check, put together.
type Patch struct {
	Files []File // in the order of their names
	// Made lists the findings whose repairs it has.
	Made []finding.Finding
	// Removed counts the findings that it removes. One repair may remove several.
	Removed int
	// Remaining is the report of the check with the patch applied.
	Remaining *finding.Report
	// Withheld says, for each repair that is not in it, why.
	Withheld []string
}

// choice is a finding whose repair is to go into the patch.
type choice struct {
	finding finding.Finding
	repair  *Repair
}

// attempt is what comes of checking again with some more repairs in place.
type attempt struct {
	edited  render.Edited // the edits so far, and those of the new repairs
	checked Checked
	harm    string // what the new repairs make worse, or "" for nothing
}

// gatherer adds repairs to a patch in rounds. Each round checks again with the edits so far in place.
type gatherer struct {
	Patch
	// latest is the check with all the edits so far in place.
	latest  Checked
	recheck func(render.Edited) Checked

	// edited has the new content of each file, and onDisk the file as it still is.
	edited render.Edited
	onDisk map[store.FileID]*File
	// declined has the keys of the repairs that are withheld.
	declined sets.Set[string]
}

// Gather puts repairs into a patch until no finding has one. recheck checks again with edited files in place of those
// on disk. Nothing is written.
func Gather(ctx context.Context, first Checked, recheck func(render.Edited) Checked) (*Patch, error) {
	g := &gatherer{
		latest:   first,
		recheck:  recheck,
		onDisk:   map[store.FileID]*File{},
		declined: sets.New[string](),
	}
	g.withholdSuppressed()
	oneAtATime := false
	for range mostRounds {
		chosen := g.choose(oneAtATime)
		if len(chosen) == 0 {
			break
		}
		tried, err := g.try(ctx, chosen)
		if err != nil {
			return nil, err
		}
		switch {
		case tried.harm == "":
			g.accept(chosen, tried)
		case len(chosen) > 1:
			oneAtATime = true // to find out which repair does the harm
		default:
			g.withhold(chosen[0].finding, tried.harm)
		}
	}

	g.Remaining = g.latest.Report
	// Each repair removes at least its own finding. The report may shrink by less, if one brings another to light.
	shrunkBy := len(first.Report.Findings) - len(g.Remaining.Findings)
	g.Removed = max(len(g.Made), shrunkBy)
	for id, content := range g.edited {
		g.Files = append(g.Files, g.onDisk[id].withContent(content))
	}
	slices.SortFunc(g.Files, func(a, b File) int { return strings.Compare(a.Name, b.Name) })
	return &g.Patch, nil
}

// accept adds the repairs to the patch, so that the next round starts from them.
func (g *gatherer) accept(chosen []choice, tried attempt) {
	made := sets.New[string]()
	for _, c := range chosen {
		made.Insert(keyOf(c.repair.Edits))
	}
	for _, f := range g.latest.Report.Findings { // several may have the same repair
		if made.Has(keyOf(f.Repair)) {
			g.Made = append(g.Made, f)
		}
	}
	g.latest = tried.checked
	g.edited = tried.edited
}

// withholdSuppressed keeps out each repair that would also change an object whose finding is suppressed, as where one
// line prints both.
func (g *gatherer) withholdSuppressed() {
	suppressed := map[string]string{} // the objects, by the keys of their repairs
	for _, f := range g.latest.Report.Suppressed {
		suppressed[keyOf(f.Repair)] = f.Object
	}
	for _, f := range g.latest.Report.Findings {
		if other := suppressed[keyOf(f.Repair)]; f.Fixable && other != "" {
			g.withhold(f, other+" would change too, whose finding is suppressed")
		}
	}
}

// withhold keeps a repair out of all later rounds, and notes the harm that it would do.
func (g *gatherer) withhold(f finding.Finding, harm string) {
	g.declined.Insert(keyOf(f.Repair))
	why := fmt.Sprintf("the repair of %s in %s is left out, since with it %s", f.Rule, f.Object, harm)
	g.Withheld = append(g.Withheld, why)
}

// keyOf identifies a repair by its edits, which are all that a finding has of it.
func keyOf(edits []finding.Edit) string { return fmt.Sprint(edits) }

// choose takes the findings whose repairs keep clear of each other's lines. The rest get their turn in a later round.
func (g *gatherer) choose(justOne bool) []choice {
	repairs := map[string]*Repair{}
	for _, repair := range g.latest.Repairs {
		repairs[keyOf(repair.Edits)] = repair
	}
	type line struct {
		file   store.FileID
		number int
	}
	taken := sets.New[line]()
	isNearTaken := func(edit finding.Edit) bool {
		id := store.IDOf(edit.File)
		above := line{file: id, number: edit.Line - 1}
		own := line{file: id, number: edit.Line}
		below := line{file: id, number: edit.Line + 1}
		return taken.HasAny(above, own, below)
	}

	var chosen []choice
	for _, f := range g.latest.Report.Findings {
		if !f.Fixable {
			continue
		}
		edits := f.Repair
		isWithheld := g.declined.Has(keyOf(edits))
		isNearChosenRepair := slices.ContainsFunc(edits, isNearTaken)
		if isWithheld || isNearChosenRepair {
			continue
		}
		chosen = append(chosen, choice{finding: f, repair: repairs[keyOf(edits)]})
		if justOne {
			break
		}
		for _, edit := range edits {
			taken.Insert(line{file: store.IDOf(edit.File), number: edit.Line})
		}
	}
	return chosen
}

// try checks again with the repairs in place, to learn whether they do harm. It does not add them to the patch.
func (g *gatherer) try(ctx context.Context, chosen []choice) (attempt, error) {
	var repairs []*Repair
	var claimed claims
	for _, c := range chosen {
		if err := g.readFiles(c.repair); err != nil {
			return attempt{}, err
		}
		repairs = append(repairs, c.repair)
		claimed = append(claimed, c.repair.claims...)
	}
	edited := render.Edited{}
	maps.Copy(edited, g.edited)
	maps.Copy(edited, editedBy(repairs...))

	next := g.recheck(edited)
	harm := harmBetween(g.latest.Report, next.Report)
	hasOtherReleases := len(g.latest.Releases) > 1
	if harm == "" && hasOtherReleases {
		harm = g.harmToOthers(ctx, edited, claimed)
	}
	if err := ctx.Err(); err != nil {
		return attempt{}, err // a check that was cut short says nothing about harm
	}
	return attempt{edited: edited, checked: next, harm: harm}, nil
}

// readFiles notes the bytes on disk of the files that a repair is the first to edit.
func (g *gatherer) readFiles(repair *Repair) error {
	for name, text := range repair.originals {
		id := store.IDOf(name)
		if _, isEdited := g.edited[id]; isEdited {
			continue
		}
		file, err := readUnchanged(name, text)
		if err != nil {
			return err
		}
		g.onDisk[id] = file
	}
	return nil
}

// harmToOthers says which release the edits would change in more than the claimed fields, or gives "". A repair has
// been verified in only one release, and others may use the same files with other values.
func (g *gatherer) harmToOthers(ctx context.Context, edited render.Edited, claimed claims) string {
	renderers := render.NewPool()
	defer renderers.Close()
	for _, original := range g.latest.Releases {
		original.Renderers = renderers
		repaired := original
		repaired.Chart = original.Chart.With(edited)
		if source.SameFiles(original.Chart, repaired.Chart) {
			continue
		}
		before, beforeErr := rule.Analyse(ctx, upgradeToItself(original))
		after, afterErr := rule.Analyse(ctx, upgradeFrom(original, repaired))
		bothRender := beforeErr == nil && afterErr == nil
		if !bothRender || !claimed.coverInstallAndUpgrade(before, after) {
			return fmt.Sprintf("the release %s of %s would change in other ways", original.Release, original.Chart.Path)
		}
	}
	return ""
}

// harmBetween says what is wrong in the later of two reports and was not in the earlier, or gives "".
func harmBetween(before, after *finding.Report) string {
	for i, release := range after.Releases {
		// Both reports list the releases in the same order.
		wasChecked := i < len(before.Releases) && before.Releases[i].Checked
		if wasChecked && !release.Checked {
			return fmt.Sprintf("%s could not be checked: %s", release, release.Why)
		}
	}

	// A later finding is new unless an earlier one of the same group is left to pair it with. Findings are grouped
	// without regard to the object's name, so that one which a repair has only renamed does not look new.
	groupOf := func(f finding.Finding) string {
		return fmt.Sprint(f.Rule, f.Severity, f.Template, f.Declaration, f.Release)
	}
	unmatched := map[string]int{}
	for _, f := range before.Findings {
		unmatched[groupOf(f)]++
	}
	for _, f := range after.Findings {
		if unmatched[groupOf(f)] == 0 {
			return fmt.Sprintf("%s would have the finding %s", f.Object, f.Rule)
		}
		unmatched[groupOf(f)]--
	}
	return ""
}
