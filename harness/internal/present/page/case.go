package page

import (
	"cmp"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/present/account"
	"github.com/helm-shoal/shoal/harness/internal/present/report"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// maxListed bounds the entries in one case's list. The timeline's own file has them all.
const maxListed = 400

// caseView is one stage of one case, in detail.
type caseView struct {
	story
	// Lesson is the view of its pitfall.
	Lesson  string
	Lanes   swimlanes
	Listed  []listedEntry
	Omitted int
	// Others are the attempts that ended in another way than the one that is shown.
	Others []repeat
	// Repeat is its own place among the attempts. Those of merged runs may each have been the first of their own.
	Repeat int
	// Records are given for a case that has gone wrong.
	Records []record
}

type repeat struct {
	results.Result
	Repeat int
}

// record is the last entries of one sort.
type record struct {
	Title   string
	Entries []timeline.Entry
}

type listedEntry struct {
	timeline.Entry
	Decisive bool
	// After counts the entries that the limit leaves out before this one.
	After int
}

func newCaseView(run *results.Run, g report.Group) caseView {
	s, entries := tell(run, g)
	view := caseView{story: s, Lanes: draw(entries, g.Decisive), Listed: list(entries, g.Decisive)}
	view.Lesson = viewOf(run.Lesson(g.Scenario), g.Variant)
	view.Omitted = len(entries) - len(view.Listed)
	told := sets.New(string(g.Verdict) + g.Cause)
	for i, r := range g.All {
		outcome := string(r.Verdict) + r.Cause
		if r.Verdict == g.Verdict && r.Cause == g.Cause {
			view.Repeat = cmp.Or(view.Repeat, i+1)
		}
		if r.Wrong() && !told.Has(outcome) {
			view.Others = append(view.Others, repeat{Result: r, Repeat: i + 1})
		}
		told.Insert(outcome)
	}
	if g.Wrong() {
		view.Records = recordsOf(entries)
	}
	return view
}

// Again is the command that runs the case again.
func (c caseView) Again() string {
	words := []string{"shoal", "run", c.Name(), "--stage", string(c.Stage)}
	if !slices.Contains(scenario.BuiltInNames(), c.Scenario) {
		words[2] = "FOLDER/" + c.Variant // results do not say where a scenario was
	}
	if c.FromHelm != 0 {
		words = append(words, "--helm", "3,4")
	} else if c.Via == scenario.ViaHelm {
		words = append(words, "--helm", strconv.Itoa(c.Helm))
	}
	if c.Unforced {
		words = append(words, "--no-hold")
	}
	return plain.Shell(append(words, "--keep=on-failure")...)
}

func recordsOf(entries []timeline.Entry) []record {
	var records []record
	add := func(title string, types ...timeline.Type) {
		isOther := func(e timeline.Entry) bool { return !slices.Contains(types, e.Type) }
		own := slices.DeleteFunc(slices.Clone(entries), isOther)
		if len(own) > 0 {
			records = append(records, record{Title: title, Entries: own[max(0, len(own)-maxListed):]})
		}
	}
	add("The logs", timeline.Log)
	add("The events", timeline.Event)
	add("The release's history", timeline.Release, timeline.Helm)
	return records
}

// list keeps the steps and the notable entries. Of too many it keeps the first, and those that lead up to the decisive
// one.
func list(entries []timeline.Entry, decisive int) []listedEntry {
	var all []listedEntry
	end, marks := -1, account.Marks(entries)
	for i, e := range entries {
		if i+1 == decisive {
			end = len(all) + 1
		}
		if i+1 == decisive || marks[i+1] != "" || e.Notable() || e.Type == timeline.Step && e.Status == timeline.Began {
			all = append(all, listedEntry{Entry: e, Decisive: i+1 == decisive})
		}
	}
	if len(all) <= maxListed {
		return all
	}
	if end < 0 {
		end = len(all)
	}
	const half = maxListed / 2
	end = max(end, maxListed)
	all[end-half].After = end - maxListed
	return slices.Concat(all[:half], all[end-half:end])
}
