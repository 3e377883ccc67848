package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"sigs.k8s.io/kind/pkg/cluster/nodes"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/proc"
)

// Load imports images into the control-plane node and into the workers, unless they are there.
func (c *Cluster) Load(ctx context.Context, forControlPlane, forWorkers []image.Archive) error {
	if len(forControlPlane)+len(forWorkers) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, createLimit)
	defer cancel()
	return c.eachNode(ctx, func(ctx context.Context, node nodes.Node) error {
		archives := forWorkers
		if strings.HasSuffix(node.String(), "-control-plane") {
			archives = forControlPlane
		}
		if len(archives) == 0 {
			return nil
		}
		present, err := kindexec.Output(node.CommandContext(ctx, "ctr", "--namespace=k8s.io", "images", "list", "--quiet"))
		if err != nil {
			return err
		}
		for _, archive := range archives {
			if strings.Contains(string(present), archive.Reference+"\n") {
				continue
			}
			c.log.Printf("loading %s into %s", archive.Reference, node)
			if err := importArchive(ctx, node, archive.Path); err != nil {
				return fmt.Errorf("load %s: %w", archive.Reference, err)
			}
		}
		return nil
	})
}

func importArchive(ctx context.Context, node nodes.Node, path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	return node.CommandContext(ctx, "ctr", "--namespace=k8s.io", "images", "import", "-").SetStdin(f).Run()
}

// LoadLocal imports images of the host's engine into every node.
func (c *Cluster) LoadLocal(ctx context.Context, references []string) error {
	if len(references) == 0 {
		return nil
	}
	defer c.log.Step("loading %s", strings.Join(references, ", "))()
	path := filepath.Join(c.dir, "local.tar")
	defer os.Remove(path)
	if _, err := proc.Run(ctx, "docker", append([]string{"save", "--output", path, "--"}, references...)...); err != nil {
		return err
	}
	return c.LoadArchive(ctx, path)
}

// LoadArchive imports the images of an archive into every node.
func (c *Cluster) LoadArchive(ctx context.Context, path string) error {
	return c.eachNode(ctx, func(ctx context.Context, node nodes.Node) error { return importArchive(ctx, node, path) })
}
