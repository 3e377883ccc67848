// Package glob matches text against patterns in which * is the only special character.
package glob

import "strings"

// Match reports whether text is the pattern, with each * standing for any text.
func Match(pattern, text string) bool {
	head, rest, starred := strings.Cut(pattern, "*")
	if !starred {
		return pattern == text
	}
	text, found := strings.CutPrefix(text, head)
	for found {
		head, rest, starred = strings.Cut(rest, "*")
		if !starred {
			return strings.HasSuffix(text, head)
		}
		_, text, found = strings.Cut(text, head)
	}
	return false
}

// IsLiteral reports whether the pattern matches only itself.
func IsLiteral(pattern string) bool { return !strings.Contains(pattern, "*") }
