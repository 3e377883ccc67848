package doctor

import (
	"flag"
	"fmt"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/helm-shoal/shoal/harness/internal/host/engine"
	"github.com/helm-shoal/shoal/harness/internal/host/image"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func TestWhatAnEngineLacksIsNamed(t *testing.T) {
	wanted := Size{AddonContainers: 16, Workers: 3, Cases: 6}
	for name, c := range map[string]struct {
		change  func(*engine.Engine, *Inotify)
		problem string
	}{
		"nothing":       {func(*engine.Engine, *Inotify) {}, "^$"},
		"a core":        {func(e *engine.Engine, _ *Inotify) { e.CPUs = 1 }, "^failed cpu: 1 core"},
		"memory":        {func(e *engine.Engine, _ *Inotify) { e.Memory = gibibyte }, "^warning memory: 1.0 GiB"},
		"cgroup v2":     {func(e *engine.Engine, _ *Inotify) { e.Rootless, e.CgroupV2 = true, false }, "^failed engine: .*needs cgroup v2"},
		"a controller":  {func(e *engine.Engine, _ *Inotify) { e.Rootless, e.Undelegated = true, []string{"cpu"} }, "does not delegate cpu"},
		"some watches":  {func(_ *engine.Engine, i *Inotify) { i.Limit = 128 }, "^warning inotify: .*sudo sysctl fs.inotify.max_user_instances=512$"},
		"most watches":  {func(_ *engine.Engine, i *Inotify) { i.Limit = 32 }, "^failed inotify: .*sudo sysctl"},
		"a known limit": {func(_ *engine.Engine, i *Inotify) { i.Limit = 0 }, "^$"},
	} {
		e, inotify := engine.Engine{CPUs: 2, Memory: 8 * gibibyte, CgroupV2: true}, Inotify{Limit: 1280, CgroupV2: true}
		c.change(&e, &inotify)
		said := ""
		for _, check := range Engine(e, inotify, wanted) {
			if check.Status != OK {
				said += fmt.Sprintf("%s %s: %s", check.Status, check.Name, check.Detail)
			}
		}
		NewWithT(t).Expect(said).To(MatchRegexp(c.problem), "it lacks %s", name)
	}
}

func TestARunIsFittedToTheLimitOrToItsLeast(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g := NewWithT(t)
		i := Inotify{Limit: rapid.IntRange(1, 600).Draw(t, "limit"), CgroupV2: rapid.Bool().Draw(t, "v2")}
		wanted := Size{Workers: rapid.IntRange(0, 3).Draw(t, "workers"), Cases: rapid.IntRange(1, 12).Draw(t, "cases")}
		fitted := i.Fit(wanted)
		switch {
		case i.Needs(wanted) <= i.Limit:
			g.Expect(fitted).To(Equal(wanted))
		case i.Needs(Size{Cases: 1}) <= i.Limit:
			g.Expect(i.Needs(fitted)).To(BeNumerically("<=", i.Limit))
			g.Expect(i.FitCases(fitted)).To(Equal(fitted))
		default:
			g.Expect(fitted).To(Equal(Size{Cases: 1}))
		}
	})
}

func TestGoIsDemandedOnlyForWhatItWouldBuild(t *testing.T) {
	g := NewWithT(t)
	t.Setenv("PATH", t.TempDir())
	images := image.Builder{Table: image.Table{Source: image.Published}, Cache: store.Cache(t.TempDir())}
	busybox, helper := image.Needs{Images: []string{image.Busybox}}, image.Needs{Images: []string{image.Helper}}
	g.Expect(Host(t.Context(), images, busybox).Err()).To(Succeed())
	g.Expect(Host(t.Context(), images, helper).Err()).To(MatchError(HavePrefix("go: not found")))

	images.Source, images.Cache = image.FromSource, store.Cache(os.DevNull)
	g.Expect(Host(t.Context(), images, busybox).Err()).To(MatchError(MatchRegexp("^images: .*mmdebstrap.*\ncache: cannot write")))
}
