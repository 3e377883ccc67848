package timeline

import (
	"bytes"
	"encoding/base64"
	"flag"
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func FuzzGlob(f *testing.F) {
	for _, seed := range [][2]string{{"a*b", "ab"}, {"a*a", "a"}, {"*", ""}, {"Job/m*-*", "Job/migrate-1"}, {"a.c", "abc"}, {"**a*", "bab"}} {
		f.Add(seed[0], seed[1])
	}
	f.Fuzz(func(t *testing.T, pattern, s string) {
		expression, err := regexp.Compile("(?s)^" + strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*") + "$")
		if err == nil && utf8.ValidString(s) && expression.MatchString(s) != Glob(pattern, s) {
			t.Fatalf("Glob(%q, %q) = %t", pattern, s, Glob(pattern, s))
		}
	})
}

func TestPatternMatching(t *testing.T) {
	mount := Entry{Type: Event, Status: "FailedMount", Object: "Pod/app-1-x", Owner: "Deployment/app", Pod: 1, Text: `class "c" not found`}
	for pattern, want := range map[Pattern]bool{
		{Event: "FailedMount"}:                               true,
		{Event: "Failed"}:                                    false,
		{Event: "Failed*", Of: "Deployment/app", Pod: 1}:     true,
		{Event: "FailedMount", Of: "Deployment/app", Pod: 2}: false,
		{Event: "FailedMount", Of: "Pod/app-*"}:              true,
		{Event: "FailedMount", Text: "class*found"}:          true,
		{Event: "FailedMount", Equals: "not found"}:          false,
		{State: "FailedMount"}:                               false,
		{}:                                                   false,
	} {
		NewWithT(t).Expect(pattern.Matches(mount)).To(Equal(want), "%s", pattern)
	}
}

func TestASecretIsHiddenInsideAnyBase64(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`[ -~]{0,8}[!-~]{10}`).Draw(t, "secret")
		around := rapid.StringMatching(`[a-z:]{0,7}`)
		blob := base64.StdEncoding.EncodeToString([]byte(around.Draw(t, "before") + secret + around.Draw(t, "after")))
		var r Redactor
		r.Learn(secret)
		hidden := r.Text("plain " + secret + " encoded " + blob)
		if strings.Contains(hidden, secret) || strings.Count(hidden, "[redacted]") < 2 {
			t.Fatalf("%q", hidden)
		}
	})
}

func TestEachLineOfASecretIsHiddenAndAShortValueIsNot(t *testing.T) {
	var r Redactor
	r.Learn("first line\nsecond line\n")
	r.Learn("app")
	NewWithT(t).Expect(r.Text("app logged second line")).To(Equal("app logged [redacted]"))
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(`{"at":1.5,"type":"cpu","milliCPU":{"a":1}}` + "\r\n\n" + `{"at":2,"type":"log","text":"\u001b<"}`))
	f.Add([]byte(`{"at":`))
	f.Fuzz(func(t *testing.T, data []byte) {
		entries, err := Decode(bytes.NewReader(data))
		if err != nil {
			return
		}
		g := NewWithT(t)
		var first, second bytes.Buffer
		g.Expect(Encode(&first, entries)).To(Succeed())
		again, err := Decode(bytes.NewReader(first.Bytes()))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(Encode(&second, again)).To(Succeed())
		g.Expect(second.String()).To(Equal(first.String()))
	})
}
