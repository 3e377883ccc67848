package timeline

import (
	"bytes"
	"encoding/base64"
	"flag"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
)

func init() { _ = flag.Set("rapid.seed", "1") }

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
		first, err := Encode(entries)
		g.Expect(err).NotTo(HaveOccurred())
		again, err := Decode(bytes.NewReader(first))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(Encode(again)).To(BeEquivalentTo(string(first)))
	})
}
