package repair

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
)

// fewestTogether is the size of the smallest batch that is verified as a whole. Fewer drafts are verified one by one.
const fewestTogether = 4

// candidate is a draft, with the hits that it is to cure. There are several where one line prints several objects.
type candidate struct {
	*draft
	repair     *Repair
	variations []variation
	hits       []rule.Hit
	indexes    []int // of the hits, as Repairs has them
}

// batch is candidates that share no line and no object, so that each does the same alone as it does with the others.
type batch []*candidate

// Repairs gives each hit the first of its drafts that passes verification, or nil.
func (f *Finder) Repairs(ctx context.Context, hits []rule.Hit) []*Repair {
	repairs := make([]*Repair, len(hits))
	untried := make([][]*draft, len(hits))
	for i, hit := range hits {
		if f.mayRepair(hit) {
			isForbidden := func(d *draft) bool { return !f.mayEdit(d, hit) }
			untried[i] = slices.DeleteFunc(drafts(f.site.Traced(), hit.Corrections), isForbidden)
		}
	}
	for slices.ContainsFunc(untried, func(drafts []*draft) bool { return len(drafts) > 0 }) {
		for _, b := range batches(f.takeCandidates(hits, untried)) {
			for _, sound := range f.soundOf(ctx, b) {
				for _, i := range sound.indexes {
					repairs[i] = sound.repair
					untried[i] = nil
				}
			}
		}
	}
	return repairs
}

// takeCandidates takes the next draft of each hit off its list.
func (f *Finder) takeCandidates(hits []rule.Hit, untried [][]*draft) []*candidate {
	var candidates []*candidate
	byEdits := map[string]*candidate{}
	for i, drafts := range untried {
		if len(drafts) == 0 {
			continue
		}
		d := drafts[0]
		untried[i] = drafts[1:]
		key := fmt.Sprint(hits[i].Rule.Name, d.edits())
		c := byEdits[key]
		if c == nil {
			c = &candidate{draft: d, repair: f.repairOf(d), variations: variationsOf(d, f.request.Values)}
			byEdits[key] = c
			if len(c.variations) <= mostVariations {
				candidates = append(candidates, c)
			}
		}
		c.hits = append(c.hits, hits[i])
		c.indexes = append(c.indexes, i)
	}
	return candidates
}

// batches puts each candidate into the first batch that has none of its lines and objects.
func batches(candidates []*candidate) []batch {
	var all []batch
	var taken []sets.Set[string]
	for _, c := range candidates {
		parts := c.parts()
		i := slices.IndexFunc(taken, func(t sets.Set[string]) bool { return !t.HasAny(parts...) })
		if i < 0 {
			i = len(all)
			all = append(all, nil)
			taken = append(taken, sets.New[string]())
		}
		all[i] = append(all[i], c)
		taken[i].Insert(parts...)
	}
	return all
}

// parts names the lines that a candidate edits and the objects that it corrects.
func (c *candidate) parts() []string {
	var parts []string
	for spot := range c.lines {
		parts = append(parts, fmt.Sprint(spot))
	}
	for _, o := range c.objects() {
		parts = append(parts, o.Namespace+"/"+o.String())
	}
	return parts
}

func (c *candidate) objects() []*plan.Object {
	var objects []*plan.Object
	for _, hit := range c.hits {
		for _, correction := range hit.Corrections {
			objects = append(objects, correction.Object)
		}
	}
	return objects
}

// soundOf gives the candidates of a batch that pass verification. It tries them all at once, and halves them on a
// failure. That failure costs no try, as it leads to one of a single candidate, which does.
func (f *Finder) soundOf(ctx context.Context, b batch) batch {
	isAlone := len(b) == 1
	if isAlone || len(b) >= fewestTogether {
		if !f.affords(f.renderingsToVerify(b)) {
			return nil
		}
		isSound := f.verify(ctx, b)
		if isSound || isAlone {
			f.tries--
		}
		if isSound {
			return b
		}
	}
	if isAlone {
		return nil
	}
	half := len(b) / 2
	return slices.Concat(f.soundOf(ctx, b[:half]), f.soundOf(ctx, b[half:]))
}

// renderingsToVerify counts two for the given values, and about one for each other set, which renders few templates.
func (f *Finder) renderingsToVerify(b batch) int { return 2 + len(f.trialsOf(b)) }

func (b batch) repairs() []*Repair {
	var repairs []*Repair
	for _, c := range b {
		repairs = append(repairs, c.repair)
	}
	return repairs
}

func (b batch) hits() []rule.Hit {
	var hits []rule.Hit
	for _, c := range b {
		hits = append(hits, c.hits...)
	}
	return hits
}

// claims lists what the candidates claim. Those for one template often claim the same, which is listed once.
func (b batch) claims() claims {
	var all claims
	listed := sets.New[string]()
	for _, c := range b {
		for _, claimed := range c.claims {
			key := fmt.Sprintf("%v %s %s %s %p", claimed.action, claimed.template, claimed.kind, claimed.field, claimed.other)
			if !listed.Has(key) {
				listed.Insert(key)
				all = append(all, claimed)
			}
		}
	}
	return all
}

// claimsAmong limits each claim to the objects that its own rule asks to correct.
func (b batch) claimsAmong(analysis *rule.Analysis) claims {
	byRule := map[*rule.Rule]batch{}
	for _, c := range b {
		byRule[c.hits[0].Rule] = append(byRule[c.hits[0].Rule], c)
	}
	var all claims
	for _, ofRule := range byRule {
		all = append(all, ofRule.claims().among(analysis, ofRule[0].hits[0])...)
	}
	return all
}

// shareOutRestarts tells each repair what it restarts. It reports false if one of several has restarted an object that
// none corrects, since which has done so is then not known.
func (b batch) shareOutRestarts(upgrade *change.Owner) bool {
	correctors := map[plan.ID]*candidate{}
	for _, c := range b {
		c.repair.Restarts = nil
		for _, o := range c.objects() {
			correctors[o.ID] = c
		}
	}
	for _, o := range restarts(upgrade) {
		unnumbered := o.ID // a repair may have put the upgrade's revision into a Job's name
		unnumbered.Name = strings.TrimSuffix(o.Name, "-2")
		c := cmp.Or(correctors[o.ID], correctors[unnumbered])
		if c == nil && len(b) > 1 {
			return false
		}
		c = cmp.Or(c, b[0])
		c.repair.Restarts = append(c.repair.Restarts, o.String())
	}
	return true
}
