package image

import (
	"context"
	"debug/buildinfo"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/sys/progress"
)

// The real compiler builds a program of Go's own, which needs no download.
func TestAnInterruptedCompilationLeavesNothingAndIsDoneAgain(t *testing.T) {
	g, cache, log := NewWithT(t), t.TempDir(), progress.New(io.Discard)
	t.Setenv("SHOAL_CACHE", cache)
	gofmt := &program{name: "helper", module: "cmd", packages: []string{"cmd/gofmt"}}

	t.Run("interrupted", func(t *testing.T) {
		g, compiled := NewWithT(t), filepath.Join(cache, "go")
		t.Setenv("GOCACHE", compiled) // empty, so that there is much to do
		t.Setenv("GOTMPDIR", cache)
		ctx, interrupt := context.WithCancel(t.Context())
		defer interrupt()
		result := make(chan error, 1)
		go func() {
			_, err := gofmt.compile(ctx, log, runtime.GOARCH)
			result <- err
		}()
		g.Eventually(func() ([]string, error) { return filepath.Glob(cache + "/go-build*/*/_pkg_.a") }, "5m").ShouldNot(BeEmpty())
		interrupt()
		g.Expect(<-result).To(HaveOccurred())
		g.Expect(os.ReadDir(filepath.Join(cache, "built"))).To(ConsistOf(HaveField("Name()", HaveSuffix(".lock"))))
	})

	dir, err := gofmt.compile(t.Context(), log, runtime.GOARCH)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(buildinfo.ReadFile(filepath.Join(dir, "gofmt"))).To(HaveField("Path", "cmd/gofmt"))
}
