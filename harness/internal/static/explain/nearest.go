package explain

import (
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/lesson"
)

// nearestPitfall picks among those of a scenario. One that is about the match's rule comes first, and then the one
// whose error is most like the text. With nothing to go by it is the scenario's first.
func nearestPitfall(l lesson.Lesson, m match) lesson.Pitfall {
	candidates := l.Pitfalls
	if m.rule != nil {
		isOfRule := func(p lesson.Pitfall) bool { return slices.Contains(p.Rules, m.rule.Name) }
		hasRuleOfItsOwn := slices.ContainsFunc(candidates, isOfRule)
		candidates = slices.DeleteFunc(slices.Clone(candidates), func(p lesson.Pitfall) bool {
			return !isOfRule(p) && (hasRuleOfItsOwn || len(p.Rules) > 0)
		})
	}
	if len(candidates) == 0 {
		return l.Pitfalls[0]
	}
	wanted := wordPairs(m.text)
	kinds := kindsIn(m.text)
	likeness := func(p lesson.Pitfall) int {
		known := strings.Join(p.Errors, " ")
		return wordPairs(known).Intersection(wanted).Len() + weightOfKind*kindsIn(known).Intersection(kinds).Len()
	}
	return slices.MaxFunc(candidates, func(a, b lesson.Pitfall) int { return likeness(a) - likeness(b) })
}

// weightOfKind is what the same kind of object counts for. Errors that are alike in all else differ in that.
const weightOfKind = 20

var kindBeforeName = regexp.MustCompile(`\b[A-Z]\w+ "`)

func kindsIn(text string) sets.Set[string] {
	return sets.New(kindBeforeName.FindAllString(text, -1)...)
}

// wordPairs has each two words that follow each other. Two errors of one kind share most of those, whatever their
// names.
func wordPairs(text string) sets.Set[[2]string] {
	words := strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r < 'a' || r > 'z' })
	pairs := sets.New[[2]string]()
	for i := 1; i < len(words); i++ {
		pairs.Insert([2]string{words[i-1], words[i]})
	}
	return pairs
}
