package main

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
)

// earlierRelease is the commit whose runs are the baseline. A shallow clone does not have it.
const earlierRelease = "c6b82be"

// prepareBoth checks the earlier release out, and returns its folder. Both it and today's code are then compiled, and
// have the images of a target of make, with the node's finished in the engine.
func prepareBoth(ctx context.Context, target string) (string, error) {
	old := filepath.Join(work, "earlier-release-"+target)
	for _, command := range [][]string{
		{"git", "clone", "--quiet", "--no-checkout", ".", old},
		{"git", "-C", old, "checkout", "--quiet", earlierRelease},
		{"make", "-C", old, target, "ARGS=--prepare"},
		{"make", target, "ARGS=--prepare"},
		{"make", "-C", old, "e2e", "ARGS=" + oneCase},
		{"make", "e2e", "ARGS=" + oneCase + " --out " + filepath.Join(work, "results")},
	} {
		if err := untimed(command...)(ctx); err != nil {
			return "", err
		}
	}
	return old, nil
}

// endToEnd compares `make e2e` with that of the earlier release.
func endToEnd(ctx context.Context) ([]comparison, error) {
	old, err := prepareBoth(ctx, "e2e")
	if err != nil {
		return nil, err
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

// wholeCatalogue compares `make e2e-all` of the earlier release with today's run of the same variants and stages, once.
func wholeCatalogue(ctx context.Context) ([]comparison, error) {
	old, err := prepareBoth(ctx, "e2e-all")
	if err != nil {
		return nil, err
	}
	var a, b samples
	ours, theirs := filepath.Join(work, "all-ours"), filepath.Join(work, "all-theirs")
	if err := b.take(ctx, side{command: []string{"make", "-C", old, "e2e-all", "ARGS=--out " + theirs}}); err != nil {
		return nil, err
	}
	cases, err := casesIn(theirs)
	if err != nil {
		return nil, err
	}
	err = a.take(ctx, side{command: []string{"make", "e2e-all", "ARGS=" + selecting(cases) + " --out " + ours}})
	if err == nil {
		err = coversCases(ours, theirs)
	}
	return inSeconds("e2e-all", a, b, err)
}

// selecting gives the arguments of `shoal run` for the variants and the stages of these cases.
func selecting(cases sets.Set[results.Key]) string {
	variants, stages := sets.New[string](), sets.New[string]()
	for key := range cases {
		variants.Insert(key.Scenario + "/" + key.Variant)
		stages.Insert(string(key.Stage))
	}
	return strings.Join(sets.List(variants), " ") + " --stage " + strings.Join(sets.List(stages), ",")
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
