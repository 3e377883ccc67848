package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
)

// maxDepth ends a chain of file:// dependencies that leads back to its start.
const maxDepth = 10

// Complete does for a chart in a folder what `helm dependency build` would, without writing to it. The source lacks
// what could not be had, and the result says why.
func (f *Fetcher) Complete(ctx context.Context, source *render.Source) []error {
	return f.complete(ctx, source, maxDepth)
}

func (f *Fetcher) complete(ctx context.Context, source *render.Source, depth int) (problems []error) {
	for _, wanted := range missing(source.Path) {
		dependency, err := &render.Source{}, error(nil)
		switch folder, isLocal := strings.CutPrefix(wanted.Repository, "file://"); {
		case wanted.Repository == "":
			err = errors.New("it is not in the folder charts, and names no repository")
		case !isLocal:
			remote := graph.Chart{Repository: wanted.Repository, Name: wanted.Name, Version: wanted.Version}
			dependency.Path, err = f.Chart(ctx, remote)
		case depth == 0:
			err = errors.New("it depends on itself")
		default:
			if dependency.Path = folder; !filepath.IsAbs(folder) {
				dependency.Path = filepath.Join(source.Path, folder)
			}
			if chartfile.Metadata(dependency.Path).Name == "" {
				err = fmt.Errorf("there is no chart in %s", folder)
			}
			problems = append(problems, f.complete(ctx, dependency, depth-1)...)
			source.Lacks = append(source.Lacks, dependency.Lacks...)
		}
		if err != nil {
			source.Lacks = append(source.Lacks, wanted.Name)
			problems = append(problems, fmt.Errorf("the dependency %s cannot be had: %w", wanted.Name, err))
		} else {
			source.Dependencies = append(source.Dependencies, dependency)
		}
	}
	return problems
}

// missing lists the dependencies that a chart's folder lacks, each once and at the version of its Chart.lock.
func missing(folder string) []chart.Dependency {
	isThere := func(d *chart.Dependency) bool { // most are under their usual names, which spares a load of the chart
		archives, _ := filepath.Glob(filepath.Join(folder, "charts", d.Name+"-[v0-9]*.tgz")) // a bad pattern matches nothing
		return len(archives) > 0 || chartfile.Metadata(filepath.Join(folder, "charts", d.Name)).Name == d.Name
	}
	declared := slices.DeleteFunc(chartfile.Metadata(folder).Dependencies, func(d *chart.Dependency) bool {
		return d == nil || isThere(d)
	})
	if len(declared) == 0 {
		return nil
	}
	loaded, err := chartfile.Open(folder)
	if err != nil {
		return nil // rendering says so
	}
	var wanted []chart.Dependency
	for _, d := range declared {
		needed := chart.Dependency{Name: d.Name, Repository: d.Repository, Version: LockedVersion(loaded.Lock, d)}
		has := slices.ContainsFunc(loaded.Dependencies(), func(c *chart.Chart) bool { return c.Name() == d.Name })
		isSame := func(w chart.Dependency) bool { return w.Name == d.Name && w.Version == needed.Version }
		if !has && !slices.ContainsFunc(wanted, isSame) {
			wanted = append(wanted, needed)
		}
	}
	return wanted
}

// LockedVersion gives a dependency's version in Chart.lock. It passes over a lock that Chart.yaml has moved on from.
func LockedVersion(lock *chart.Lock, d *chart.Dependency) string {
	for _, locked := range cmp.Or(lock, &chart.Lock{}).Dependencies {
		if locked != nil && locked.Name == d.Name && chartutil.IsCompatibleRange(cmp.Or(d.Version, "*"), locked.Version) {
			return locked.Version
		}
	}
	return d.Version
}
