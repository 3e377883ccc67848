package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
)

const interrupted = "the run was interrupted, so some cases have no result"

// gaps names each version of Kubernetes that lacks results which another has, as it does when a shard was lost.
// Shards deal out attempts, so such a version may still have every case.
func gaps(run *results.Run) []string {
	type attempt struct {
		results.Key
		number int
	}
	all, byVersion := map[attempt]bool{}, map[string]map[attempt]bool{}
	for _, r := range run.Cases {
		if byVersion[r.Kubernetes] == nil {
			byVersion[r.Kubernetes] = map[attempt]bool{}
		}
		a := attempt{r.Key(), r.Attempt}
		all[a], byVersion[r.Kubernetes][a] = true, true
	}
	var notes []string
	for _, version := range slices.Sorted(maps.Keys(byVersion)) {
		if lacking := len(all) - len(byVersion[version]); lacking > 0 {
			notes = append(notes, fmt.Sprintf("Kubernetes %s lacks %d of %d results", version, lacking, len(all)))
		}
	}
	return notes
}
