package cluster

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	kindlog "sigs.k8s.io/kind/pkg/log"

	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/proc"
)

// start has kind create the nodes, and loads images while kubeadm waits for the control plane. Nothing may enter a
// node before kubeadm has begun: on cgroup v2 that breaks the node's entry point, and kind may restart containerd.
func (c *Cluster) start(ctx context.Context, engine Engine, o Options, node string) error {
	group, ctx := errgroup.WithContext(ctx)
	preload := sync.OnceFunc(func() { group.Go(func() error { return c.preload(ctx, o.Preload) }) })
	group.Go(func() error {
		err := c.create(ctx, engine, o, node, kubeadmLog{began: preload})
		if err == nil {
			preload() // in case kind words its progress otherwise
		}
		return err
	})
	return group.Wait()
}

func (c *Cluster) preload(ctx context.Context, archives []image.Archive) error {
	if _, err := proc.Run(ctx, "docker", "exec", c.Name+"-control-plane", "timeout", "120", "sh", "-c",
		"until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done"); err != nil {
		return err
	}
	return c.Load(ctx, archives, nil)
}

// kubeadmLog learns from kind's progress that kubeadm is about to begin, and drops the rest.
type kubeadmLog struct {
	kindlog.NoopLogger
	kindlog.NoopInfoLogger
	began func()
}

func (l kubeadmLog) V(kindlog.Level) kindlog.InfoLogger { return l }

func (l kubeadmLog) Infof(format string, args ...any) {
	if strings.HasPrefix(fmt.Sprintf(format, args...), " • Starting control-plane") {
		l.began()
	}
}
