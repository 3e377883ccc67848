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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	kind "sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	kindexec "sigs.k8s.io/kind/pkg/exec"
	kindlog "sigs.k8s.io/kind/pkg/log"

	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/proc"
	"github.com/helm-shoal/shoal/harness/internal/progress"
)

const createLimit = 10 * time.Minute

// Options say what cluster to create.
type Options struct {
	Images    image.Builder
	NodeImage string // in place of the one that Images gives
	Workers   int
	Preload   []image.Archive // for the control-plane node
}

// Cluster is a kind cluster that this process has locked.
type Cluster struct {
	Name string
	dir  string
	lock *flock.Flock
	log  *progress.Log
}

func provider(options ...kind.ProviderOption) *kind.Provider {
	return kind.NewProvider(append(options, kind.ProviderWithDocker())...)
}

// Kubeconfig is the path of the cluster's own kubeconfig.
func (c *Cluster) Kubeconfig() string { return filepath.Join(c.dir, "kubeconfig") }

// Create starts a cluster and reads its nodes' CPU back. After an error or an interruption nothing is left.
func Create(ctx context.Context, engine Engine, o Options) (*Cluster, error) {
	if engine.NCPU*1000 < allocatableMilliCPU {
		return nil, fmt.Errorf("the container engine has %d CPU and a node needs 2; give it more", engine.NCPU)
	}
	node := o.NodeImage
	if node == "" {
		var err error
		if node, err = o.Images.Node(ctx); err != nil {
			return nil, err
		}
	}
	c, err := claim(ctx, engine, o.Images.Log)
	if err != nil {
		return nil, err
	}
	done := c.log.Step("creating kind cluster %s with %d node(s) of %dm CPU", c.Name, 1+o.Workers, allocatableMilliCPU)
	limited, cancel := context.WithTimeout(ctx, createLimit)
	defer cancel()
	if err = c.start(limited, engine, o, node); err == nil {
		err = c.prepare(limited, o)
	}
	done()
	if err != nil {
		return nil, errors.Join(fmt.Errorf("create the cluster: %w", err), c.Delete())
	}
	return c, nil
}

// create stops kind, whose Create takes no context, by deleting the nodes from under it.
func (c *Cluster) create(ctx context.Context, engine Engine, o Options, node string, logger kindlog.Logger) error {
	result := make(chan error, 1)
	go func() {
		result <- provider(kind.ProviderWithLogger(logger)).Create(c.Name, kind.CreateWithV1Alpha4Config(config(engine, o)), kind.CreateWithNodeImage(node),
			kind.CreateWithKubeconfigPath(c.Kubeconfig()), kind.CreateWithRetain(true))
	}()
	select {
	case err := <-result:
		return withOutput(err)
	case <-ctx.Done():
	}
	for giveUp := time.After(30 * time.Second); ; {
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

// withOutput adds the end of what a command of kind's printed.
func withOutput(err error) error {
	if run := kindexec.RunErrorForError(err); run != nil {
		lines := strings.Split(strings.TrimSpace(string(run.Output)), "\n")
		return fmt.Errorf("%w\n%s", err, plain.Cut(strings.Join(lines[max(0, len(lines)-30):], "\n"), 4000))
	}
	return err
}

// prepare waits until each node has registered with the right CPU, evens out the weights, and joins the nodes' pod networks.
func (c *Cluster) prepare(ctx context.Context, o Options) error {
	client, err := kube.Connect(c.Kubeconfig())
	if err != nil {
		return err
	}
	var members []corev1.Node
	err = kube.Until(ctx, 2*time.Minute, func(ctx context.Context) error {
		list, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		if members = list.Items; len(members) != 1+o.Workers {
			return fmt.Errorf("%d of %d nodes have registered", len(members), 1+o.Workers)
		}
		for _, node := range members {
			if cpu := node.Status.Allocatable.Cpu().MilliValue(); cpu != allocatableMilliCPU {
				return fmt.Errorf("node %s offers %dm CPU, not %dm", node.Name, cpu, allocatableMilliCPU)
			}
			if o.Workers > 0 && node.Spec.PodCIDR == "" {
				return fmt.Errorf("node %s has no pod range", node.Name)
			}
		}
		return nil
	})
	if err == nil {
		err = c.shareFairly(ctx)
	}
	if err != nil || !o.staticNetwork() {
		return err
	}
	return c.eachNode(ctx, func(ctx context.Context, node nodes.Node) error {
		script := "iptables -t nat -A POSTROUTING -s 10.244.0.0/16 ! -d 10.244.0.0/16 -j MASQUERADE\n"
		for _, member := range members {
			if member.Name != node.String() {
				script += plain.Shell("ip", "route", "replace", member.Spec.PodCIDR, "via", member.Status.Addresses[0].Address) + "\n"
			} else if o.Workers > 0 {
				script += plain.Shell("echo", image.Network(member.Spec.PodCIDR)) + " >" + image.NetworkFile + "\n"
			}
		}
		return node.CommandContext(ctx, "sh", "-ec", script).Run()
	})
}

func (c *Cluster) eachNode(ctx context.Context, do func(context.Context, nodes.Node) error) error {
	all, err := provider().ListNodes(c.Name)
	if err != nil {
		return withOutput(err)
	}
	group, ctx := errgroup.WithContext(ctx)
	for _, node := range all {
		group.Go(func() error { return withOutput(do(ctx, node)) })
	}
	return group.Wait()
}

// ExportLogs saves the nodes' logs, as `kind export logs` does.
func (c *Cluster) ExportLogs(dir string) error {
	return withOutput(provider().CollectLogs(c.Name, dir))
}

// deleteNodes names the cluster's own kubeconfig, or kind would rewrite the user's.
func (c *Cluster) deleteNodes() error {
	return withOutput(provider().Delete(c.Name, c.Kubeconfig()))
}

// Delete removes the cluster. If that fails, the record of it stays for the next sweep.
func (c *Cluster) Delete() error {
	defer c.log.Step("deleting kind cluster %s", c.Name)()
	err := c.deleteNodes()
	if err != nil {
		// Ctrl-C reaches the whole process group, and so the docker command that kind was running.
		err = c.deleteNodes()
	}
	if err == nil {
		err = os.RemoveAll(c.dir)
	}
	return errors.Join(err, c.lock.Close())
}

// Running reports whether the control-plane node's container is up.
func (c *Cluster) Running(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	state, err := proc.Run(ctx, "docker", "inspect", "--format", "{{.State.Running}}", c.Name+"-control-plane")
	return err == nil && state == "true"
}
