package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
)

// earlierRelease is the commit whose `make e2e` is the baseline. A shallow clone does not have it.
const earlierRelease = "c6b82be"

// endToEnd compares `make e2e` with that of an earlier release. Both are compiled beforehand, and have their images.
func endToEnd(ctx context.Context) ([]comparison, error) {
	old := filepath.Join(work, "earlier-release")
	for _, command := range [][]string{
		{"git", "clone", "--quiet", "--no-checkout", ".", old},
		{"git", "-C", old, "checkout", "--quiet", earlierRelease},
		{"make", "-C", old, "e2e", "ARGS=--prepare"},
		{"make", "e2e", "ARGS=--prepare"},
	} {
		if err := untimed(command...)(ctx); err != nil {
			return nil, err
		}
	}
	ours, theirs := filepath.Join(work, "ours"), filepath.Join(work, "theirs")
	a, b, err := alternate(ctx, *rounds,
		side{command: []string{"make", "e2e", "ARGS=--out " + ours}},
		side{command: []string{"make", "-C", old, "e2e", "ARGS=--out " + theirs}})
	if err == nil {
		err = coversCases(ours, theirs)
	}
	return inSeconds("e2e", a, b, err)
}

// coversCases fails unless the run saved in the first folder has every stage that the second has. It may have more.
func coversCases(ours, theirs string) error {
	a, errA := casesIn(ours)
	b, errB := casesIn(theirs)
	if err := errors.Join(errA, errB); err != nil || a.IsSuperset(b) {
		return err
	}
	return fmt.Errorf("only the baseline ran %v", b.Difference(a).UnsortedList())
}

func casesIn(folder string) (sets.Set[results.Key], error) {
	saved, err := results.Load(folder)
	if err != nil {
		return nil, err
	}
	keys := sets.New[results.Key]()
	for _, result := range saved.Cases {
		keys.Insert(result.Key())
	}
	return keys, nil
}
