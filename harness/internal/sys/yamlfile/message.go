package yamlfile

import (
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// These match messages of the YAML library.
var (
	located    = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)
	unknownKey = regexp.MustCompile(`(?s)^field (.*) not found in type (.*)$`)
	wrongType  = regexp.MustCompile(`(?s)^cannot unmarshal !!(\w+)(.*) into (.*)$`)
	badIndent  = regexp.MustCompile(`cannot start any token|tab character`)
	// The library gives no line for these two errors.
	unknownAnchor = regexp.MustCompile(`unknown anchor '([\w-]+)' referenced`)
	badCharacter  = regexp.MustCompile(`UTF-8 (octet|sequence)|invalid Unicode character|control characters are not`)
	// The library counts the lines of these errors from 0, and gives the start of the enclosing block if it can.
	misplaced = regexp.MustCompile(`^did not find expected (key|node content|'-' indicator|',' or .*|<document start>)$`)
)

// addYAML rewords a message of the YAML library, which speaks of Go's types.
func (f *File) addYAML(message string) {
	parts := located.FindStringSubmatch(message)
	line, _ := strconv.Atoi(cmp.Or(parts[1], "1")) // digits, by the expression
	text := parts[2]

	switch {
	case unknownKey.MatchString(text):
		m := unknownKey.FindStringSubmatch(text)
		f.unknownKeys = append(f.unknownKeys, remark{line, m[1]})
		text = describeUnknownKey(m[1], f.keys[m[2]])
	case wrongType.MatchString(text):
		m := wrongType.FindStringSubmatch(text)
		text = describeWrongType(m[1], strings.TrimSpace(m[2]), m[3])
	case MissingLine(f.data, text) > 0:
		line = MissingLine(f.data, text)
	case misplaced.MatchString(text):
		text += ", on this line or in the block that starts here"
		if parts[1] != "" {
			line++
		}
	case badIndent.MatchString(text):
		text += " (YAML is indented with spaces, and text that starts with a sign needs quotes)"
	}
	f.problems.add(line, text)
}

func describeUnknownKey(key string, valid []string) string {
	text := fmt.Sprintf("unknown key %q", key)
	if nearest := plain.Nearest(key, valid); nearest != "" {
		text += fmt.Sprintf(" (did you mean %s?)", nearest)
	}
	return text + "; the keys here are " + plain.List(valid)
}

// describeWrongType takes the YAML tag and the value that were found, and the Go type that was wanted.
func describeWrongType(tag, value, goType string) string {
	wanted := "a mapping"
	switch {
	case goType == "int":
		wanted = "a whole number"
	case goType == "bool":
		wanted = "true or false"
	case goType == "string":
		wanted = "text"
	case strings.HasPrefix(goType, "[]"):
		wanted = "a list"
	}
	switch tag {
	case "map":
		value = "a mapping"
	case "seq":
		value = "a list"
	case "str":
		value = "the text " + value
		if goType == "int" || goType == "bool" {
			wanted += ", without quotes"
		}
	}
	return "expected " + wanted + ", found " + value
}

// MissingLine gives the line for a message of the YAML library that names none. It gives 0 for any other message.
func MissingLine(data []byte, message string) int {
	if found := unknownAnchor.FindStringSubmatch(message); found != nil {
		return lineOfAlias(data, found[1])
	}
	if badCharacter.MatchString(message) {
		return lineOfBadCharacter(data)
	}
	return 0
}

// lineOfBadCharacter finds the first line that is not UTF-8, or has a control character which YAML forbids.
func lineOfBadCharacter(data []byte) int {
	isForbidden := func(r rune) bool { return unicode.IsControl(r) && !strings.ContainsRune("\t\r\u0085", r) }
	for i, line := range strings.Split(string(data), "\n") {
		if !utf8.ValidString(line) || strings.ContainsFunc(line, isForbidden) {
			return i + 1
		}
	}
	return 0
}

// lineOfAlias finds the first use of *name outside a comment.
func lineOfAlias(data []byte, name string) int {
	alias := regexp.MustCompile(`^(.*[-:?] +|.*[\[{,] *| *)\*` + name + `([^\w-]|$)`)
	for i, line := range strings.Split(string(data), "\n") {
		if code, _, _ := strings.Cut(" "+line, " #"); alias.MatchString(code) {
			return i + 1
		}
	}
	return 1
}

// collectKeys notes the keys of every struct that a type holds, under the name that the YAML library gives the struct.
func collectKeys(t reflect.Type, keys map[string][]string) {
	switch t.Kind() {
	case reflect.Pointer, reflect.Slice, reflect.Map:
		collectKeys(t.Elem(), keys)
	case reflect.Struct:
		if _, seen := keys[t.String()]; seen {
			return
		}
		keys[t.String()] = nil
		for _, field := range reflect.VisibleFields(t) {
			if key, _, _ := strings.Cut(field.Tag.Get("yaml"), ","); key != "" && key != "-" {
				keys[t.String()] = append(keys[t.String()], key)
				collectKeys(field.Type, keys)
			}
		}
	default:
	}
}
