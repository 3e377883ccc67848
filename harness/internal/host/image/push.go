package image

import (
	"context"
	"fmt"
	"runtime"
	"strings"

	"github.com/google/go-containerregistry/pkg/crane"
	"github.com/google/go-containerregistry/pkg/name"

	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

// CheckRegistry fails unless images can be named under the prefix.
func CheckRegistry(prefix string) error {
	_, err := name.NewTag(Table{Registry: prefix}.Reference(Busybox), name.StrictValidation)
	if err != nil || strings.Contains(prefix, "//") {
		return fmt.Errorf("a registry is written HOST[:PORT][/PATH], not %q", prefix)
	}
	return nil
}

// Push puts the images into the builder's registry, under the references that its table gives.
func (b Builder) Push(ctx context.Context, published []string, insecure bool) error {
	if b.Source == FromSource && b.Arch != runtime.GOARCH {
		return exit.Inputf("source images are built for this host's architecture, %s", runtime.GOARCH)
	}
	options := b.craneOptions(ctx)
	if insecure {
		options = append(options, crane.Insecure)
	}
	for _, ref := range published {
		if err := b.push(ctx, ref, options); err != nil {
			return fmt.Errorf("push %s: %w", b.Reference(ref), err)
		}
	}
	return nil
}

func (b Builder) push(ctx context.Context, published string, options []crane.Option) error {
	defer b.Log.Step("pushing %s", b.Reference(published))()
	s, _ := find(published)
	if !b.builds(s) {
		return crane.Copy(Mirrored(b.Mirror, published), b.Reference(published), options...)
	}
	path, err := b.build(ctx, s)
	if err != nil {
		return err
	}
	img, err := crane.LoadTag(path, published)
	if err != nil {
		return err
	}
	return crane.Push(img, b.Reference(published), options...)
}
