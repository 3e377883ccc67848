package repair

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestFindValue(t *testing.T) {
	for _, c := range []struct {
		line   string
		inFlow bool
		want   string // "" if the line is not to be touched
	}{
		{"  key: a, b # c\r\n", false, "a, b"},
		{`- "key": "a # b" # c`, false, `"a # b"`},
		{`key: {{ printf "%s # }" .a }}-x`, false, `{{ printf "%s # }" .a }}-x`},
		{"m: {a: b, key: {c: [d, e]}, f: g}", true, "{c: [d, e]}"},
		{"m: {key: {{ .a }}}", true, "{{ .a }}"},
		{"monkey: a", false, ""},
		{"m: [{key: a}, {key: b}]", true, ""},
		{`key: "a`, false, ""},
		{"key: {{ include", false, ""},
	} {
		at, found := findValue(c.line, "key", c.inFlow)
		if g := NewWithT(t); g.Expect(found).To(Equal(c.want != ""), c.line) && found {
			g.Expect(at.value()).To(Equal(c.want))
		}
	}
}

func FuzzFindValue(f *testing.F) {
	f.Add(`a: {key: "b\"", c: {{ .d }}} # e`, true)
	f.Fuzz(func(t *testing.T, line string, inFlow bool) {
		if at, found := findValue(line, "key", inFlow); found {
			g := NewWithT(t)
			g.Expect(at.with(at.value())).To(Equal(line))
			g.Expect(strings.Contains(line[:at.from], "key")).To(BeTrue())
		}
	})
}

func TestArgument(t *testing.T) {
	for value, want := range map[string]string{
		"db":                             `"db"`,
		`{{ template "name" . }}`:        `(include "name" .)`,
		`"{{ .Release.Name }}-db"`:       `(print (.Release.Name) "-db")`,
		`{{ include "name" . | quote }}`: `(include "name" .)`,
	} {
		NewWithT(t).Expect(argument(value)).To(Equal(want))
	}
}
