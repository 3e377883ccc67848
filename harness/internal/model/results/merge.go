package results

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

// Merge joins shards, or runs on several versions of Kubernetes. A case that is there twice is refused.
func Merge(runs ...*Run) (*Run, error) {
	merged := &Run{FormatVersion: FormatVersion, Environment: runs[0].Environment, Cases: []Result{}}
	seen := map[string]bool{}
	for _, run := range runs {
		merged.Interrupted = merged.Interrupted || run.Interrupted
		merged.Environment.join(run.Environment)
		for _, l := range run.Lessons {
			if merged.Lesson(l.Name).Variants == nil {
				merged.Lessons = append(merged.Lessons, l)
			}
		}
		own := map[string]bool{}
		for _, c := range run.Cases {
			key := fmt.Sprint(c.Key(), c.Kubernetes, c.Attempt)
			own[key] = true
			if seen[key] {
				return nil, exit.Inputf("%s (%s, %s) is in two of the runs; to compare runs, use --against", c.Name(),
					c.Stage, c.Actor())
			}
			c.files = run.files
			merged.Cases = append(merged.Cases, c)
		}
		maps.Copy(seen, own)
	}
	merged.sort()
	return merged, nil
}

// join keeps the environment true of both runs. Each result says its own version of Kubernetes.
func (e *Environment) join(other Environment) {
	if e.Kubernetes != other.Kubernetes {
		e.Kubernetes = ""
	}
	if e.Shard != other.Shard {
		e.Shard = ""
	}
	if e.Nodes != other.Nodes {
		e.Nodes = 0
	}
	if e.CPUs != other.CPUs {
		e.CPUs = 0
	}
	if other.Started.Before(e.Started) {
		e.Started = other.Started
	}
	e.Shoal, e.Helm3, e.Helm4 = both(e.Shoal, other.Shoal), both(e.Helm3, other.Helm3), both(e.Helm4, other.Helm4)
	e.Images, e.Cluster, e.Platform = both(e.Images, other.Images), both(e.Cluster, other.Cluster),
		both(e.Platform, other.Platform)
}

// both lists each value once. Either argument may be such a list already.
func both(a, b string) string {
	const separator = " / "
	values := strings.Split(a+separator+b, separator)
	slices.Sort(values)
	return strings.Join(slices.Compact(values), separator)
}
