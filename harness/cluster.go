package harness

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/e2e-framework/klient"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/support"

	"github.com/helm-shoal/shoal/harness/internal/live/lab"
	"github.com/helm-shoal/shoal/harness/internal/live/runner"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/sys/progress"
	"github.com/helm-shoal/shoal/harness/internal/trial/run"
)

// Addon is something that the cluster runs for tests. It is ready when it has done its job once.
type Addon string

// The add-ons.
const (
	CSI      Addon = Addon(scenario.CSI)      // the Secrets Store CSI driver, with the provider "shoal"
	Flux     Addon = Addon(scenario.Flux)     // source-, kustomize- and helm-controller, for Flux objects of your own
	Postgres Addon = Addon(scenario.Postgres) // PostgreSQL, with a database named after each case's namespace
	Storage  Addon = Addon(scenario.Storage)  // a default storage class
)

// Cluster is a kind cluster whose nodes have 1900m CPU. Pass it to envfuncs.CreateCluster. It has a kubeconfig of
// its own, and uses a cluster that `shoal up` has kept if one is free.
type Cluster struct {
	// Workers is the number of further nodes. Each lets one more scenario that sets freeCPU run at the same time.
	Workers int

	nodeImage string
	lab       *lab.Lab
	runner    *runner.Runner
}

var _ support.E2EClusterProviderWithImageLoader = (*Cluster)(nil)

var errNotCreated = errors.New("the cluster has not been created; add envfuncs.CreateCluster to the environment's " +
	"Setup")

// WithName does nothing. Shoal names its clusters itself, so that two runs cannot collide.
func (c *Cluster) WithName(string) support.E2EClusterProvider { return c }

// WithVersion takes a kind node image, for another version of Kubernetes.
func (c *Cluster) WithVersion(nodeImage string) support.E2EClusterProvider {
	c.nodeImage = nodeImage
	return c
}

// WithPath does nothing, since kind is linked in and is no command.
func (c *Cluster) WithPath(string) support.E2EClusterProvider { return c }

// WithOpts applies e2e-framework options.
func (c *Cluster) WithOpts(options ...support.ClusterOpts) support.E2EClusterProvider {
	for _, option := range options {
		option(c)
	}
	return c
}

// SetDefaults does nothing, since the zero Cluster is ready for use.
func (c *Cluster) SetDefaults() support.E2EClusterProvider { return c }

// Create starts the cluster and returns the path of its kubeconfig. Progress goes to standard error.
func (c *Cluster) Create(ctx context.Context, args ...string) (string, error) {
	if len(args) > 0 {
		return "", errors.New("a Shoal cluster takes no arguments of the kind command")
	}
	l, err := lab.Open(ctx, lab.Options{NodeImage: c.nodeImage, Workers: c.Workers, Log: progress.New(os.Stderr)},
		lab.Needs{})
	if err != nil {
		return "", err
	}
	c.lab, c.runner = l, run.NewRunner(l, runner.Options{})
	return l.Kubeconfig(), nil
}

// CreateWithConfig is Create if configFile is "". Shoal writes kind's configuration itself, to fix the nodes' CPU.
func (c *Cluster) CreateWithConfig(ctx context.Context, configFile string) (string, error) {
	if configFile != "" {
		return "", errors.New("a Shoal cluster takes no kind configuration")
	}
	return c.Create(ctx)
}

// GetKubeconfig returns the path of the kubeconfig, or "" before Create.
func (c *Cluster) GetKubeconfig() string {
	if c.lab == nil {
		return ""
	}
	return c.lab.Kubeconfig()
}

// GenerateKubeconfig is GetKubeconfig with an error before Create.
func (c *Cluster) GenerateKubeconfig(...string) (string, error) {
	if c.lab == nil {
		return "", errNotCreated
	}
	return c.lab.Kubeconfig(), nil
}

// GetKubectlContext returns the context's name in the kubeconfig, or "" before Create.
func (c *Cluster) GetKubectlContext() string {
	if c.lab == nil {
		return ""
	}
	return "kind-" + c.lab.Kind.Name
}

// KubernetesRestConfig returns the configuration for client-go, or nil before Create.
func (c *Cluster) KubernetesRestConfig() *rest.Config {
	if c.lab == nil {
		return nil
	}
	return rest.CopyConfig(c.lab.Client.Config)
}

// WaitForControlPlane returns nil once the API server is ready, which it is after Create.
func (c *Cluster) WaitForControlPlane(ctx context.Context, _ klient.Client) error {
	return c.with(func(l *lab.Lab) error { return l.Client.Healthy(ctx) })
}

// LoadImage copies an image of the local container engine into the nodes.
func (c *Cluster) LoadImage(ctx context.Context, image string, _ ...string) error {
	return c.with(func(l *lab.Lab) error { return l.Kind.LoadLocal(ctx, []string{image}) })
}

// LoadImageArchive copies the images of a `docker save` archive into the nodes.
func (c *Cluster) LoadImageArchive(ctx context.Context, archive string, _ ...string) error {
	return c.with(func(l *lab.Lab) error { return l.Kind.LoadArchive(ctx, archive) })
}

// ExportLogs saves the nodes' logs into a folder.
func (c *Cluster) ExportLogs(_ context.Context, dir string) error {
	return c.with(func(l *lab.Lab) error { return l.Kind.ExportLogs(dir) })
}

// Destroy deletes the cluster, unless it is a kept one.
func (c *Cluster) Destroy(ctx context.Context) error {
	return c.with(func(l *lab.Lab) error {
		c.lab = nil
		return l.Close(ctx, false)
	})
}

func (c *Cluster) with(do func(*lab.Lab) error) error {
	if c.lab == nil {
		return errNotCreated
	}
	return do(c.lab)
}

// StartAddons is a set-up step that starts add-ons, and returns when they work.
func (c *Cluster) StartAddons(addons ...Addon) env.Func {
	return func(ctx context.Context, _ *envconf.Config) (context.Context, error) {
		needs := lab.Needs{}
		for _, a := range addons {
			if !slices.Contains(scenario.Addons, scenario.Addon(a)) {
				return ctx, fmt.Errorf("unknown add-on %q", a)
			}
			needs.Addons = append(needs.Addons, scenario.Addon(a))
		}
		return ctx, c.with(func(l *lab.Lab) error { return l.Provide(ctx, needs) })
	}
}
