package kube

import (
	"encoding/json"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

const (
	first  = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "a"}}`
	second = `{"apiVersion": "v1", "kind": "Secret", "metadata": {"name": "b"}}`
	asYAML = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\n"
)

var streams = map[string]string{
	"JSON Lines":          first + "\n" + second + "\n",
	"JSON on one line":    first + second,
	"document marks":      "---\n" + asYAML + "--- # next\n" + second + "\n---\n",
	"end marks":           asYAML + "...\n" + second + "\n...\n",
	"CRLF":                strings.ReplaceAll(asYAML+"---\n"+second, "\n", "\r\n"),
	"a list":              `{"kind": "List", "items": [` + first + "," + second + "]}",
	"a list of one kind":  `{"kind": "SecretList", "items": [{"metadata": {"name": "a"}}, {"metadata": {"name": "b"}}]}`,
	"comments and blanks": "# one\n\n" + asYAML + "---\n# nothing\n---\n\n" + second,
}

func TestEveryWayOfWritingAStreamGivesAllItsObjects(t *testing.T) {
	for name, stream := range streams {
		NewWithT(t).Expect(DecodeStream([]byte(stream))).
			To(HaveExactElements(WithTransform(Name, Equal("Secret/a")), WithTransform(Name, Equal("Secret/b"))), name)
	}
}

func TestAStreamThatWouldLoseAnObjectIsRefusedWithItsLine(t *testing.T) {
	for stream, want := range map[string]string{
		first + "\n---\n" + asYAML + asYAML:  "line 3: it holds more than one object",
		first + "\n" + asYAML:                "line 1: ",
		first + "\n---\n- a\n":               "line 3: a document is not a mapping",
		first + "\n{}":                       "line 2: a document has no kind",
		strings.Repeat("{}\n", MaxObjects+1): "the limit of 50000 objects",
	} {
		NewWithT(t).Expect(DecodeStream([]byte(stream))).Error().To(MatchError(ContainSubstring(want)))
	}
}

func FuzzDocuments(f *testing.F) {
	for _, stream := range streams {
		f.Add(stream)
	}
	f.Fuzz(func(t *testing.T, stream string) {
		documents, _ := Documents([]byte(stream))
		line := 1
		for _, d := range documents {
			if !json.Valid(d.JSON) || d.Line < line || d.Line > 1+len(stream) {
				t.Fatalf("%s at line %d", d.JSON, d.Line)
			}
			line = d.Line
		}
	})
}

func TestAJobIsReadyOnlyWhenItIsComplete(t *testing.T) {
	g := NewWithT(t)
	jobs, err := Decode([]byte(`
{apiVersion: batch/v1, kind: Job, metadata: {name: runs}, status: {startTime: "2026-01-01T00:00:00Z", active: 1}}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: done}, status: {conditions: [{type: Complete, status: "True"}]}}`))
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(Ready(jobs[0])).To(MatchError("Job/runs is not complete"))
	g.Expect(Ready(jobs[1])).To(Succeed())
}
