package repair

import (
	"regexp"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/static/trace"
)

// span is where a line of a template or of values has the value of a key. Any comment comes after it.
type span struct {
	line     string
	from, to int
}

func (s span) value() string           { return s.line[s.from:s.to] }
func (s span) with(text string) string { return s.line[:s.from] + text + s.line[s.to:] }

// findValue fails unless the line has the key once.
func findValue(line, key string, inFlow bool) (span, bool) {
	masked := trace.Action.ReplaceAllStringFunc(line, func(action string) string { return strings.Repeat("x", len(action)) })
	masked = strings.TrimRight(masked, "\r\n")
	keys := regexp.MustCompile(`(?:^|[\s{,])["']?`+regexp.QuoteMeta(key)+`["']? *:(?:[ \t]+|$)`).FindAllStringIndex(masked, -1)
	if len(keys) != 1 || strings.Contains(masked, "{{") {
		return span{}, false
	}
	from := keys[0][1]
	to, whole := valueEnd(masked, from, inFlow)
	return span{line, from, from + len(strings.TrimRight(masked[from:to], " \t"))}, whole
}

// valueEnd also reports whether the value ends on this line.
func valueEnd(line string, from int, inFlow bool) (end int, whole bool) {
	depth, quote := 0, byte(0)
	for i := from; i < len(line); i++ {
		switch c := line[i]; {
		case quote == '"' && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case (c == '"' || c == '\'') && (i == from || depth > 0):
			quote = c
		case c == '#' && (line[i-1] == ' ' || line[i-1] == '\t'):
			return i, depth == 0
		case (c == '{' || c == '[') && (i == from || depth > 0):
			depth++
		case (c == '}' || c == ']') && depth > 0:
			depth--
		case inFlow && depth == 0 && (c == ',' || c == '}'):
			return i, true
		}
	}
	return len(line), depth == 0 && quote == 0
}

// unquoted takes the quotes off a value, and returns the one that it had or "".
func unquoted(value string) (inner, quote string) {
	if n := len(value); n >= 2 && value[0] == value[n-1] && strings.ContainsAny(value[:1], `"'`) {
		return value[1 : n-1], value[:1]
	}
	return value, ""
}

var (
	loneAction = regexp.MustCompile(`^\{\{-?\s*(.*?)\s*-?\}\}$`)
	quoting    = regexp.MustCompile(`^s?quote\s+([^|]*)$|^(.*?)\s*\|\s*s?quote$`)
)

// pipeline gives that of a value which is one action, without a last quote. It gives "" for any other value.
func pipeline(value string) string {
	value, _ = unquoted(value)
	found := loneAction.FindStringSubmatch(value)
	if found == nil || strings.Contains(found[1], "}}") || !trace.Prints(value) {
		return ""
	}
	return quoting.ReplaceAllString(found[1], "$1$2")
}
