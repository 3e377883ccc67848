package check

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/registry"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/static/fetch"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/repo"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Previous takes what Chart does, a folder of charts, or else a Git ref at which the same chart's folder is read. It
// returns nil for a chart that is not there.
func (l *Locator) Previous(ctx context.Context, from string, chart *render.Source) (*render.Source, error) {
	switch _, err := os.Stat(from); {
	case registry.IsOCI(from):
		return l.pull(ctx, from, "")
	case IsRepository(from):
		return namesake(from, nameOf(chart))
	case err == nil || from == "-":
		return l.Chart(ctx, from)
	}
	if info, err := os.Stat(chart.Path); err != nil || !info.IsDir() || strings.HasPrefix(from, "-") {
		return nil, exit.Inputf("--from %s: no such folder or file, and a Git ref needs a chart that is a folder", from)
	}
	_, old, err := l.checkOut(ctx, chart.Path, from, false)
	if err != nil || old == "" {
		return nil, err
	}
	return &render.Source{Path: old}, lendDependencies(chart.Path, old)
}

// nameOf is "" for manifests, and for a chart that cannot be read.
func nameOf(source *render.Source) string {
	if name := chartfile.Metadata(source.Path).Name; name != "" || source.Path == "" {
		return name
	}
	archive, err := chartfile.Open(source.Path)
	if err != nil {
		return ""
	}
	return archive.Name()
}

// namesake finds the chart of that name in a folder of charts, or returns nil.
func namesake(folder, name string) (found *render.Source, err error) {
	charts := 0
	err = filepath.WalkDir(folder, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() || IsRepository(path) {
			return err
		}
		if charts++; found == nil && chartfile.Metadata(path).Name == name {
			found = &render.Source{Path: path}
		}
		return fs.SkipDir
	})
	if err == nil && charts == 0 {
		err = errors.New("it has no Chart.yaml, and holds no chart")
	}
	if err != nil {
		return nil, exit.Inputf("--from %s: %w", folder, err)
	}
	return found, nil
}

// previousRepository takes a copy of the repository, or else a Git ref.
func (l *Locator) previousRepository(ctx context.Context, from string, now tree.Location) (tree.Location, error) {
	before := now
	if info, err := os.Stat(from); err == nil && info.IsDir() {
		before, err = repo.Locate(ctx, from)
		before.Remotes = now.Remotes
		return before, err
	} else if strings.HasPrefix(from, "-") {
		return before, exit.Inputf("--from %s: a repository is compared with a folder or a Git ref", from)
	}
	top, _, err := l.checkOut(ctx, now.Root, from, true)
	if err == nil {
		before.Root, err = filepath.EvalSymlinks(top)
	}
	return before, err
}

// checkOut writes the repository of a folder as it is at ref, and returns the places of its top and of that folder. The
// second is "" if the folder is new since then. An index of its own leaves the user's repository as it is. Unless whole,
// it takes the folder alone if that holds no symbolic link and no file:// dependency.
func (l *Locator) checkOut(ctx context.Context, folder, ref string, whole bool) (top, old string, err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	dir, err := l.TempDir()
	if err != nil {
		return "", "", err
	}
	env := []string{"GIT_INDEX_FILE=" + filepath.Join(dir, "index"), "GIT_NO_LAZY_FETCH=1"}
	// After a failure, git does nothing.
	git := func(in string, args ...string) (out string) {
		if err == nil {
			out, err = fetch.Git(ctx, in, env, args...)
		}
		return out
	}
	place := git(folder, "rev-parse", "--show-toplevel", "--show-prefix")
	root, prefix, _ := strings.Cut(strings.TrimSuffix(place, "\n"), "\n")
	top, old = filepath.Join(dir, "tree"), filepath.Join(dir, "tree", prefix)
	listing := git(root, "ls-tree", "-r", ref, "--", "./"+prefix)
	if err == nil && listing == "" {
		return top, "", os.Mkdir(top, 0o755)
	}

	part, into := ref+":"+prefix, old
	metadata, _ := fetch.Git(ctx, root, nil, "show", ref+":"+prefix+"Chart.yaml") // Helm says so if it is missing
	if whole || strings.Contains("\n"+listing, "\n120000 ") || strings.Contains(metadata, "file://") {
		part, into = ref, top
	}
	git(root, "read-tree", part)
	if git(root, "checkout-index", "--all", "--prefix="+into+"/"); err != nil {
		return "", "", exit.Inputf("--from %s is no folder or file, and Git cannot read it as a ref (a shallow "+
			"clone may lack it): %s", ref, plain.LastLines(err.Error(), 1))
	}
	return top, old, nil
}

// lendDependencies gives a chart that was checked out those of the new chart's dependencies that it accepts. Git seldom
// holds the archives, and this spares fetching them.
func lendDependencies(chart, old string) error {
	if len(chartfile.Metadata(old).Dependencies) == 0 {
		return nil
	}
	then, thenErr := chartfile.Open(old)
	now, nowErr := chartfile.Open(chart)
	if thenErr != nil || nowErr != nil {
		return nil // rendering reports it, in its own words
	}
	for _, wanted := range then.Metadata.Dependencies {
		named := func(c *helmchart.Chart) bool { return c.Name() == wanted.Name }
		i := slices.IndexFunc(now.Dependencies(), named)
		if i < 0 || strings.HasPrefix(wanted.Repository, "file://") || slices.ContainsFunc(then.Dependencies(), named) {
			continue
		}
		lent := now.Dependencies()[i]
		if chartutil.IsCompatibleRange(fetch.LockedVersion(then.Lock, wanted), lent.Metadata.Version) {
			if _, err := chartutil.Save(lent, filepath.Join(old, "charts")); err != nil {
				return err
			}
		}
	}
	return nil
}
