package store

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	. "github.com/onsi/gomega"
)

func TestABuildThatIsCutShortLeavesNothingInTheCache(t *testing.T) {
	g, cache := NewWithT(t), t.TempDir()
	for _, cause := range []error{context.Canceled, syscall.ENOSPC} {
		path, err := Cache(cache).Produce(t.Context(), "built/image", func(out string) error {
			g.Expect(os.WriteFile(out, []byte("half"), 0o600)).To(Succeed())
			return cause
		})
		g.Expect(err).To(MatchError(cause))
		g.Expect(filepath.Glob(path + "*")).To(ConsistOf(path + ".lock"))
	}
}

func TestWhatAKilledBuildLeftIsClearedAndTheThingIsBuiltOnce(t *testing.T) {
	g, cache := NewWithT(t), t.TempDir()
	g.Expect(WriteBytes(filepath.Join(cache, "built/image.partial/123/image"), []byte("half"))).To(Succeed())
	var builds atomic.Int32
	var all sync.WaitGroup
	for range 4 {
		all.Go(func() {
			path, err := Cache(cache).Produce(t.Context(), "built/image", func(out string) error {
				builds.Add(1)
				return os.WriteFile(out, []byte("whole"), 0o600)
			})
			if data, _ := os.ReadFile(path); err != nil || string(data) != "whole" {
				t.Errorf("got %q, %v", data, err)
			}
		})
	}
	all.Wait()
	g.Expect(builds.Load()).To(BeEquivalentTo(1))
	g.Expect(filepath.Join(cache, "built/image.partial")).NotTo(BeAnExistingFile())
}

func TestAWriteThatFailsLeavesTheOldFile(t *testing.T) {
	g, path := NewWithT(t), filepath.Join(t.TempDir(), "results.json")
	g.Expect(WriteBytes(path, []byte("old"))).To(Succeed())
	g.Expect(Write(path, func(w io.Writer) error {
		_, _ = w.Write(make([]byte, 1<<16))
		return syscall.ENOSPC
	})).To(MatchError(syscall.ENOSPC))
	g.Expect(os.ReadFile(path)).To(BeEquivalentTo("old"))
	g.Expect(os.ReadDir(filepath.Dir(path))).To(HaveLen(1))
}
