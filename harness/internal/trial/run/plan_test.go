package run

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/sys/progress"
)

var bothMajors = scenario.Matrix{Majors: []int{3, 4}}

func TestShardsTakeEveryCaseOnceAndAsLongAsEachOther(t *testing.T) {
	g := NewWithT(t)
	selected, err := scenario.Select(nil, nil)
	g.Expect(err).NotTo(HaveOccurred())
	var positions []int
	loads := make([]time.Duration, 3)
	for i := range loads {
		cases, err := Plan(selected, bothMajors, 2, len(loads))
		g.Expect(err).NotTo(HaveOccurred())
		shard := Run{Shard: scenario.Shard{Index: i + 1, Count: len(loads)}}
		for _, c := range shard.Own(cases) {
			positions = append(positions, c.Position)
			loads[i] += c.Expected
		}
	}
	slices.Sort(positions)
	whole := len(scenario.Plan(selected, bothMajors, 2))
	g.Expect(positions).To(HaveLen(whole))
	g.Expect(slices.Compact(positions)).To(HaveLen(whole))
	g.Expect(slices.Max(loads).Seconds() / slices.Min(loads).Seconds()).To(BeNumerically("<", 1.01))
}

func TestOnlyTheCasesOfAChangedChartRunAgain(t *testing.T) {
	g, root := NewWithT(t), t.TempDir()
	folder, err := scenario.Export("stale-config", root)
	g.Expect(err).NotTo(HaveOccurred())
	load := func() ([]scenario.Case, error) {
		selected, err := scenario.Select([]string{folder}, nil)
		return scenario.Plan(selected, scenario.Matrix{Majors: []int{3}}, 1), err
	}
	cases, err := load()
	g.Expect(err).NotTo(HaveOccurred())
	w := &watcher{load: load, log: progress.New(io.Discard), known: fingerprints(cases)}

	newTemplate := filepath.Join(root, "charts/stale-config/checksum/templates/more.yaml")
	g.Expect(os.WriteFile(newTemplate, nil, 0o644)).To(Succeed())
	fix, rescuedByIt := HaveField("Variant.Name", "checksum"), HaveField("Variant.Name", "naive")
	g.Expect(w.next(t.Context())).To(ConsistOf(fix, fix, rescuedByIt))
}
