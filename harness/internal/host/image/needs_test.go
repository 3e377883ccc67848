package image

import (
	"bytes"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/sys/progress"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

func TestAColdBuildIsAnnouncedBeforeItBegins(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("PATH", t.TempDir()) // so that the build ends at once, for want of Go
	var said bytes.Buffer
	b := Builder{Table: Table{Source: FromSource}, Arch: "amd64", Cache: store.Cache(t.TempDir())}
	b.Log = progress.New(&said)

	g.Expect(b.Prefetch(t.Context(), Needs{})).To(Succeed())
	g.Expect(said.String()).To(BeEmpty())

	g.Expect(b.Prefetch(t.Context(), Needs{Images: []string{Busybox}, Node: true})).NotTo(Succeed())
	firstLine, _, _ := strings.Cut(said.String(), "\n")
	g.Expect(firstLine).To(And(
		ContainSubstring("building 2 images from source: the node"),
		ContainSubstring("35 to 40 minutes"),
	))
}
