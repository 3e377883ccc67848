package check

import (
	"compress/gzip"
	"context"
	"errors"
	"io"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	helmchart "helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/registry"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/patience"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/proc"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// Locator turns what the user typed into something to render. Only an oci:// reference uses the network.
type Locator struct {
	Stdin     io.Reader
	Version   string // of an OCI chart
	PlainHTTP bool

	mu      sync.Mutex // Close may come while an interrupted check goes on
	scratch string
}

// Close removes what was pulled or checked out.
func (l *Locator) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return os.RemoveAll(l.scratch)
}

func (l *Locator) tempDir() (dir string, err error) {
	l.mu.Lock()
	defer l.mu.Unlock()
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
		return nil, exit.Inputf("no such folder or file; for a chart in a repository, run `helm pull` first or give its " +
			"oci:// reference")
	case info.IsDir() || info.Mode().IsRegular() && isArchive(arg):
		return &render.Source{Path: arg}, nil
	}
	f, err := os.Open(arg)
	if err != nil {
		return nil, exit.Input(err)
	}
	defer f.Close()
	return manifests(f)
}

// isArchive goes by a file's content, as Helm does, and not by its name.
func isArchive(path string) bool {
	f, err := os.Open(path)
	if err != nil {
		return false
	}
	defer f.Close()
	_, err = gzip.NewReader(f)
	return err == nil
}

func manifests(r io.Reader) (*render.Source, error) {
	data, err := plain.Read(r, kube.MaxManifestBytes)
	return &render.Source{Manifests: append(data, '\n')}, exit.Input(err)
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
		return nil, exit.Inputf("--from %s: no such folder or file, and a Git ref needs a chart that is a folder", from)
	}
	dir, err := l.tempDir()
	if err != nil {
		return nil, err
	}
	path, err := checkOut(ctx, chart.Path, from, dir)
	if errors.Is(err, errNewChart) {
		return nil, nil
	} else if err != nil {
		return nil, exit.Inputf("--from %s is no folder or file, and Git cannot read the chart at that ref (a shallow "+
			"clone may lack it): %w", from, err)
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
		cmd.Env = append(os.Environ(), "GIT_INDEX_FILE="+filepath.Join(dir, "index"), "GIT_NO_LAZY_FETCH=1",
			"GIT_LFS_SKIP_SMUDGE=1")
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
	then, thenErr := chartfile.Open(old)
	now, nowErr := chartfile.Open(chart)
	if thenErr != nil || nowErr != nil {
		return nil // rendering reports it, in its own words
	}
	for _, wanted := range then.Metadata.Dependencies {
		named := func(c *helmchart.Chart) bool { return c.Name() == wanted.Name }
		var found *helmchart.Chart
		if folder, local := strings.CutPrefix(wanted.Repository, "file://"); local {
			found, _ = chartfile.Open(filepath.Join(old, folder))
		}
		if i := slices.IndexFunc(now.Dependencies(), named); found == nil && i >= 0 &&
			chartutil.IsCompatibleRange(wanted.Version, now.Dependencies()[i].Metadata.Version) {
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
	// The helm command reads this variable, and its library does not.
	if credentials := os.Getenv("HELM_REGISTRY_CONFIG"); credentials != "" {
		options = append(options, registry.ClientOptCredentialsFile(credentials))
	}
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
	ctx, cancel := context.WithTimeoutCause(ctx, 5*time.Minute, errors.New("no answer in 5 minutes"))
	defer cancel()
	archive, err := patience.Abandon(ctx, func() ([]byte, error) {
		return download(client, strings.TrimPrefix(reference, "oci://"), version)
	})
	if err != nil {
		return nil, exit.Inputf("cannot pull %s: %w", reference, err)
	}
	path := filepath.Join(dir, "chart.tgz")
	return &render.Source{Path: path}, store.Create(path, archive)
}

func download(client *registry.Client, reference, version string) ([]byte, error) {
	if tagged := strings.ContainsAny(path.Base(reference), ":@"); !tagged {
		tags, err := client.Tags(reference)
		if err != nil {
			return nil, err
		}
		tag, err := registry.GetTagMatchingVersionOrConstraint(tags, version)
		if err != nil {
			return nil, err
		}
		reference += ":" + tag
	}
	pulled, err := client.Pull(reference)
	if err != nil {
		return nil, err
	}
	return pulled.Chart.Data, nil
}
