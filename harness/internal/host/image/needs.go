package image

import (
	"context"
	"fmt"
	"slices"

	"github.com/helm-shoal/shoal/harness/internal/host/fromsource"
	"github.com/helm-shoal/shoal/harness/internal/host/pinned"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Needs is what a run has to build, pull or fetch.
type Needs struct {
	Images  []string // published references
	Folders []pinned.Folder
	Node    bool // the default node image
}

// Prefetch does the part of set-up that needs the network and no engine.
func (b Builder) Prefetch(ctx context.Context, needs Needs) error {
	if names, node := b.unbuilt(needs); b.Source == FromSource && (node || len(names) > 0) {
		b.Log.Printf("%s", forecast(names, node))
	}
	if b.buildsNode(needs) {
		if _, err := b.fromSource().NodeFiles(ctx); err != nil {
			return fmt.Errorf("build the node image: %w", err)
		}
	}
	if _, err := b.Archives(ctx, needs.Images); err != nil {
		return err
	}
	for _, folder := range needs.Folders {
		if _, err := b.Pinned().Upstream(ctx, folder); err != nil {
			return err
		}
	}
	return nil
}

// forecast says what is about to be built from source. docs/cluster.md has the same time.
func forecast(names []string, node bool) string {
	if node {
		names = append([]string{"the node"}, names...)
	}
	return fmt.Sprintf("building %s from source: %s. This is done once. All of Shoal's images together take 35 to 40 "+
		"minutes on two cores, and the node is the largest", plain.Count(len(names), "image"), plain.List(names))
}

func (b Builder) buildsNode(needs Needs) bool { return needs.Node && b.Source == FromSource }

// unbuilt names the needed images that are made here and are not in the cache, and says whether the node is one too.
func (b Builder) unbuilt(needs Needs) (names []string, node bool) {
	for _, reference := range needs.Images {
		s, known := find(reference)
		if known && b.Registry == "" && b.builds(s) && !b.Cache.Has(b.archiveName(s)) {
			names = append(names, s.name)
		}
	}
	return names, b.buildsNode(needs) && !b.fromSource().HasNodeFiles()
}

// NeedsGo reports whether Prefetch would run the go command.
func (b Builder) NeedsGo(needs Needs) bool {
	names, node := b.unbuilt(needs)
	compilesHelper := slices.Contains(names, "helper") && !b.Pinned().HasCompiled(pinned.Named("helper"))
	compilesOthers := slices.ContainsFunc(names, b.fromSource().NeedsGo)
	readsModule := slices.ContainsFunc(needs.Folders, func(f pinned.Folder) bool { return !b.Pinned().HasRead(f) })
	return node || compilesHelper || compilesOthers || readsModule
}

// CanBuild fails if this host lacks something, other than Go, that Prefetch would use to build an image.
func (b Builder) CanBuild(needs Needs) error { return fromsource.CanBuild(b.unbuilt(needs)) }
