package trace

import (
	"regexp"
	"strings"
)

var (
	// Action matches one that begins and ends on the same line.
	Action  = regexp.MustCompile(`\{\{.*?\}\}`)
	silent  = regexp.MustCompile(`^\{\{-?\s*(/\*|(if|else|end|range|with|define|break|continue)\b|\$\w*(, *\$\w*)? *:?=)`)
	defines = regexp.MustCompile(`\{\{-?\s*define\b`)
)

// IsAction reports whether a line of a template has actions, and nothing else.
func IsAction(line string) bool {
	return Action.MatchString(line) && strings.TrimSpace(Action.ReplaceAllString(line, "")) == ""
}

// Prints reports whether an action of the line prints something.
func Prints(line string) bool {
	for _, action := range Action.FindAllString(line, -1) {
		if !silent.MatchString(action) {
			return true
		}
	}
	return false
}

// Indent is the column at which a line's key begins, from 0. The dash of a list's item counts as blank.
func Indent(line string) int {
	rest := strings.TrimLeft(line, " ")
	for strings.HasPrefix(rest, "- ") {
		rest = strings.TrimLeft(rest[1:], " ")
	}
	return len(line) - len(rest)
}
