package image

import (
	"context"
	"fmt"
	"slices"
)

// Needs is what a run has to build, pull or fetch.
type Needs struct {
	Images  []string // published references
	Folders []Folder
	Node    bool // the default node image
}

// Prefetch does the part of set-up that needs the network and no engine.
func (b Builder) Prefetch(ctx context.Context, needs Needs) error {
	if b.buildsNode(needs) {
		if _, err := b.nodeFiles(ctx); err != nil {
			return fmt.Errorf("build the node image: %w", err)
		}
	}
	if _, err := b.Archives(ctx, needs.Images); err != nil {
		return err
	}
	for _, folder := range needs.Folders {
		if _, err := b.Upstream(ctx, folder); err != nil {
			return err
		}
	}
	return nil
}

func (b Builder) buildsNode(needs Needs) bool { return needs.Node && b.Source == FromSource }

// unbuilt lists the needed images that are made here and are not in the cache, and says whether the node is one too.
func (b Builder) unbuilt(needs Needs) (images []spec, node bool) {
	for _, reference := range needs.Images {
		s, known := find(reference)
		if known && b.Registry == "" && b.builds(s) && !b.Cache.Has(b.archiveName(s)) {
			images = append(images, s)
		}
	}
	if b.buildsNode(needs) {
		key, err := b.nodeKey()
		node = err != nil || !b.Cache.Has(nodeName(key))
	}
	return images, node
}

// NeedsGo reports whether Prefetch would run the go command.
func (b Builder) NeedsGo(needs Needs) bool {
	missing := func(name string) bool { return !b.Cache.Has(name) && b.bundled(name) == nil }
	images, node := b.unbuilt(needs)
	return node ||
		slices.ContainsFunc(images,
			func(s spec) bool { return s.program != nil && missing(s.program.cacheName(b.Arch)) }) ||
		slices.ContainsFunc(needs.Folders, func(f Folder) bool { return missing(f.cacheName()) })
}

// CanBuild fails if this host lacks something, other than Go, that Prefetch would use to build an image.
func (b Builder) CanBuild(needs Needs) error {
	images, node := b.unbuilt(needs)
	if slices.ContainsFunc(images, func(s spec) bool { return s.conda != nil }) {
		if err := canUnpackConda(); err != nil {
			return err
		}
	}
	if node || slices.ContainsFunc(images, func(s spec) bool { return s.rootfs != nil }) {
		return canAssemble()
	}
	return nil
}
