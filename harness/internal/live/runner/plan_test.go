package runner

import (
	"flag"
	"slices"
	"testing"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/helm-shoal/shoal/harness/internal/live/lab"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
)

func init() { _ = flag.Set("rapid.seed", "1") }

func TestShardsTogetherAreTheWholeRun(t *testing.T) {
	selected, err := scenario.Select(nil, []string{"incident"})
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	matrix := scenario.Matrix{Majors: []int{3, 4}}
	rapid.Check(t, func(t *rapid.T) {
		count, repeat := rapid.IntRange(1, 5).Draw(t, "count"), rapid.IntRange(1, 3).Draw(t, "repeat")
		var joined []Job
		for index := 1; index <= count; index++ {
			joined = append(joined, Plan(selected[:4], matrix, repeat, Shard{index, count})...)
		}
		slices.SortFunc(joined, func(a, b Job) int { return a.Position - b.Position })
		if !slices.EqualFunc(joined, Plan(selected[:4], matrix, repeat, Shard{}), func(a, b Job) bool {
			return a.String() == b.String() && a.Attempt == b.Attempt && a.Position == b.Position
		}) {
			t.Fatal("the shards differ from the whole")
		}
	})
}

func TestCasesThatWouldDisturbEachOtherDoNotStartTogether(t *testing.T) {
	g := NewWithT(t)
	selected, err := scenario.Select([]string{"cpu-deadlock/naive", "mount-race/naive", "crd-with-resource/naive"}, nil)
	g.Expect(err).NotTo(HaveOccurred())
	jobs := Plan(selected, scenario.Matrix{Majors: []int{3}}, 1, Shard{})
	cpu, light, clusterWide := jobs[0], jobs[1], jobs[2]
	hungry := light
	hungry.requestsCPU = true

	r := &Runner{Lab: &lab.Lab{Main: "main", Workers: []string{"worker"}}}
	start := func(job Job) string {
		s := r.place(job)
		if s == nil {
			return "waits"
		}
		r.running = append(r.running, s)
		return s.node
	}
	g.Expect([]string{start(cpu), start(cpu), start(cpu), start(hungry), start(light), start(clusterWide), start(clusterWide)}).
		To(Equal([]string{"worker", "main", "waits", "waits", "main", "main", "waits"}))
}
