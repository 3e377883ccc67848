package image

import (
	"context"
	"fmt"
	"io"
	"path/filepath"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"

	"github.com/helm-shoal/shoal/harness/internal/progress"
	"github.com/helm-shoal/shoal/harness/internal/store"
)

// searchPath includes PostgreSQL's folder, as the published image of it does.
const searchPath = "PATH=/usr/local/sbin:/usr/local/bin:/usr/lib/postgresql/17/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Builder makes images for the nodes of one architecture.
type Builder struct {
	Table
	Arch string
	Log  *progress.Log
	// KubeBinaries is a folder of Kubernetes programs to build the node from, in place of the pinned release.
	KubeBinaries string
}

// Archive is an image in a file that containerd can import.
type Archive struct {
	Reference string
	Path      string
}

// Archives builds those of the images that a node does not pull. It needs no engine, and after the first
// time no network.
func (b Builder) Archives(ctx context.Context, published []string) ([]Archive, error) {
	var archives []Archive
	for _, ref := range published {
		s, ok := find(ref)
		if !ok || !b.builds(s) || b.Registry != "" {
			continue
		}
		path, err := b.archive(ctx, s)
		if err != nil {
			return nil, fmt.Errorf("build the %s image: %w", s.name, err)
		}
		archives = append(archives, Archive{b.Reference(ref), path})
	}
	return archives, nil
}

func (s spec) key() string {
	parts := []string{s.published, s.user, fmt.Sprint(s.binaries, s.entry), searchPath}
	if s.rootfs != nil {
		parts = append(parts, s.rootfs.key())
	}
	if s.program != nil {
		parts = append(parts, s.program.key())
	}
	return store.Key(parts...)
}

// archive also tags the image with its published reference, so that the plain helm command can install a
// built-in chart on a kept cluster.
func (b Builder) archive(ctx context.Context, s spec) (string, error) {
	return store.Produce(ctx, fmt.Sprintf("image-%s-%s-%s.tar", s.name, b.Arch, s.key()), func(out string) error {
		var binaries string
		if s.program != nil {
			var err error
			if binaries, err = s.program.compile(ctx, b.Log, b.Arch); err != nil {
				return err
			}
		}
		return b.assemble(ctx, out, s, binaries, Table{Source: FromSource}.Reference(s.published), s.published)
	})
}

// assemble writes the image of s to out, with its binaries taken from the given folder.
func (b Builder) assemble(ctx context.Context, out string, s spec, binaries string, tags ...string) error {
	files := map[string]string{}
	for binary, path := range s.binaries {
		files[path] = filepath.Join(binaries, binary)
	}
	return b.writeImage(ctx, out, s.rootfs, files, v1.Config{Entrypoint: s.entry, User: s.user, Env: []string{searchPath}}, tags)
}

func (b Builder) writeImage(ctx context.Context, out string, base *rootfs, files map[string]string, config v1.Config, tags []string) error {
	var layers []string
	if base != nil {
		path, err := base.build(ctx, b.Log)
		if err != nil {
			return err
		}
		layers = append(layers, path)
	}
	if len(files) > 0 {
		if err := writeLayer(out+".layer", files); err != nil {
			return err
		}
		layers = append(layers, out+".layer")
	}
	img, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: b.Arch, Config: config, RootFS: v1.RootFS{Type: "layers"},
	})
	if err != nil {
		return err
	}
	for _, path := range layers {
		layer, err := openLayer(path)
		if err != nil {
			return err
		}
		if img, err = mutate.AppendLayers(img, layer); err != nil {
			return err
		}
	}
	tagged := map[name.Reference]v1.Image{}
	for _, tag := range tags {
		ref, err := name.NewTag(tag)
		if err != nil {
			return err
		}
		tagged[ref] = img
	}
	return store.Write(out, func(w io.Writer) error { return tarball.MultiRefWrite(tagged, w) })
}
