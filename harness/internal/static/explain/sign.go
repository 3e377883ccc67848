package explain

import (
	"cmp"
	"regexp"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/static/rule"
)

// sign is a text by which a pitfall shows in an error. Its rule is nil if no rule can find that pitfall.
type sign struct {
	rule.Sign
	rule *rule.Rule
}

// signsWithNoRule are those of the pitfalls that only a cluster shows. Rank orders the pitfalls that share a text, from
// 0 for the likeliest, so a bare timeout names statefulset-stuck only after the rules that list it too.
var signsWithNoRule = []rule.Sign{
	{Text: `failed to mount secrets store objects`, Scenario: "keyvault-secrets"},
	{Text: rule.OperationInProgress, Scenario: "pending-release"},
	{Text: `release has no 0 version`, Scenario: "pending-release", Settles: true},
	{Text: rule.NoDeployedRelease, Scenario: "pending-release"},
	{Text: `StatefulSet/\S+ not ready`, Scenario: "statefulset-stuck"},
	{Text: rule.TimedOut, Rank: 4, Scenario: "statefulset-stuck", IsFaint: true},
}

// networkErrorPattern matches an error of the network. Its timeout says nothing of a chart.
const networkErrorPattern = `cluster unreachable|unable to connect to the server|failed to (download|fetch)`

func allSigns() []sign {
	var signs []sign
	for _, s := range signsWithNoRule {
		signs = append(signs, sign{Sign: s})
	}
	for _, r := range rule.All {
		for _, s := range r.Signs {
			s.Scenario = cmp.Or(s.Scenario, r.Scenario)
			signs = append(signs, sign{Sign: s, rule: r})
		}
	}
	return signs
}

// match is a sign with the part of a text that shows it.
type match struct {
	sign
	text    string
	excerpt string
	start   int // of the excerpt in the text
}

// find gives the offsets of an expression's first match in any case, or nil. It compiles the expression at each call,
// since compiling all the signs at start-up would slow down every other command.
func find(expression, text string) []int {
	return regexp.MustCompile("(?i)" + expression).FindStringIndex(text)
}

// matches lists the signs that a text shows, the clear ones apart from the faint ones.
func matches(text string) (clearOnes, faintOnes []match) {
	for _, s := range allSigns() {
		at := find(s.Text, text)
		if at == nil {
			continue
		}
		start, end := at[0], at[1]
		found := match{sign: s, text: text, excerpt: text[start:end], start: start}
		if s.IsFaint {
			faintOnes = append(faintOnes, found)
		} else {
			clearOnes = append(clearOnes, found)
		}
	}
	return clearOnes, faintOnes
}

// likeliestFirst sorts clear matches. One that settles the cause leads. Of the others, one that matches more of the
// text says more.
func likeliestFirst(found []match) []match {
	slices.SortStableFunc(found, func(a, b match) int {
		switch {
		case a.Settles && !b.Settles:
			return -1
		case b.Settles && !a.Settles:
			return 1
		}
		longerFirst := cmp.Compare(len(b.excerpt), len(a.excerpt))
		return cmp.Or(longerFirst, byRank(a, b))
	})
	return distinct(found)
}

// ofEarliestSign keeps the faint matches of the sign that comes first in the text, since Helm names the step that
// failed before it names the timeout.
func ofEarliestSign(found []match) []match {
	if len(found) == 0 {
		return nil
	}
	earliest := slices.MinFunc(found, func(a, b match) int { return cmp.Compare(a.start, b.start) })
	isOfOtherSign := func(m match) bool { return m.Text != earliest.Text }
	found = slices.DeleteFunc(found, isOfOtherSign)
	slices.SortStableFunc(found, byRank)
	return found
}

func byRank(a, b match) int { return cmp.Compare(a.Rank, b.Rank) }

// distinct keeps the first match of each pitfall.
func distinct(all []match) []match {
	var kept []match
	for _, m := range all {
		isSame := func(other match) bool { return other.rule == m.rule && other.Scenario == m.Scenario }
		if !slices.ContainsFunc(kept, isSame) {
			kept = append(kept, m)
		}
	}
	return kept
}
