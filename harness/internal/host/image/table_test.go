package image

import (
	goversion "go/version"
	"os"
	"regexp"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
)

func TestEveryProgramIsPinned(t *testing.T) {
	g := NewWithT(t)
	for name, p := range programs {
		g.Expect(string(p.sources()["go.mod"])).To(ContainSubstring(p.module+" v"), name)
		g.Expect(string(p.sources()["go.sum"])).To(ContainSubstring(p.module+" v"), name)
	}
	g.Expect(programs["helper"].sources()).To(And(HaveKey("helper/main.go"), Not(HaveKey("helper/azure_test.go"))))
	// A published image and its stand-in must be the same release.
	for _, s := range specs {
		if s.program != nil && s.program.module != "" {
			tag := s.published[strings.LastIndex(s.published, ":")+1:]
			g.Expect(string(s.program.sources()["go.mod"])).To(ContainSubstring(s.program.module+" "+tag+"\n"), s.name)
		}
	}
}

func TestTheSourcesDifferOnlyInReferences(t *testing.T) {
	g := NewWithT(t)
	manifest := []byte("a: " + Busybox + "\nb: " + Helper + "\nc: example.com/own:1\n")
	for table, want := range map[Table]string{
		{Source: Published}:                        `^a: docker.io/library/busybox:1.37.0\nb: shoal.local/helper:\w{12}\nc: example.com/own:1\n$`,
		{Source: FromSource}:                       `^a: shoal.local/busybox:\w{12}\nb: shoal.local/helper:\w{12}\nc: example.com/own:1\n$`,
		{Source: Published, Registry: "r:5000/x/"}: `^a: r:5000/x/busybox:1.37.0\nb: r:5000/x/helper:\w{12}\nc: example.com/own:1\n$`,
	} {
		g.Expect(string(table.Rewrite(manifest))).To(MatchRegexp(want))
	}
}

// A pin that needs a newer Go would fail to build where Go may not fetch toolchains.
func TestNoPinNeedsANewerGoThanShoalDoes(t *testing.T) {
	g := NewWithT(t)
	goOf := func(mod []byte) string {
		return "go" + string(regexp.MustCompile(`(?m)^go (.*)$`).FindSubmatch(mod)[1])
	}
	own, err := os.ReadFile("../../../../go.mod")
	g.Expect(err).NotTo(HaveOccurred())
	for name, p := range programs {
		g.Expect(goversion.Compare(goOf(p.sources()["go.mod"]), goOf(own))).To(BeNumerically("<=", 0), name)
	}
}
