// Package cluster creates and deletes kind clusters whose nodes have a fixed amount of CPU.
package cluster

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/helm-shoal/shoal/harness/internal/host/engine"
	"github.com/helm-shoal/shoal/harness/internal/host/fromsource"
	"github.com/helm-shoal/shoal/harness/internal/host/image"
	"github.com/helm-shoal/shoal/harness/internal/sys/patience"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/progress"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

const createLimit = 10 * time.Minute

// Host is where clusters are made.
type Host struct {
	Engine   engine.Engine
	Cache    store.Cache // holds the record of each cluster
	Patience patience.Scale
	Log      *progress.Log
}

// Options say what cluster to create.
type Options struct {
	NodeImage string
	// StaticNetwork says that the node image is Shoal's own, which has no kindnet. JoinNetworks must then follow.
	StaticNetwork bool
	Workers       int
	Preload       []image.Archive // for the control-plane node
	// ArchiveFolder, if set, is mounted in each node, which then reads the archives there by itself. That saves four
	// programs a copy of each, and takes an engine that sees this host's files.
	ArchiveFolder string
}

// Cluster is a kind cluster that this process has locked.
type Cluster struct {
	Host
	Name string
	dir  string
	lock *flock.Flock
}

// Kubeconfig is the path of the cluster's own kubeconfig.
func (c *Cluster) Kubeconfig() string { return filepath.Join(c.dir, "kubeconfig") }

func (c *Cluster) controlPlane() string { return c.Name + "-control-plane" }

// Create starts a cluster, and returns when kind does. Its nodes may not be ready yet, and ShareFairly
// must follow. After an error or an
// interruption nothing is left.
func (h Host) Create(ctx context.Context, o Options) (*Cluster, error) {
	c, err := h.claim(ctx)
	if err != nil {
		return nil, err
	}
	done := h.Log.Step("creating kind cluster %s with %s of %dm CPU",
		c.Name, plain.Count(1+o.Workers, "node"), AllocatableMilliCPU)
	limited, cancel := h.Patience.Limit(ctx, createLimit)
	defer cancel()
	err = c.start(limited, o)
	done()

	if errors.Is(err, context.DeadlineExceeded) {
		err = fmt.Errorf("%w (%s)", err, patience.Advice)
	} else if err != nil && strings.Contains(err.Error(), "could not find a log line") {
		err = fmt.Errorf("a node did not boot within kind's own limit of 30 s, which no flag raises; "+
			"try again when the host is less busy: %w", err)
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("create the cluster: %w", err), c.Delete())
	}
	return c, nil
}

// JoinNetworks does kindnet's work for a static network: each node gets its own range of pod addresses, and a route to
// those of the others.
func (c *Cluster) JoinNetworks(ctx context.Context, members []corev1.Node) error {
	return c.eachNode(ctx, func(ctx context.Context, node nodes.Node) error {
		return node.CommandContext(ctx, "sh", "-ec", networkScript(node.String(), members)).Run()
	})
}

const masquerade = "POSTROUTING -s 10.244.0.0/16 ! -d 10.244.0.0/16 -j MASQUERADE"

func networkScript(node string, members []corev1.Node) string {
	lines := []string{"iptables -t nat -C " + masquerade + " 2>/dev/null || iptables -t nat -A " + masquerade}
	for _, member := range members {
		pods := member.Spec.PodCIDR
		if member.Name != node {
			lines = append(lines, plain.Shell("ip", "route", "replace", pods, "via", member.Status.Addresses[0].Address))
		} else if len(members) > 1 { // the image holds the range of a first node
			lines = append(lines, plain.Shell("echo", fromsource.Network(pods))+" >"+fromsource.NetworkFile)
		}
	}
	return strings.Join(lines, "\n")
}

func (c *Cluster) eachNode(ctx context.Context, do func(context.Context, nodes.Node) error) error {
	all, err := c.Engine.Kind().ListNodes(c.Name)
	if err != nil {
		return withOutput(err)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, node := range all {
		group.Go(func() error { return withOutput(do(ctx, node)) })
	}
	return group.Wait()
}

// withOutput adds the end of what a command of kind's printed.
func withOutput(err error) error {
	if run := kindexec.RunErrorForError(err); run != nil {
		return fmt.Errorf("%w\n%s", err, plain.Cut(plain.LastLines(string(run.Output), 30), 4000))
	}
	return err
}

// ExportLogs saves the nodes' logs, as `kind export logs` does.
func (c *Cluster) ExportLogs(dir string) error {
	return withOutput(c.Engine.Kind().CollectLogs(c.Name, dir))
}

// deleteNodes names the cluster's own kubeconfig, or kind would rewrite the user's.
func (c *Cluster) deleteNodes() error {
	return withOutput(c.Engine.Kind().Delete(c.Name, c.Kubeconfig()))
}

// Delete removes the cluster. If that fails, the record of it stays for the next sweep.
func (c *Cluster) Delete() error {
	defer c.Log.Step("deleting kind cluster %s", c.Name)()
	err := c.deleteNodes()
	if err != nil {
		// Ctrl-C reaches the whole process group, and so the engine's command that kind was running.
		err = c.deleteNodes()
	}
	if err == nil {
		err = os.RemoveAll(c.dir)
	}
	return errors.Join(err, c.lock.Close())
}

// Running reports whether the control-plane node's container is up.
func (c *Cluster) Running(ctx context.Context) bool {
	ctx, cancel := c.Patience.Limit(ctx, 15*time.Second)
	defer cancel()
	state, err := c.Engine.Run(ctx, "inspect", "--format", "{{.State.Running}}", c.controlPlane())
	return err == nil && state == "true"
}
