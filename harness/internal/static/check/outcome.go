package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/place"
	"github.com/helm-shoal/shoal/harness/internal/static/repair"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/static/values"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
)

// outcome is what came of one release, or of a chart by itself.
type outcome struct {
	finding.Release
	objects int
	gaps    []finding.Gap
	// findings includes the suppressed ones, which have a Reason.
	findings []finding.Finding
	repairs  []*repair.Repair
	changes  []finding.Change

	// request is how it was rendered, if it was. analysis is kept only for a chart that the user has named or picked.
	request  change.Request
	analysis *rule.Analysis
	// err fails the whole check.
	err error
	// isUnlisted says that the report does not name it among the releases.
	isUnlisted bool
}

// leaveOut records why the release was not checked, or not in full.
func (o *outcome) leaveOut(cause finding.Cause, why string) {
	o.Checked = false
	o.Cause = cause
	o.Why = why
}

func (o *outcome) addGap(cause finding.Cause, format string, args ...any) {
	// Copies of an outcome share their first gaps, and must not write into one another's.
	o.gaps = append(slices.Clip(o.gaps), finding.Gapf(cause, format, args...))
}

func inOneLine(err error) string {
	return plain.Line(strings.ReplaceAll(secret.Hide(err.Error()), "\n", "; "))
}

// located is a request whose charts are on disk, with their dependencies as far as they could be had.
type located struct {
	change.Request
	lacking error // why some dependencies could not be had, or nil
	// hasStandIns says that some values are unknown, and hasUnreadValues that a whole layer of them is.
	hasStandIns, hasUnreadValues bool
	// hasNoAccount says that what the change does to its objects cannot be told.
	hasNoAccount bool
}

// examine builds the change of one release, applies the rules, and gives each finding its line and its repair. It
// records all that in the outcome, whose findings are in the order of the analysis's hits.
func (c *Checker) examine(ctx context.Context, o *outcome, l located, site *place.Site) (*rule.Analysis, error) {
	l.Chart = l.Chart.With(c.edited)
	l.ProbesValues = true
	l.QuickKeys = !c.NoRules // the rules do not ask what sort of key it is
	owners, err := change.Build(ctx, l.Request)
	if err != nil {
		return nil, errors.Join(err, l.lacking, values.Outdated(l.Request))
	}
	owner := owners[0] // there is one for each deployer, and the first speaks for the release
	if err := checkAnnotations(owner.Install); err != nil {
		return nil, err
	}
	analysis := &rule.Analysis{Owners: owners, Gaps: owner.Gaps}
	if !c.NoRules {
		values.Probe(ctx, l.Request, owners)
		analysis = rule.Apply(owners)
		analysis.Hits = withoutArtefacts(ctx, l, analysis.Hits)
	}
	if c.From != "" && !l.hasNoAccount {
		o.account(owner)
	}

	o.request = l.Request
	o.Chart = owner.Chart
	o.Checked = true
	o.objects = len(owner.Install.All())
	o.gaps = slices.Concat(o.gaps, analysis.Gaps)
	for _, gap := range owner.Gaps {
		if gap.Cause == finding.NotFetched { // such as a schema that the chart's own refers to
			o.leaveOut(gap.Cause, "checked in part, without "+gap.What)
		}
	}
	if len(owner.Lacks) > 0 {
		o.leaveOut(causeOf(l.lacking), "checked in part: "+inOneLine(l.lacking))
	}

	site.Open(ctx, l.Request, owner.Install, analysis.Hits)
	defer site.Close()
	isPostRenderers := dueToPostRenderers(ctx, l.Request, analysis.Hits)
	for i := range analysis.Hits {
		if l.hasUnreadValues {
			doubtIfOverridable(&analysis.Hits[i], l, site)
		}
		hit := analysis.Hits[i]
		f := o.findingOf(hit)
		f.Hit = i
		site.Point(&f, hit)
		if isPostRenderers[i] {
			site.PointAtPostRenderers(&f, hit)
			f.Message += " The cause is in the release's post-renderers, and not in the chart."
			analysis.Hits[i].Corrections = nil // the chart needs no repair
		}
		isOfOneMajor := len(hit.Majors) < len(owners) // where there are two owners, they are Helm 3 and Helm 4
		namesItsMajor := strings.HasPrefix(f.Message, "Helm ")
		if isOfOneMajor && !namesItsMajor {
			f.Message += fmt.Sprintf(" (Helm %d only.)", hit.Majors[0])
		}
		o.findings = append(o.findings, f)
	}
	if c.NewOnly && l.Previous != nil {
		earlier := BaselineOf(o.findingsBefore(ctx, c.FromKubeVersion)).index()
		for i := range o.findings {
			c.markIfEarlier(&o.findings[i], earlier)
		}
	}
	o.findRepairs(ctx, repair.NewFinder(l.Request, analysis, site, c.Effort), analysis.Hits, c.Effort)
	return analysis, nil
}

// findRepairs gives each finding its repair, or else the values that remove it. hits[i] is the hit of o.findings[i].
// Repairs are sought first, since both searches draw on the finder's budget.
func (o *outcome) findRepairs(ctx context.Context, finder *repair.Finder, hits []rule.Hit, effort repair.Effort) {
	var open []*finding.Finding // those that are not suppressed
	var openHits []rule.Hit
	for i := range o.findings {
		if o.findings[i].Reason == "" {
			open = append(open, &o.findings[i])
			openHits = append(openHits, hits[i])
		}
	}
	for i, found := range finder.Repairs(ctx, openHits) {
		if found != nil {
			open[i].Fixable = true
			open[i].Repair = found.Edits
			open[i].Restarts = found.Restarts
			o.repairs = append(o.repairs, found)
		}
	}
	for i, hit := range openHits {
		if !open[i].Fixable && hit.Severity != finding.Note {
			open[i].Values = finder.Values(ctx, hit)
		}
	}
	switch {
	case finder.LeftOut && effort == repair.Brief:
		o.addGap(finding.OverBudget, "whether more findings have a repair, or values that remove them: give --thorough")
	case finder.LeftOut:
		o.addGap(finding.OverBudget, "repairs for some findings, as the chart has too many to try at once; "+
			"--diff and --fix go on to the rest")
	}
}

// findingsBefore gives the findings of the previous chart by itself. A chart that does not render has none.
func (o *outcome) findingsBefore(ctx context.Context, kubeVersion string) []finding.Finding {
	r := o.request
	r.Chart = r.Previous
	r.Values = r.PreviousValues
	r.Previous = nil
	r.KubeVersion = cmp.Or(kubeVersion, r.KubeVersion)
	analysis, err := rule.Analyse(ctx, r)
	if err != nil {
		return nil
	}
	var findings []finding.Finding
	for _, hit := range analysis.Hits {
		findings = append(findings, o.findingOf(hit))
	}
	return findings
}
