package plain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Words gives the text of each value.
func Words[T ~string | ~int](values []T) []string {
	words := make([]string, len(values))
	for i, v := range values {
		words[i] = fmt.Sprint(v)
	}
	return words
}

// List writes values with commas between them.
func List[T ~string | ~int](values []T) string { return strings.Join(Words(values), ", ") }

const longestSeries = 5

// Series joins items as a sentence does, and cuts a long list short.
func Series[T fmt.Stringer](items []T) string {
	words := make([]string, len(items))
	for i, item := range items[:min(len(items), longestSeries)] {
		words[i] = item.String()
	}
	return SeriesOf(words)
}

// SeriesOf is Series for words.
func SeriesOf(words []string) string {
	const most = longestSeries
	if len(words) > most {
		words = append(slices.Clone(words[:most]), fmt.Sprintf("%d more", len(words)-most))
	}
	if last := len(words) - 1; last > 0 {
		return strings.Join(words[:last], ", ") + " and " + words[last]
	}
	return strings.Join(words, "")
}

// Count writes a number with its noun, such as "1 result" or "2 results".
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprint(n, " ", noun)
}

// Nearest returns the known word that word is most likely a misspelling of, or "" if none is close. Case does not
// count.
func Nearest(word string, known []string) string {
	// Two slips in a short word make another word.
	nearest, fewest := "", 2
	if len(word) > 6 {
		fewest = 3
	}
	sorted := func(s string) []rune { return slices.Sorted(slices.Values([]rune(strings.ToLower(s)))) }
	for _, candidate := range known {
		slips := levenshtein.ComputeDistance(strings.ToLower(word), strings.ToLower(candidate))
		if slips == 2 && slices.Equal(sorted(word), sorted(candidate)) {
			slips = 1 // two letters have changed places
		}
		if slips < fewest {
			nearest, fewest = candidate, slips
		}
	}
	return nearest
}

// LastLines returns the end of what a program printed, which is where it gives its reason.
func LastLines(text string, n int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	return strings.Join(lines[max(0, len(lines)-n):], "\n")
}
