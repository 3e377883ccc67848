// Command bench measures Shoal beside its baselines, in turns and in one run, and writes the medians and their ratios.
// It runs from the checkout's root, with shoal, helm, kubectl, kind, chainsaw and ct on the PATH. Its arguments are
// charts for `shoal check` in place of the built-in ones.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

var (
	rounds = flag.Int("rounds", 3, "measurements of each side")
	only   = flag.String("only", "", "the benchmarks to run, with commas between them (default all)")
	out    = flag.String("out", "results/bench.json", "where to write")
)

// work is a folder that goes when the run ends.
var work string

type benchmark struct {
	name    string
	measure func(context.Context) ([]comparison, error)
}

var benchmarks = []benchmark{
	{"cold-start", coldStart}, {"rerun", rerun}, {"check", checks}, {"check-growth", growth}, {"repair-growth", repairs},
	{"repository", repository}, {"suite", suite}, {"e2e", endToEnd}, {"e2e-all", wholeCatalogue},
	{"memory", memory}, {"explore", exploring}, {"test", lives},
}

func main() {
	flag.Parse()
	if err := run(); err != nil {
		log.Fatal(err)
	}
}

func run() (err error) {
	chosen, err := choose()
	if err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	work, err = os.MkdirTemp("", "shoal-bench-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	if err := isolate(); err != nil {
		return err
	}
	var comparisons []comparison
	for _, b := range chosen {
		measured, err := b.measure(ctx)
		if err != nil {
			return fmt.Errorf("%s: %w", b.name, err)
		}
		log.Printf("%+v", measured)
		comparisons = append(comparisons, measured...)
		if err := save(comparisons); err != nil {
			return err
		}
	}
	return nil
}

// save is called after each benchmark, so that a failure loses none that is done.
func save(comparisons []comparison) error {
	return store.Write(*out, func(w io.Writer) error {
		return plain.WriteJSON(w, struct {
			FormatVersion int          `json:"formatVersion"`
			Host          string       `json:"host"`
			Rounds        int          `json:"rounds"`
			Comparisons   []comparison `json:"comparisons"`
		}{1, fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU()), *rounds, comparisons})
	})
}

func choose() (chosen []benchmark, err error) {
	if *rounds < 1 {
		return nil, errors.New("-rounds takes a positive number")
	} else if *only == "" {
		return benchmarks, nil
	}
	for name := range strings.SplitSeq(*only, ",") {
		i := slices.IndexFunc(benchmarks, func(b benchmark) bool { return b.name == name })
		if i < 0 {
			return nil, fmt.Errorf("-only: there is no benchmark %q", name)
		}
		chosen = append(chosen, benchmarks[i])
	}
	return chosen, nil
}

// isolate shares the built images with the user, but neither kept clusters, nor a kubeconfig, nor Helm's settings.
func isolate() error {
	cache, err := store.UserCache()
	if err != nil {
		return err
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "HELM_") || name == "NAMESPACE" {
			err = errors.Join(err, os.Unsetenv(name))
		}
	}
	return errors.Join(err, cache.Share(work, "built", "pulled"), os.Setenv("SHOAL_CACHE", work),
		os.Setenv("KUBECONFIG", filepath.Join(work, "kubeconfig")), os.Setenv("KUBECACHEDIR", filepath.Join(work, "kube")))
}
