package secret

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// span is where a text has a secret. It never passes the end of a line.
type span struct {
	from, to int
	encoded  bool // it may be base64
}

// signs are those at which YAML, --set or a template would cut a value into pieces, one of which may then be quoted.
const signs = "{}[],*&!:'\"\\"

// otherForms lists what else may be quoted of the value at a span.
func (s span) otherForms(value string) []string {
	forms := strings.FieldsFunc(value, func(r rune) bool { return strings.ContainsRune(signs, r) })
	for i := range forms {
		forms[i] = strings.TrimSpace(forms[i])
	}
	if unescaped, err := strconv.Unquote(`"` + value + `"`); err == nil {
		forms = append(forms, unescaped)
	}
	if unescaped, err := url.PathUnescape(value); err == nil {
		forms = append(forms, unescaped)
	}
	if decoded, err := base64.StdEncoding.DecodeString(value); s.encoded && err == nil && utf8.Valid(decoded) {
		forms = append(forms, string(decoded))
	}
	return forms
}

var (
	secretKind = regexp.MustCompile(`kind"?: *["']?Secret\b`)
	// isSchema matches a CRD, whose keys name the fields of other objects and hold none of their values.
	isSchema = regexp.MustCompile(`(?m)^kind: CustomResourceDefinition\s*$`)
	// pair matches a key up to the start of its value, in YAML, JSON, an assignment or the query of an address.
	pair = regexp.MustCompile(`([\w.-]+)(?:"[ \t]*:[ \t]*|'?[ \t]*:(?:[ \t]+|$)|=)`)
	// iniSetting matches a key up to the start of its value, in a line of an INI or a TOML file.
	iniSetting = regexp.MustCompile(`^\s*([\w.-]+)[ \t]+=[ \t]+`)
	// userinfo matches what an address has before its host. Unlike credentials, it lets a password hold spaces.
	userinfo = regexp.MustCompile(`://(?:[^/:@\s\[]*:(\d*[^\d/\s].*|\d+)|([^/:@\s]{16,}))@`)
	// placeholder matches what a template or a substitution fills in.
	placeholder = regexp.MustCompile(`\{\{[-\s.$]|^\$\{\w+\}$|^\$\(\w+\)$`)
	// namesInFlow matches a list of names between brackets.
	namesInFlow = regexp.MustCompile(`^\[[a-z0-9, -]*\]$`)
	blockScalar = regexp.MustCompile(`^[|>][-+\d]*$`)
	nextSetting = regexp.MustCompile(`[,&][\w.\[\]-]+=`)
)

// scan finds the secrets of a text by their keys, in order. It goes by lines and indents, and so takes a text that is
// broken as well as one that is not.
func scan(text string) []span {
	var spans []span
	offset := 0
	for document := range strings.SplitAfterSeq(text, "\n---") {
		if strings.Contains(document, "CustomResourceDefinition") && isSchema.MatchString(document) {
			offset += len(document)
			continue
		}
		s := &scanner{isSecret: strings.Contains(document, "Secret") && secretKind.MatchString(document)}
		for line := range strings.Lines(document) {
			s.scanLine(strings.TrimRight(line, " \t\r\n"), offset)
			offset += len(line)
		}
		spans = append(spans, s.spans...)
	}
	slices.SortStableFunc(spans, func(a, b span) int { return a.from - b.from })
	return spans
}

// scanner goes over one document.
type scanner struct {
	isSecret bool // the document is a Secret, or holds one
	spans    []span

	// block is the key below which all is secret, or nil.
	block *block
	// afterSecretName says that the last name was that of a secret, as in a list of variables.
	afterSecretName bool
}

type block struct {
	indent int
	isText bool // its lines are one value, and not entries
	// listsNames says that a plain item below it is the name of a Secret or of a file, and no secret itself.
	listsNames bool
}

// holdsWhole reports whether all that a line has after its indent is a secret: a line of text, or an item with no key.
func (b *block) holdsWhole(line string, indent int) bool {
	isPlainItem := strings.Contains(line[:indent], "-") && !pair.MatchString(line)
	return b.isText || isPlainItem && !b.listsNames
}

func (s *scanner) scanLine(line string, offset int) {
	indent := len(line) - len(strings.TrimLeft(line, " \t-"))
	if indent == len(line) {
		return
	}
	if s.block != nil && indent <= s.block.indent {
		s.block = nil
	}
	if s.block == nil && !s.afterSecretName && !mayHoldSecret(line) {
		return
	}
	if s.block != nil && s.block.holdsWhole(line, indent) {
		from, to := indent, len(line)
		if !s.block.isText {
			from, to = valueAt(line, indent, indent)
		}
		s.add(line, offset, from, to)
	}
	if !strings.ContainsAny(line, ":=") {
		return // it has no key and no address
	}
	s.scanSetting(line, offset)
	s.scanAddresses(line, offset)
	s.scanPairs(line, offset, indent)
}

func (s *scanner) scanSetting(line string, offset int) {
	if !strings.Contains(line, "=") {
		return
	}
	if match := iniSetting.FindStringSubmatch(line); match != nil && namesSecret(match[1]) {
		from, to := valueAt(line, 0, len(match[0]))
		s.add(line, offset, from, to)
	}
}

func (s *scanner) scanAddresses(line string, offset int) {
	if !strings.Contains(line, "@") {
		return
	}
	for _, match := range userinfo.FindAllStringSubmatchIndex(line, -1) {
		from := max(match[2], match[4]) // the group that has not matched is at -1
		to := max(match[3], match[5])
		s.add(line, offset, from, to)
	}
}

func (s *scanner) scanPairs(line string, offset, indent int) {
	secretUpTo := 0 // the end of a secret mapping between braces
	for _, match := range pair.FindAllStringSubmatchIndex(line, -1) {
		if !isKey(line[:match[0]], line[match[0]:match[1]]) {
			continue
		}
		key := line[match[2]:match[3]]
		from, to := valueAt(line, match[0], match[1])
		value := line[from:to]
		isInside := s.block != nil || from < secretUpTo
		if key == "name" {
			s.afterSecretName = namesSecret(value)
		}
		if !s.isSecretKey(key, isInside) {
			continue
		}
		switch {
		case match[1] == len(line) || blockScalar.MatchString(value):
			listsNames := strings.Contains(normal(key), "secret")
			s.open(&block{indent: indent, isText: value != "", listsNames: listsNames})
		case key == "secrets" && namesInFlow.MatchString(value): // as in a list of several lines
		case line[match[1]] == '{' && pair.MatchString(value) && !placeholder.MatchString(value):
			secretUpTo = to
		default:
			s.add(line, offset, from, to)
		}
	}
}

// isKey tells a key from a word before a colon in a sentence. before is what its line has ahead of it.
func isKey(before, candidate string) bool {
	if strings.HasSuffix(candidate, "=") {
		return true
	}
	before = strings.TrimRight(before, " \t\"'")
	isFirst := strings.Trim(before, " \t-#") == ""
	inFlow := strings.Contains(before, "{") && strings.ContainsAny(before[len(before)-1:], "{,")
	return isFirst || inFlow || strings.HasSuffix(before, "/") // the last is the prefix of an annotation
}

func (s *scanner) isSecretKey(key string, isInside bool) bool {
	switch {
	case key == "value" && s.afterSecretName:
		s.afterSecretName = false
		return true
	case key == "data" && s.isSecret:
		return true
	case isInside && (s.isSecret || !namesReference(key)):
		return true
	}
	return namesSecret(key)
}

// open keeps to the outer block, where there is one, unless the inner one is text.
func (s *scanner) open(inner *block) {
	switch {
	case s.block == nil:
		s.block = inner
	case inner.isText:
		s.block.isText = true
	}
}

func (s *scanner) add(line string, offset, from, to int) {
	value := line[from:to]
	isEmpty := strings.Trim(value, "{}[]~ ") == ""
	if !isEmpty && !isLabel(value) && !placeholder.MatchString(value) {
		s.spans = append(s.spans, span{from: offset + from, to: offset + to, encoded: s.isSecret})
	}
}

// valueAt gives the span of the value of the key between two offsets, without its quotes.
func valueAt(line string, key, start int) (from, to int) {
	rest := line[start:]
	isAssignment := line[start-1] == '='
	inFlow := strings.Count(line[:key], "{") > strings.Count(line[:key], "}")
	switch {
	case strings.HasPrefix(rest, `"`) || strings.HasPrefix(rest, "'"):
		return start + 1, start + 1 + closingQuote(rest[1:], rest[0])
	case isAssignment:
		if next := nextSetting.FindStringIndex(rest); next != nil {
			return start, start + next[0]
		}
	case inFlow:
		return start, start + endInFlow(rest)
	}
	value, _, _ := strings.Cut(rest, " #")
	return start, start + len(strings.TrimRight(value, " \t"))
}

// closingQuote gives the offset of the quote that ends a value, or the end of a line that lacks one.
func closingQuote(text string, quote byte) int {
	for i := 0; i < len(text); i++ {
		isEscape := text[i] == '\\' && quote == '"'
		isDoubled := quote == '\'' && strings.HasPrefix(text[i:], "''")
		if isEscape || isDoubled {
			i++
		} else if text[i] == quote {
			return i
		}
	}
	return len(text)
}

// endInFlow gives the offset at which a value between braces ends.
func endInFlow(text string) int {
	depth := 0
	for i, c := range text {
		switch {
		case c == '{' || c == '[':
			depth++
		case depth > 0 && (c == '}' || c == ']'):
			depth--
		case depth == 0 && (c == ',' || c == '}'):
			return i
		}
	}
	return len(text)
}
