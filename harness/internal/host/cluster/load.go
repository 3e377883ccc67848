package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"sigs.k8s.io/kind/pkg/cluster/nodes"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/helm-shoal/shoal/harness/internal/host/image"
)

// archiveMount is where the nodes have the ArchiveFolder, if they do.
const archiveMount = "/kind/archives"

// Load imports images into the control-plane node and into the workers, unless they are there.
func (c *Cluster) Load(ctx context.Context, forControlPlane, forWorkers []image.Archive) error {
	if len(forControlPlane)+len(forWorkers) == 0 {
		return nil
	}
	ctx, cancel := c.Patience.Limit(ctx, createLimit)
	defer cancel()
	return c.eachNode(ctx, func(ctx context.Context, node nodes.Node) error {
		if node.String() == c.controlPlane() {
			return c.loadMissing(ctx, node, forControlPlane)
		}
		return c.loadMissing(ctx, node, forWorkers)
	})
}

func (c *Cluster) loadMissing(ctx context.Context, node nodes.Node, archives []image.Archive) error {
	if len(archives) == 0 {
		return nil
	}
	const listImagesAndArchives = `ctr --namespace=k8s.io images list --quiet && printf '%s\n' "$0"/*.tar`
	present, err := kindexec.OutputLines(node.CommandContext(ctx, "sh", "-c", listImagesAndArchives, archiveMount))
	if err != nil {
		return err
	}
	var mounted []string
	for _, archive := range archives {
		if slices.Contains(present, archive.Reference) {
			continue
		}
		c.Log.Printf("loading %s into %s", archive.Reference, node)
		if file := archiveMount + "/" + filepath.Base(archive.Path); slices.Contains(present, file) {
			mounted = append(mounted, file)
		} else if err := c.importArchive(ctx, node, archive.Path); err != nil {
			return fmt.Errorf("load %s: %w", archive.Reference, err)
		}
	}
	if len(mounted) == 0 {
		return nil
	}
	names := strings.NewReader(strings.Join(mounted, "\n"))
	return nodeutils.LoadImageArchive(importer{Node: node, ctx: ctx, arch: c.Engine.Arch, takesNames: true}, names)
}

// importArchive uses kind's loader, which asks the node for its snapshotter. That is not the default one on ZFS, or
// under some rootless engines.
func (c *Cluster) importArchive(ctx context.Context, node nodes.Node, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return nodeutils.LoadImageArchive(importer{Node: node, ctx: ctx, arch: c.Engine.Arch}, f)
}

// importer is a node as kind's loader sees it. Its commands end with ctx, and its imports differ in two ways. They take
// the node's own platform only, since an archive from Docker's containerd store lists every platform of an image and
// holds one. And they unpack by themselves, since containerd 2 would unpack only for overlayfs.
type importer struct {
	nodes.Node
	ctx  context.Context
	arch string
	// takesNames says that the input is no archive, but names some in the node. They are imported two at a time.
	takesNames bool
}

func (i importer) Command(command string, args ...string) kindexec.Cmd {
	if at := slices.Index(args, "--all-platforms"); at >= 0 {
		args = slices.Replace(slices.Clone(args), at, at+1, "--local", "--platform=linux/"+i.arch)
		if i.takesNames {
			withoutInput := slices.DeleteFunc(args, func(arg string) bool { return arg == "-" })
			return i.CommandContext(i.ctx, "xargs", slices.Concat([]string{"-n1", "-P2", command}, withoutInput)...)
		}
	}
	return i.CommandContext(i.ctx, command, args...)
}

// LoadLocal imports images of the host's engine into every node.
func (c *Cluster) LoadLocal(ctx context.Context, references []string) error {
	if len(references) == 0 {
		return nil
	}
	defer c.Log.Step("loading %s", strings.Join(references, ", "))()
	path := filepath.Join(c.dir, "local.tar")
	defer os.Remove(path)
	if err := c.Engine.Save(ctx, path, references); err != nil {
		return err
	}
	return c.LoadArchive(ctx, path)
}

// LoadArchive imports the images of an archive into every node.
func (c *Cluster) LoadArchive(ctx context.Context, path string) error {
	return c.eachNode(ctx, func(ctx context.Context, node nodes.Node) error { return c.importArchive(ctx, node, path) })
}
