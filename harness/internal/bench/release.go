package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
)

// firstRelease is the commit whose `make e2e` is the baseline. A shallow clone does not have it.
const firstRelease = "0e7a293"

// endToEnd compares `make e2e` with that of the first release. Both are compiled beforehand, and have their images.
func endToEnd(ctx context.Context) ([]comparison, error) {
	old := filepath.Join(work, "first-release")
	for _, command := range [][]string{
		{"git", "clone", "--quiet", "--no-checkout", ".", old},
		{"git", "-C", old, "checkout", "--quiet", firstRelease},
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
		err = sameCases(ours, theirs)
	}
	return inSeconds("e2e", a, b, err)
}

// sameCases fails unless the runs saved in the two folders have the same stages of the same cases.
func sameCases(one, other string) error {
	a, errA := casesIn(one)
	b, errB := casesIn(other)
	if err := errors.Join(errA, errB); err != nil || a.Equal(b) {
		return err
	}
	return fmt.Errorf("only one side ran %v", a.SymmetricDifference(b).UnsortedList())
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
