package trace

import (
	"strings"
	"testing"
	"text/template"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/syntax"
)

func execute(text string) (string, error) {
	var out strings.Builder
	parsed, err := template.New("").Parse(text)
	if err == nil {
		err = parsed.Execute(&out, map[string]string{"a": "b"})
	}
	return out.String(), err
}

// FuzzMark holds marks to their promise: taken out again, they leave just what the template prints.
func FuzzMark(f *testing.F) {
	for _, seed := range []string{
		"a: {{ .a }}\nb:\n  {{- if .a }}\n  c: d: e\r\n  {{- else -}} f:\n{{ end }}",
		`{{ define "x" -}}` + "\nk: v{{ end }}url: http://h:1\n{{ template \"x\" }}{{/* a: b */}}",
		"{{ broken: yes",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "range") || strings.Contains(text, "\t") {
			t.Skip("it may never end, or may look like a mark")
		}
		plain, err := execute(text)
		marked := new(Map).mark(syntax.Parse("f", text))
		if err != nil {
			return // only the marking itself must not panic
		}
		g := NewWithT(t)
		printed, err := execute(marked)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(markInText.ReplaceAllString(printed, ":")).To(Equal(plain))
	})
}

func TestAMarkSpellsItsLine(t *testing.T) {
	const text = `a: b
{{ if false }}
c: d
{{ end }}
e:
  {{- print "\n  f: g" }}`
	g := NewWithT(t)
	m := &Map{}
	printed, err := execute(m.mark(syntax.Parse("f", text)))
	g.Expect(err).NotTo(HaveOccurred())
	d := &Document{Map: m, root: parseYAML(printed), printed: strings.Split(printed, "\n")}
	g.Expect(scalarAt(d.root, kube.Path{"a"})).To(Equal("b"))
	for path, line := range map[string]int{"a": 1, "e": 5, "e.f": 0} {
		key, exists := d.Key(kube.ParsePath(path))
		g.Expect(exists).To(BeTrue())
		g.Expect(key.Line).To(Equal(line), path)
	}
}

func TestValuesAreFoundInDeclarations(t *testing.T) {
	const text = `kind: HelmRelease
spec:
  values:
    job: {ttl: 0}
---
kind: Application
spec:
  source:
    helm:
      values: |
        other: 1
        job:
          ttl: 0
`
	tests := []struct {
		name        string
		declaration int
		ttlInForce  float64
		want        int
	}{
		{name: "in a mapping", declaration: 1, ttlInForce: 0, want: 4},
		{name: "in a block of text", declaration: 6, ttlInForce: 0, want: 13},
		{name: "something else has the last word", declaration: 1, ttlInForce: 5, want: 0},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			file := ReadValues(text)
			file.Declaration = test.declaration
			inForce := map[string]any{"job": map[string]any{"ttl": test.ttlInForce}}
			line, _ := file.Line(kube.ParsePath("job.ttl"), inForce)
			NewWithT(t).Expect(line).To(Equal(test.want))
		})
	}
}
