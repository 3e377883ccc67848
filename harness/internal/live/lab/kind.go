package lab

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helm-shoal/shoal/harness/internal/host/cluster"
	"github.com/helm-shoal/shoal/harness/internal/host/doctor"
	"github.com/helm-shoal/shoal/harness/internal/host/image"
	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// readyLimit bounds the wait for a new cluster's nodes and its own pods.
const readyLimit = 5 * time.Minute

// openKind checks the host, and then takes a kept cluster or creates one. It reports whether the cluster is new.
func (l *Lab) openKind(ctx context.Context, needs Needs) (created bool, err error) {
	host, err := l.setup.host(ctx)
	if err != nil {
		return false, err
	}
	l.Images = l.setup.Builder
	l.room = l.setup.room(ctx, host.Engine)
	checks := doctor.Engine(host.Engine, l.room, l.setup.size(needs))
	checks = append(checks, doctor.Host(ctx, l.Images, l.setup.fetches(needs))...)
	if err := l.heed(checks); err != nil {
		return false, err
	}

	if _, err := host.Sweep(ctx, false); err != nil {
		return false, err
	}
	l.Kind, err = host.FindKept(ctx, l.setup.origin(), l.setup.Shared)
	if err != nil {
		return false, err
	}
	if l.Kind != nil {
		l.Log.Printf("using the kept cluster %s", l.Kind.Name)
		if err := l.wake(ctx); err != nil {
			return false, fmt.Errorf("cluster %s does not come up; `shoal down` removes it: %w", l.Kind.Name, err)
		}
		return false, nil
	}
	return true, l.createKind(ctx, host, needs)
}

// heed fails for the checks that have failed, and otherwise tells the warnings.
func (l *Lab) heed(checks doctor.Checks) error {
	if err := checks.Err(); err != nil {
		return err
	}
	for _, check := range checks {
		if check.Status == doctor.Warning {
			l.Log.Printf("warning: %s: %s", check.Name, check.Detail)
		}
	}
	return nil
}

// origin says what a cluster is made from. A kept one serves only the commands that would have made the same.
func (s *Setup) origin() string {
	parts := []string{s.Images, s.Registry, s.NodeImage, s.KubeBinaries}
	if s.Mirror != "" && s.Builder.Source == image.Published {
		parts = append(parts, s.Mirror)
	}
	return fmt.Sprintf("%q", parts)
}

// staticNetwork reports whether the node image is Shoal's own, which has no kindnet.
func (s *Setup) staticNetwork() bool {
	return s.NodeImage == "" && s.Builder.Source == image.FromSource
}

func (l *Lab) createKind(ctx context.Context, host cluster.Host, needs Needs) error {
	if err := l.Images.Prefetch(ctx, l.setup.fetches(needs)); err != nil {
		return err
	}
	preload, err := l.Images.Archives(ctx, needs.AllImages())
	if err != nil {
		return err
	}
	nodeImage, err := l.Images.Node(ctx, host.Engine, l.setup.NodeImage)
	if err != nil {
		return err
	}
	size := l.setup.size(needs)
	if l.room.Assumed { // only now is there an image to read the limit with
		l.room = l.setup.room(ctx, host.Engine)
		if err := l.heed(doctor.Checks{doctor.CheckInotify(l.room, size)}); err != nil {
			return err
		}
	}

	workers := l.room.Fit(size).Workers
	options := cluster.Options{
		NodeImage:     nodeImage,
		StaticNetwork: l.setup.staticNetwork(),
		Workers:       workers,
		Preload:       preload,
	}
	if options.StaticNetwork && len(preload) > 0 { // the engine has built this node from the same folder
		options.ArchiveFolder = filepath.Dir(preload[0].Path)
	}
	l.Kind, err = host.Create(ctx, options)
	if err != nil {
		return err
	}
	l.loaded.Images = needs.AllImages()

	client, err := apiserver.Connect(l.Kind.Kubeconfig(), l.setup.Patience)
	if err != nil {
		return err
	}
	members, err := awaitNodes(ctx, client, 1+workers)
	if err != nil {
		return err
	}
	boot, err := l.Kind.Boot(ctx)
	if err != nil {
		return err
	}
	if err := l.setUpNodes(ctx, members); err != nil {
		return err
	}
	return l.Kind.MarkSetUp(boot)
}

// awaitNodes waits until that many nodes have registered, each with the CPU that scenarios count on.
func awaitNodes(ctx context.Context, client *apiserver.Client, count int) (members []corev1.Node, err error) {
	err = client.Patience.Until(ctx, 2*time.Minute, func(ctx context.Context) error {
		list, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		members = list.Items
		if len(members) != count {
			return fmt.Errorf("%d of %d nodes have registered", len(members), count)
		}
		for _, node := range members {
			if cpu := node.Status.Allocatable.Cpu().MilliValue(); cpu != cluster.AllocatableMilliCPU {
				return fmt.Errorf("node %s offers %dm CPU, not %dm", node.Name, cpu, cluster.AllocatableMilliCPU)
			}
			if count > 1 && node.Spec.PodCIDR == "" {
				return fmt.Errorf("node %s has no pod range", node.Name)
			}
		}
		return nil
	})
	return members, err
}

// settle waits until a new cluster's nodes are Ready and its own pods run. kind does not, and kindnet and CoreDNS come
// late. Until they have, their requests are missing from the count of a node's free CPU, and no pod can look up a name.
func (l *Lab) settle(ctx context.Context) error {
	defer l.Log.Step("waiting for the nodes, the pod network and CoreDNS")()
	err := l.Client.Patience.Until(ctx, readyLimit, func(ctx context.Context) error {
		nodes, err := l.Client.List(ctx, "Node", "", metav1.ListOptions{})
		for i := range nodes {
			// The taint goes a moment after the condition has changed, and keeps pods off until then.
			tainted := slices.ContainsFunc(kube.Maps(nodes[i].Object, "spec", "taints"), func(taint map[string]any) bool {
				return taint["key"] == corev1.TaintNodeNotReady
			})
			if tainted || !kube.Is(&nodes[i], string(corev1.NodeReady)) {
				return fmt.Errorf("node %s is not ready", nodes[i].GetName())
			}
		}
		return err
	})
	if err == nil {
		err = l.Client.AwaitReady(ctx, readyLimit, metav1.NamespaceSystem, "DaemonSet", "Deployment")
	}
	if err != nil {
		return fmt.Errorf("the cluster did not become ready: %w", err)
	}
	return nil
}

// load puts into the nodes the images that they do not have yet.
func (l *Lab) load(ctx context.Context, needs Needs) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	all, err := l.Images.Archives(ctx, without(needs.AllImages(), l.loaded.Images))
	if err != nil {
		return err
	}
	forWorkers, err := l.Images.Archives(ctx, without(needs.WorkerImages, l.loaded.WorkerImages))
	if err != nil {
		return err
	}
	local := without(needs.LocalImages, l.loaded.LocalImages)

	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return l.Kind.Load(ctx, all, forWorkers) })
	group.Go(func() error { return l.Kind.LoadLocal(ctx, local) })
	if err := group.Wait(); err != nil {
		return err
	}
	l.loaded.Images = append(l.loaded.Images, needs.AllImages()...)
	l.loaded.WorkerImages = append(l.loaded.WorkerImages, needs.WorkerImages...)
	l.loaded.LocalImages = append(l.loaded.LocalImages, local...)
	return nil
}

func without(all, done []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(done, s) })
}
