package report

import (
	"fmt"
	"maps"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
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

// Incomplete reports whether one version of Kubernetes lacks results that another has.
func Incomplete(run *results.Run) bool { return len(gaps(run)) > 0 }

// ExitCode is that of a command that reports on a saved run. changed says that a comparison is to fail it.
func ExitCode(run *results.Run, changed bool) int {
	switch code := run.ExitCode(); {
	case code == exit.Interrupted:
		return exit.Environment // this command was not interrupted, but the answer is unknown
	case code == exit.OK && changed:
		return exit.Regression
	default:
		return code
	}
}
