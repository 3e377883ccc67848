package cluster

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	kind "sigs.k8s.io/kind/pkg/cluster"
	kindlog "sigs.k8s.io/kind/pkg/log"

	"github.com/helm-shoal/shoal/harness/internal/host/image"
)

// start has kind create the nodes, and loads images while kubeadm waits for the control plane. Nothing may enter a
// node before kubeadm has begun: on cgroup v2 that breaks the node's entry point, and kind may restart containerd.
func (c *Cluster) start(ctx context.Context, o Options) error {
	group, ctx := errgroup.WithContext(ctx)
	preload := sync.OnceFunc(func() {
		group.Go(func() error { return c.patchDNS(ctx) })
		group.Go(func() error { return c.preload(ctx, o.Preload) })
	})
	group.Go(func() error {
		err := c.create(ctx, o, kubeadmLog{began: preload})
		if err == nil {
			preload() // in case kind words its progress otherwise
		}
		return err
	})
	return group.Wait()
}

// create stops kind, whose Create takes no context, by deleting the nodes from under it.
func (c *Cluster) create(ctx context.Context, o Options, logger kindlog.Logger) error {
	result := make(chan error, 1)
	go func() {
		result <- c.Engine.Kind(kind.ProviderWithLogger(logger)).Create(c.Name,
			kind.CreateWithV1Alpha4Config(c.config(o)),
			kind.CreateWithNodeImage(o.NodeImage),
			kind.CreateWithKubeconfigPath(c.Kubeconfig()),
			kind.CreateWithRetain(true))
	}()
	select {
	case err := <-result:
		return withOutput(err)
	case <-ctx.Done():
	}

	giveUp := time.After(c.Patience.Of(30 * time.Second))
	for {
		_ = c.deleteNodes() // Delete tries once more, and reports
		select {
		case <-result:
			return context.Cause(ctx)
		case <-giveUp:
			return context.Cause(ctx)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func (c *Cluster) preload(ctx context.Context, archives []image.Archive) error {
	const awaitContainerd = "until [ -S /run/containerd/containerd.sock ]; do sleep 0.1; done"
	if _, err := c.Engine.Run(ctx, "exec", c.controlPlane(), "sh", "-c", awaitContainerd); err != nil {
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
