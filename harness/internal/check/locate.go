package check

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chart/loader"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/registry"

	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/proc"
	"github.com/helm-shoal/shoal/harness/internal/render"
	"github.com/helm-shoal/shoal/harness/internal/store"
)

// Locator turns what the user typed into something to render. Only an oci:// reference uses the network.
type Locator struct {
	Stdin     io.Reader
	Version   string // of an OCI chart
	PlainHTTP bool

	scratch string
}

// Close removes what was pulled or checked out.
func (l *Locator) Close() error { return os.RemoveAll(l.scratch) }

func (l *Locator) tempDir() (dir string, err error) {
	if l.scratch == "" {
		if l.scratch, err = os.MkdirTemp("", "shoal-check-"); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(l.scratch, "")
}

// Folder takes a chart's Chart.yaml to stand for the chart.
func Folder(arg string) string {
	if filepath.Base(arg) == "Chart.yaml" {
		return filepath.Dir(arg)
	}
	return arg
}

// Chart takes a folder, an archive, an OCI reference, a file of manifests, or - for standard input.
func (l *Locator) Chart(ctx context.Context, arg string) (*render.Source, error) {
	if arg == "-" {
		return manifests(l.Stdin)
	}
	if registry.IsOCI(arg) {
		return l.pull(ctx, arg, l.Version)
	}
	arg = Folder(arg)
	info, err := os.Stat(arg)
	switch {
	case err != nil:
		return nil, fault.Inputf("no such folder or file; for a chart in a repository, run `helm pull` first or give its oci:// reference")
	case info.IsDir() || strings.HasSuffix(arg, ".tgz") || strings.HasSuffix(arg, ".tar.gz"):
		return &render.Source{Path: arg}, nil
	}
	f, err := os.Open(arg)
	if err != nil {
		return nil, fault.Input(err)
	}
	defer f.Close()
	return manifests(f)
}

func manifests(r io.Reader) (*render.Source, error) {
	data, err := io.ReadAll(io.LimitReader(plain.Reader(r), render.MaxManifestBytes+1))
	if len(data) > render.MaxManifestBytes {
		err = errors.New("the manifests pass the limit of 64 MiB")
	}
	return &render.Source{Manifests: append(data, '\n')}, fault.Input(err)
}

// Previous takes what Chart does, or else a Git ref at which the same chart's folder is read. It returns nil
// for a chart that is new since that ref.
func (l *Locator) Previous(ctx context.Context, from string, chart *render.Source) (*render.Source, error) {
	if registry.IsOCI(from) {
		return l.pull(ctx, from, "")
	}
	if _, err := os.Stat(from); err == nil || from == "-" {
		return l.Chart(ctx, from)
	}
	if info, err := os.Stat(chart.Path); err != nil || !info.IsDir() || strings.HasPrefix(from, "-") {
		return nil, fault.Inputf("--from %s: no such folder or file, and a Git ref needs a chart that is a folder", from)
	}
	dir, err := l.tempDir()
	if err != nil {
		return nil, err
	}
	path, err := checkOut(ctx, chart.Path, from, dir)
	if errors.Is(err, errNewChart) {
		return nil, nil
	} else if err != nil {
		return nil, fault.Inputf("--from %s is no folder or file, and Git cannot read the chart at that ref (a shallow clone may lack it): %w", from, err)
	}
	return &render.Source{Path: path}, nil
}

var errNewChart = errors.New("the chart is new")

// checkOut writes the tree at ref into dir through an index of its own, which leaves the user's repository as it
// is. It takes the chart's folder alone unless that holds symbolic links or file:// dependencies.
func checkOut(ctx context.Context, chart, ref, dir string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	git := func(in string, args ...string) (string, error) {
		cmd := proc.Command(ctx, "git", append([]string{"-C", in}, args...)...)
		cmd.Env = append(os.Environ(), "GIT_INDEX_FILE="+filepath.Join(dir, "index"), "GIT_NO_LAZY_FETCH=1", "GIT_LFS_SKIP_SMUDGE=1")
		return proc.Output(cmd)
	}
	place, err := git(chart, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return "", err
	}
	top, prefix, _ := strings.Cut(strings.TrimSuffix(place, "\n"), "\n")
	listing, err := git(top, "ls-tree", "-r", ref, "--", "./"+prefix)
	if err != nil {
		return "", err
	} else if listing == "" {
		return "", errNewChart
	}
	tree, into := ref+":"+prefix, filepath.Join(dir, "tree", prefix)
	metadata, _ := git(top, "show", ref+":"+prefix+"Chart.yaml") // Helm says so if it is missing
	if strings.Contains("\n"+listing, "\n120000 ") || strings.Contains(metadata, "file://") {
		tree, into = ref, filepath.Join(dir, "tree")
	}
	if _, err := git(top, "read-tree", tree); err != nil {
		return "", err
	}
	if _, err := git(top, "checkout-index", "--all", "--prefix="+into+"/"); err != nil {
		return "", err
	}
	old := filepath.Join(dir, "tree", prefix)
	return old, lendDependencies(chart, old)
}

// lendDependencies does for the old chart what `helm dependency build` would, as far as it can offline. Git seldom
// holds the archives, so each comes from its file:// folder at the ref, or else from beside the new chart, if that
// has a version that the old chart accepts.
func lendDependencies(chart, old string) error {
	then, thenErr := loader.Load(old)
	now, nowErr := loader.Load(chart)
	if thenErr != nil || nowErr != nil {
		return nil // rendering reports it, in its own words
	}
	for _, wanted := range then.Metadata.Dependencies {
		named := func(c *helmchart.Chart) bool { return c.Name() == wanted.Name }
		var found *helmchart.Chart
		if folder, local := strings.CutPrefix(wanted.Repository, "file://"); local {
			found, _ = loader.Load(filepath.Join(old, folder))
		}
		if i := slices.IndexFunc(now.Dependencies(), named); found == nil && i >= 0 && chartutil.IsCompatibleRange(wanted.Version, now.Dependencies()[i].Metadata.Version) {
			found = now.Dependencies()[i]
		}
		if found != nil && !slices.ContainsFunc(then.Dependencies(), named) {
			if _, err := chartutil.Save(found, filepath.Join(old, "charts")); err != nil {
				return err
			}
		}
	}
	return nil
}

func (l *Locator) pull(ctx context.Context, reference, version string) (*render.Source, error) {
	var options []registry.ClientOption
	if l.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return nil, err
	}
	dir, err := l.tempDir()
	if err != nil {
		return nil, err
	}
	path, done := filepath.Join(dir, "chart.tgz"), make(chan error, 1)
	go func() { done <- download(client, strings.TrimPrefix(reference, "oci://"), version, path) }() // Helm's client takes no context
	select {
	case err = <-done:
	case <-ctx.Done():
		err = ctx.Err()
	case <-time.After(5 * time.Minute):
		err = errors.New("no answer in 5 minutes")
	}
	if err != nil {
		return nil, fault.Inputf("cannot pull %s: %w", reference, err)
	}
	return &render.Source{Path: path}, nil
}

func download(client *registry.Client, reference, version, path string) error {
	if !strings.ContainsAny(reference[strings.LastIndex(reference, "/")+1:], ":@") {
		tags, err := client.Tags(reference)
		if err != nil {
			return err
		}
		tag, err := registry.GetTagMatchingVersionOrConstraint(tags, version)
		if err != nil {
			return err
		}
		reference = fmt.Sprintf("%s:%s", reference, tag)
	}
	pulled, err := client.Pull(reference)
	if err != nil {
		return err
	}
	return store.WriteBytes(path, pulled.Chart.Data)
}
