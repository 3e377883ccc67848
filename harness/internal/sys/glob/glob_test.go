package glob

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"
)

func FuzzMatch(f *testing.F) {
	for _, seed := range [][2]string{
		{"a*b", "ab"}, {"a*a", "a"}, {"*", ""}, {"Job/m*-*", "Job/migrate-1"}, {"a.c", "abc"}, {"**a*", "bab"},
	} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, pattern, text string) {
		expression, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		if err == nil && utf8.ValidString(text) && expression.MatchString(text) != Match(pattern, text) {
			t.Fatalf("Match(%q, %q) = %t", pattern, text, Match(pattern, text))
		}
	})
}
