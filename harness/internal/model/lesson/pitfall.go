package lesson

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

// Pitfall is one way of going wrong, with all that its page says.
type Pitfall struct {
	// Variant is the name of the one that shows it.
	Variant string         `json:"variant"`
	Title   string         `json:"title,omitempty"`
	Story   string         `json:"story,omitempty"`
	Cause   string         `json:"cause,omitempty"`
	Rules   []finding.Rule `json:"rules,omitempty"`
	// Errors are the texts that its symptoms demand, with ... for what may vary.
	Errors []string `json:"errors,omitempty"`
	Rescue Rescue   `json:"rescue,omitzero"`
	// Remedy says how to change the chart, Changes show that, and Tradeoff is its cost. They are empty where the
	// scenario's recommended fix is the remedy.
	Remedy   string   `json:"remedy,omitempty"`
	Changes  []Change `json:"changes,omitempty"`
	Tradeoff string   `json:"tradeoff,omitempty"`
}

// Rescue is what to do with a release that is broken already.
type Rescue struct {
	Summary string `json:"summary,omitempty"`
	Cost    string `json:"cost,omitempty"`
	// Ways is empty where no command helps.
	Ways []Way `json:"ways,omitempty"`
}

// Way is the commands of a rescue, one to a line.
type Way struct {
	// Under names the majors of Helm or the controller that they are for.
	Under    string `json:"under"`
	Commands string `json:"commands"`
}

// Pitfall returns the one that a variant shows. It reports false for a variant that has no page of its own.
func (l Lesson) Pitfall(variant string) (Pitfall, bool) {
	i := slices.IndexFunc(l.Pitfalls, func(p Pitfall) bool { return p.Variant == variant })
	if i < 0 {
		return Pitfall{}, false
	}
	return l.Pitfalls[i], true
}

func pitfallOf(s *scenario.Scenario, v *scenario.Variant) Pitfall {
	p := Pitfall{
		Variant:  v.Name,
		Title:    cmp.Or(v.Title, s.Title),
		Story:    cmp.Or(v.Story, s.Story),
		Cause:    cmp.Or(v.Cause, s.Cause),
		Rules:    v.Rules,
		Errors:   errorsOf(v),
		Remedy:   v.Remedy,
		Tradeoff: v.Tradeoff,
	}
	if v.Rescue != nil {
		p.Rescue = Rescue{Summary: v.Rescue.Summary, Cost: v.Rescue.Cost, Ways: waysOf(s, v)}
	}
	if v.Remedy != "" {
		p.Changes = remedyOf(s, v)
	}
	return p
}

// inAnyCase puts words in place of what differs from one case to the next.
var inAnyCase = strings.NewReplacer("${namespace}", "NAMESPACE")

func errorsOf(v *scenario.Variant) []string {
	var texts []string
	for _, step := range v.Steps {
		check := step.Check()
		isTrouble := step.Expect != nil && (check.Helm == timeline.Failed || troubles.HasAny(check.State, check.Event))
		if step.Symptom == nil && !isTrouble {
			continue
		}
		text := strings.ReplaceAll(inAnyCase.Replace(errorIn(check.Pattern)), "*", " ... ")
		text = strings.Join(strings.Fields(text), " ")
		if strings.HasSuffix(text, "context deadline") { // the scenarios also allow for a rarer wording
			text += " exceeded"
		}
		if !tooShort.MatchString(text) && !slices.Contains(texts, text) {
			texts = append(texts, text)
		}
	}
	return texts
}

var (
	// troubles are the states and events that people search for, even where they are not the symptom.
	troubles = sets.New("Syncing", "Unschedulable", "Unhealthy")
	// tooShort matches a text that is too little to know an error by: one word, with or without a label.
	tooShort = regexp.MustCompile(`^(\w+: )?\w*$`)
)

// errorIn is "" for a fact that comes with no error, such as a deletion.
func errorIn(p timeline.Pattern) string {
	text := cmp.Or(p.Equals, p.Text)
	switch {
	case p.Log != "":
		return p.Log
	case strings.HasPrefix(p.Release, "pending-") || p.Release == "uninstalling":
		return "STATUS: " + p.Release
	case p.Helm == timeline.Failed, p.Exec == timeline.Failed:
		return text
	case text == "" || p.State == "Deleting" || p.State == "Updated":
		return ""
	case p.Event != "" || p.State != "":
		return p.Event + p.State + ": " + text
	}
	return ""
}

// waysOf has one way for each deployer that the variant fails under, and joins those that are the same.
func waysOf(s *scenario.Scenario, v *scenario.Variant) []Way {
	var ways []Way
	for _, via := range v.Vias() {
		for _, major := range v.Majors(via, 3, 4) {
			commands := Commands(s, v, via, major)
			under := cmp.Or(via.Controller(), fmt.Sprint("Helm ", major))
			switch last := len(ways) - 1; {
			case commands == "" || !v.MustFail(major):
			case last >= 0 && ways[last].Commands == commands:
				ways[last].Under += " and " + under
			default:
				ways = append(ways, Way{Under: under, Commands: commands})
			}
		}
	}
	return ways
}

// Commands gives those of a variant's rescue, one to a line.
func Commands(s *scenario.Scenario, v *scenario.Variant, via scenario.Via, major int) string {
	var lines []string
	for _, step := range v.RescueSteps(via, major) {
		if command := s.Command(step); command != "" {
			lines = append(lines, command)
		}
	}
	return inAnyCase.Replace(strings.Join(lines, "\n"))
}

// remedyOf compares the chart and the values that went wrong with those that the rescue leads to. If the rescue only
// goes back, the steps after it have the repaired chart.
func remedyOf(s *scenario.Scenario, v *scenario.Variant) []Change {
	if v.Rescue == nil {
		return nil
	}
	var repaired *scenario.Source
	for _, step := range v.Rescue.Steps {
		repaired = cmp.Or(step.Source(), repaired)
	}
	for _, step := range v.Rescue.Afterwards {
		repaired = cmp.Or(repaired, step.Source())
	}
	if repaired == nil {
		return nil
	}
	broken := culprit(v, repaired.Release)
	if broken == nil {
		return nil
	}
	changes := []Change{
		{Heading: "In the chart", Diff: Diff(s.ChartFiles[broken.ChartName()], s.ChartFiles[repaired.ChartName()])},
		{Heading: "In the values that are given", Diff: Diff(valuesOf(s, broken), valuesOf(s, repaired))},
	}
	return slices.DeleteFunc(changes, func(c Change) bool { return c.Diff == "" })
}

// valuesOf gives a step's values as files, so that they can be compared.
func valuesOf(s *scenario.Scenario, source *scenario.Source) chartfile.Chart {
	var files chartfile.Chart
	for _, name := range source.Values {
		files = append(files, chartfile.File{Name: name, Data: s.Files[name]})
	}
	if len(source.Set) > 0 {
		files = append(files, chartfile.File{Name: "--set", Data: []byte(strings.Join(source.Set.Assignments(), "\n"))})
	}
	return files
}
