package page

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/lesson"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
	"github.com/helm-shoal/shoal/harness/internal/present/account"
	"github.com/helm-shoal/shoal/harness/internal/present/report"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// pitfallView teaches one pitfall of a scenario from its results.
type pitfallView struct {
	lesson.Pitfall
	Scenario string
	// View is what a link to it ends in.
	View string
	// Failing shows the pitfall, and Attempts fail although they were meant to help.
	Failing  []variantView
	Attempts []variantView
	// Rescues tells what came of the rescue's commands in this run.
	Rescues []story
	// Diagnosis is what `shoal diagnose` has said of it on a cluster, or nil.
	Diagnosis *lesson.Diagnosis
	// Others are the scenario's other pitfalls.
	Others []pitfallLink
	Cases  []report.Group

	// The rest is the scenario's, and stands with its first pitfall.

	// Fix is the recommended one, unless the pitfall has a remedy of its own. It may be nil.
	Fix        *variantView
	Advice     []string
	OtherFixes []variantView
	Controls   []variantView
	Notes      string
	Table      report.Table
	// Deployers has rows only if the scenario ran under several.
	Deployers report.Table
}

type pitfallLink struct{ View, Title string }

// viewOf gives the view of the pitfall that a variant belongs to. The first has the scenario's own address.
func viewOf(l lesson.Lesson, variant string) string {
	if _, hasPage := l.Pitfall(variant); !hasPage {
		variant = l.Variant(variant).For
	}
	if variant == "" || variant == l.Pitfalls[0].Variant {
		return "lesson/" + l.Name
	}
	return "lesson/" + l.Name + "/" + variant
}

// variantView is a variant with what it did under each deployer.
type variantView struct {
	lesson.Variant
	Installs []story
	Costs    []costView
	// Held says that it faced the same hold as the naive variant.
	Held bool
}

// costView is a cost with the stage that showed it.
type costView struct {
	lesson.Cost
	Stories []story
}

// story is the account of one stage of one case.
type story struct {
	report.Group
	Moments []account.Moment
	Rooms   []account.Room
	Scale   int64 // the millicores that the width of a room stands for

	// Label tells the story from that of another variant beside it.
	Label string

	Lost string // why there is no timeline
}

// HasWaitingPod reports whether the picture of the CPU has a pod that does not fit.
func (s story) HasWaitingPod() bool {
	return slices.ContainsFunc(s.Rooms, func(room account.Room) bool { return len(room.Waiting) > 0 })
}

// Meaning says what a green verdict stands for, where it stands over a failure or a loss. It is "" otherwise.
func (s story) Meaning() string {
	switch {
	case s.Verdict == verdict.Reproduced:
		return "It failed, as it was meant to."
	case s.Verdict == verdict.Passed && s.Cost != "":
		return "It did less than a fix should, just as its declared cost says."
	}
	return ""
}

func tell(run *results.Run, g report.Group) (story, []timeline.Entry) {
	entries, err := run.Entries(g.Result)
	s := story{Group: g, Moments: account.Of(entries, g.Decisive), Rooms: account.Rooms(entries)}
	if g.Wrong() {
		s.Moments = account.OfFailure(entries, g.Decisive)
	}
	if err != nil {
		s.Lost = err.Error()
	}
	for _, room := range s.Rooms {
		s.Scale = max(s.Scale, room.Total())
	}
	return s, entries
}

// stories tells one stage of a variant, once for each deployer. Of several versions of Kubernetes it takes the one that
// did worst.
func stories(run *results.Run, variant []results.Result, stage scenario.StageName) []story {
	var all []story
	ofStage := report.Where(variant, func(r results.Result) bool { return r.Stage == stage && r.FromHelm == 0 })
	for _, g := range report.GroupBy(ofStage, results.Result.Actor) {
		s, _ := tell(run, g)
		all = append(all, s)
	}
	return all
}

// pitfallViews has one for the scenario's first pitfall, and one for each other that the run has results of.
func pitfallViews(run *results.Run, s report.Group) []pitfallView {
	l := run.Lesson(s.Scenario)
	first := lesson.Pitfall{Title: l.Title, Story: l.Story, Cause: l.Cause}
	if len(l.Pitfalls) > 0 {
		first = l.Pitfalls[0]
	}
	views := []pitfallView{{Pitfall: first, View: "lesson/" + s.Scenario, Notes: l.Notes}}
	for _, p := range l.Pitfalls[min(1, len(l.Pitfalls)):] {
		hasResults := func(r results.Result) bool { return viewOf(l, r.Variant) == viewOf(l, p.Variant) }
		if slices.ContainsFunc(s.All, hasResults) {
			views = append(views, pitfallView{Pitfall: p, View: viewOf(l, p.Variant)})
		}
	}
	for i := range views {
		view := &views[i]
		view.Scenario = s.Scenario
		view.Diagnosis = lesson.DiagnosisOf(s.Scenario, view.Variant)
		view.fill(run, l, report.Where(s.All, func(r results.Result) bool { return viewOf(l, r.Variant) == view.View }))
		for _, other := range views {
			if other.View != view.View {
				view.Others = append(view.Others, pitfallLink{View: other.View, Title: cmp.Or(other.Title, l.Name)})
			}
		}
	}
	meant := ofScenario(run.WithMissing(), s.Scenario).All
	views[0].Deployers = report.Deployers(meant)
	views[0].Table = report.Fixes(run, meant)
	views[0].recommend(meant)
	views[0].contrast()
	return views
}

// fill sorts the pitfall's own results by what their variants are for.
func (view *pitfallView) fill(run *results.Run, l lesson.Lesson, own []results.Result) {
	view.Cases = report.Cases(own)
	for _, g := range report.GroupBy(own, results.Result.Name) {
		v := variantView{Variant: l.Variant(g.Variant), Installs: stories(run, g.All, scenario.Install)}
		v.Recommended = v.Recommended || g.Recommended
		for _, cost := range v.Variant.Costs {
			shown := costView{Cost: cost}
			if cost.Stage != scenario.Install { // that one is told already
				shown.Stories = stories(run, g.All, cost.Stage)
			}
			v.Costs = append(v.Costs, shown)
		}
		v.Held = v.Hold != "" && len(view.Failing) > 0 && v.Hold == view.Failing[0].Hold

		switch {
		case g.Variant == view.Variant || g.Role == scenario.Naive:
			view.Failing = append(view.Failing, v)
			view.Rescues = append(view.Rescues, stories(run, g.All, scenario.Rescuing)...)
		case g.Role == scenario.Attempt:
			view.Attempts = append(view.Attempts, v)
		case g.Role == scenario.Fix:
			view.OtherFixes = append(view.OtherFixes, v)
		default:
			view.Controls = append(view.Controls, v)
		}
	}
}

// recommend sets the recommended fix apart, or else the first.
func (view *pitfallView) recommend(meant []results.Result) {
	if view.Remedy != "" || len(view.OtherFixes) == 0 {
		return
	}
	i := max(0, slices.IndexFunc(view.OtherFixes, func(v variantView) bool { return v.Recommended }))
	fix := view.OtherFixes[i]
	view.Fix = &fix
	view.OtherFixes = slices.Delete(view.OtherFixes, i, i+1)
	if fix.Recommended {
		view.Advice = advice(fix, report.Where(meant, func(r results.Result) bool { return r.Variant == fix.Name }))
	}
}

// IsRescued reports whether the rescue has worked each time that this run has tried it, and at least once.
func (view pitfallView) IsRescued() bool {
	hasNotWorked := func(s story) bool { return s.Verdict != verdict.Passed }
	return len(view.Rescues) > 0 && !slices.ContainsFunc(view.Rescues, hasNotWorked)
}

// commands joins those of all the ways of the rescue.
func (view pitfallView) commands() string {
	var all string
	for _, way := range view.Rescue.Ways {
		all += way.Commands + "\n"
	}
	return all
}

// Adaptations tell a reader which parts of the rescue's commands hold only for the example.
func (view pitfallView) Adaptations() []string {
	var sentences []string
	for _, part := range []struct{ sign, sentence string }{
		{"charts/", "For the path under charts/, take your own chart with the change that is shown below."},
		{"helm upgrade", "Give an upgrade all the values that you always give."},
		{" --set ", "What follows --set is a value of the example's chart, and yours may have another name for it."},
		{" -f ", "The file after -f has values of the example's chart."},
		{"helm rollback", "The number after rollback is a revision of the example, and helm history lists yours."},
	} {
		if strings.Contains(view.commands(), part.sign) {
			sentences = append(sentences, part.sentence)
		}
	}
	return sentences
}

// contrast sets the first control beside each failure, in a scenario that has no fix to compare it with.
func (view *pitfallView) contrast() {
	if view.Fix != nil || len(view.OtherFixes) > 0 || len(view.Controls) == 0 {
		return
	}
	control := view.Controls[0]
	for i := range view.Failing {
		failing := &view.Failing[i]
		for j := range failing.Installs {
			failing.Installs[j].Label = failing.Name
		}
		for _, good := range control.Installs {
			good.Label = control.Name
			failing.Installs = append(failing.Installs, good)
		}
	}
}

// advice says, for each deployer, whether this run bears the recommended fix out.
func advice(fix variantView, all []results.Result) []string {
	var lines []string
	own := report.Where(all, func(r results.Result) bool { return r.FromHelm == 0 })
	for _, g := range report.GroupBy(own, results.Result.Actor) {
		passed := report.GroupBy(report.Where(g.All, func(r results.Result) bool { return r.Verdict.AsExpected() }),
			func(r results.Result) scenario.StageName { return r.Stage })
		var stages []string
		for _, stage := range passed {
			name := string(stage.Stage)
			if stage.Cost != "" {
				name += " (at the cost above)"
			}
			stages = append(stages, name)
		}
		deployer := strings.ToUpper(g.Actor()[:1]) + g.Actor()[1:]
		if controller := g.Via.Controller(); controller != "" {
			deployer = fmt.Sprintf("%s, which has Helm %d inside it", controller, g.Helm)
		}
		switch {
		case g.Verdict == verdict.Missing:
			lines = append(lines, fmt.Sprintf("Under %s, %s is recommended, but this run lacks results of its %s stage.",
				deployer, fix.Name, g.Stage))
		case g.Wrong():
			lines = append(lines, fmt.Sprintf("Under %s, %s is recommended, but in this run its %s stage gave %s.",
				deployer, fix.Name, g.Stage, g.Verdict))
		case len(stages) == 0:
			lines = append(lines, fmt.Sprintf("Under %s, %s is recommended, but this run skipped it.", deployer, fix.Name))
		default:
			lines = append(lines, fmt.Sprintf("Under %s, take %s. It passed: %s.", deployer, fix.Name, plain.List(stages)))
		}
	}
	return lines
}
