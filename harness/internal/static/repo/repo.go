// Package repo finds every release and every chart of a repository.
package repo

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"net/http"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/static/fetch"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/argocd"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/flux"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/helmfile"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
	"github.com/helm-shoal/shoal/harness/internal/sys/child"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

// timeLimit is that on reading a repository, which takes templates and overlays but renders few charts.
const timeLimit = 5 * time.Minute

// Locate finds the repository that a folder is in. Without Git, the folder is its top.
func Locate(ctx context.Context, folder string) (at tree.Location, err error) {
	if folder, err = filepath.Abs(folder); err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return at, exit.Input(err)
	}
	git := func(args ...string) string {
		out, _ := fetch.Git(ctx, cmp.Or(at.Root, folder), nil, args...) // there may be no Git, or no repository
		return strings.TrimSpace(out)
	}
	at.Root = cmp.Or(git("rev-parse", "--show-toplevel"), folder)
	for line := range strings.Lines(git("config", "--get-regexp", `^remote\..*\.url$`)) {
		_, url, _ := strings.Cut(strings.TrimSpace(line), " ")
		at.Remotes = append(at.Remotes, url)
	}
	listing := git("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	for name := range strings.SplitSeq(listing, "\x00") {
		if ignored, isFolder := strings.CutSuffix(name, "/"); isFolder {
			at.Ignored = append(at.Ignored, ignored)
		}
	}
	at.Scope, err = filepath.Rel(at.Root, folder)
	return at, err
}

// Request is a repository to read. The values are for the charts that nothing in it deploys.
type Request struct {
	tree.Location
	Values chartfile.Values
}

var job = child.Named[Request, *graph.Graph]("repository")

func init() {
	job.Serve(func(r Request) (*graph.Graph, error) {
		render.Silence()
		child.LimitMemory()
		// The readers leave out whatever would take a program or the network. This holds for what they overlook.
		http.DefaultTransport = refusal{}
		if err := os.Setenv("PATH", ""); err != nil {
			return nil, err
		}
		return read(r)
	})
}

type refusal struct{}

func (refusal) RoundTrip(*http.Request) (*http.Response, error) {
	return nil, errors.New("it is not fetched")
}

// Read works in a child process, since a repository's templates may never end.
func Read(ctx context.Context, r Request) (*graph.Graph, error) {
	limited, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	found, err := job.Run(limited, r)
	switch {
	case err == nil || ctx.Err() != nil:
		return found, err
	case limited.Err() != nil || child.OutOfMemory(err):
		return nil, exit.Inputf("reading the repository passed the limit of %s or of 1 GiB of memory; name a folder in it",
			timeLimit)
	case errors.As(err, new(*child.Crash)):
		return nil, err
	}
	return nil, exit.Input(err)
}

func read(r Request) (*graph.Graph, error) {
	t, err := tree.Open(r.Location)
	if err != nil {
		return nil, err
	}
	found := &graph.Graph{}
	found.Add(flux.Read(t))
	found.Add(argocd.Read(t, r.Values))
	found.Add(helmfile.Read(t))

	deployed := sets.New[string]()
	for _, release := range found.Releases {
		if release.Chart.Local() && release.Why == "" {
			deployed.Insert(release.Chart.Path)
		}
	}
	for _, chart := range t.Charts {
		if t.InScope(chart) && !deployed.Has(chart) {
			found.Releases = append(found.Releases, alone(t, chart, r.Values)...)
		}
	}
	return found, nil
}

// alone gives the releases of a chart that nothing deploys: as in chart-testing, one for each ci/*-values.yaml, or else
// one with its defaults. A library has none.
func alone(t *tree.Tree, chart string, given chartfile.Values) []*graph.Release {
	metadata := chartfile.Metadata(filepath.Join(t.Root, chart))
	if metadata.Type == "library" {
		return nil
	}
	defaults := graph.Release{
		ID:    plan.ID{Kind: "Chart", Name: cmp.Or(metadata.Name, path.Base(chart))},
		Place: graph.Place{File: path.Join(chart, "Chart.yaml"), Line: 1},
		Chart: graph.Chart{Path: chart}, Flags: given, Alone: true,
	}
	var releases []*graph.Release
	entries, _ := fs.ReadDir(t.FS(), path.Join(chart, "ci")) // most charts have no such folder
	for _, entry := range entries {
		if !strings.HasSuffix(entry.Name(), "-values.yaml") {
			continue
		}
		r, file := new(defaults), path.Join(chart, "ci", entry.Name())
		data, err := t.Text(file)
		if r.File, r.Layers = file, []graph.Layer{{Data: data, File: file}}; err != nil {
			r.Failf("%v", err)
		}
		releases = append(releases, r)
	}
	if len(releases) == 0 {
		return []*graph.Release{&defaults}
	}
	return releases
}
