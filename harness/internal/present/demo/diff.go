package demo

import (
	"maps"
	"slices"
	"strings"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
)

// diff is `diff -ru` of two charts, without their Chart.yaml.
func diff(before, after chartfile.Chart) string {
	sides := map[string]*[2][]string{}
	for i, chart := range []chartfile.Chart{before, after} {
		for _, f := range chart {
			if sides[f.Name] == nil {
				sides[f.Name] = new([2][]string)
			}
			sides[f.Name][i] = slices.Collect(strings.Lines(string(f.Data)))
		}
	}
	delete(sides, "Chart.yaml")
	var b strings.Builder
	for _, name := range slices.Sorted(maps.Keys(sides)) {
		// A Builder takes everything.
		_ = difflib.WriteUnifiedDiff(&b, difflib.UnifiedDiff{A: sides[name][0], B: sides[name][1], FromFile: name, ToFile: name, Context: 2})
	}
	return b.String()
}
