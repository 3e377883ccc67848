// Package secret keeps passwords out of what Shoal prints.
//
// A user's text is shown to Notice where it enters: as an argument, a file, a chart or a release's values. Whatever may
// quote that text passes through Hide on its way out: the errors of Helm and of parsers, addresses and excerpts.
package secret

import (
	"regexp"
	"strings"
)

// Mask stands where a secret was.
const Mask = "[redacted]"

// Learn hides a value from now on. One that is a plain word is not hidden inside a name or a path, where it is seldom
// the secret, and where to hide it would tell what it is.
func Learn(value string) {
	switch {
	case isLabel(value):
	case isWord(value):
		noticed.learnWord(value)
	default:
		noticed.Learn(value)
	}
}

// Hide returns a foreign text without the secrets that have been noticed, the credentials of addresses, and the values
// that parsers quote.
func Hide(text string) string { return known().Text(withoutQuotedValues(maskAddresses(text))) }

// HideKnown is Hide for a text that is no parser's message, such as a script.
func HideKnown(text string) string { return known().Text(maskAddresses(text)) }

var quotation = regexp.MustCompile(`"(?:[^"\\]|\\.)*"`)

// HideQuoted is Hide for a sentence of Shoal's own, in which only the quotations are foreign.
func HideQuoted(sentence string) string { return quotation.ReplaceAllStringFunc(sentence, Hide) }

// HideLines is Hide for the lines of a user's file. It also hides a value that is too short to be known elsewhere.
func HideLines(text string) []string {
	var masked strings.Builder
	done := 0
	for _, found := range scan(text) {
		if found.from >= done {
			masked.WriteString(text[done:found.from] + Mask)
			done = found.to
		}
	}
	masked.WriteString(text[done:])

	var lines []string
	for line := range strings.Lines(masked.String()) {
		lines = append(lines, known().Text(maskAddresses(line)))
	}
	return lines
}

// HideLine is HideLines for one.
func HideLine(line string) string { return strings.Join(HideLines(line), "") }
