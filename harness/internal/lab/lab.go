// Package lab provides a cluster that is ready for cases: a new one, a kept one, or the user's own, with the
// images and add-ons that they need.
package lab

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helm-shoal/shoal/harness/internal/addon"
	"github.com/helm-shoal/shoal/harness/internal/cluster"
	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/progress"
	"github.com/helm-shoal/shoal/harness/internal/rig"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
	"github.com/helm-shoal/shoal/harness/internal/store"
)

// Options choose the cluster. The zero value is a kind cluster with images from $SHOAL_IMAGES, or published ones.
type Options struct {
	Images       string // the name of a source
	Registry     string
	NodeImage    string
	KubeBinaries string
	Workers      int    // for a cluster that has to be created
	Kubeconfig   string // the user's own cluster, in place of kind
	// Shared takes a kept cluster as it is, without clearing what earlier runs left there.
	Shared bool
	Log    *progress.Log
}

// Needs is what cases ask of a cluster.
type Needs struct {
	Addons       []scenario.Addon
	Images       []string // published references
	WorkerImages []string // those that the worker nodes need as well
	LocalImages  []string // in the host's engine
}

// Lab is a cluster in use.
type Lab struct {
	Client *kube.Client
	Addons *addon.Manager
	Images image.Builder
	Log    *progress.Log
	// Main is the node that runs the add-ons, or "" if the user's cluster has several. Workers are kept empty.
	Main    string
	Workers []string
	Version string // of Kubernetes
	Engine  cluster.Engine
	Kind    *cluster.Cluster // nil on the user's own cluster

	kubeconfig string
	origin     string
	unlock     func()
	mu         sync.Mutex
	loaded     Needs
	namespaces []string // of cases, on the user's own cluster
}

// Builder checks the options and returns what makes their images, for nodes of the given architecture.
func (o Options) Builder(arch string) (image.Builder, error) {
	source, err := image.ParseSource(cmp.Or(o.Images, os.Getenv("SHOAL_IMAGES"), string(image.Published)))
	switch {
	case err != nil:
	case o.KubeBinaries != "" && (source != image.FromSource || o.NodeImage != ""):
		err = errors.New("--kube-binaries builds a node image from source: it needs --images source, and no --node-image")
	case o.KubeBinaries != "":
		err = image.CheckKubeBinaries(o.KubeBinaries)
	case o.Registry != "":
		err = image.CheckRegistry(o.Registry)
	}
	return image.Builder{
		Table: image.Table{Source: source, Registry: o.Registry}, Arch: arch, Log: o.Log, KubeBinaries: o.KubeBinaries,
	}, fault.Input(err)
}

// Prefetch does the part of set-up that needs the network and no engine.
func Prefetch(ctx context.Context, images image.Builder, needs Needs, node bool) error {
	if node && images.Source == image.FromSource {
		if _, err := images.NodeFiles(ctx); err != nil {
			return fmt.Errorf("build the node image: %w", err)
		}
	}
	if _, err := images.Archives(ctx, needs.AllImages()); err != nil {
		return err
	}
	return addon.Fetch(ctx, images.Log, needs.Addons)
}

// AllImages lists the published references of every image, those of the add-ons included.
func (n Needs) AllImages() []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.Concat(addon.Images(n.Addons), n.Images, n.WorkerImages))))
}

// Open gets the cluster and provides what is needed. After an error nothing is left.
func Open(ctx context.Context, o Options, needs Needs) (*Lab, error) {
	l := &Lab{Log: o.Log, kubeconfig: o.Kubeconfig}
	var err error
	if l.Images, err = o.Builder(runtime.GOARCH); err != nil {
		return nil, err
	}
	if o.Kubeconfig == "" {
		if err := l.openKind(ctx, o, needs); err != nil {
			return nil, err
		}
	} else if o.Registry == "" && slices.ContainsFunc(needs.AllImages(), func(ref string) bool { return l.Images.Reference(ref) != ref }) {
		return nil, fault.Inputf("your cluster cannot pull the images that Shoal builds: run `shoal images push REGISTRY`, then add --registry REGISTRY")
	}
	if err = l.connect(ctx); err == nil && l.Kind != nil && l.Kind.Kept() && !o.Shared {
		_, err = rig.Sweep(ctx, l.Client)
	}
	if err == nil {
		err = l.Provide(ctx, needs)
	}
	if err != nil {
		return nil, errors.Join(err, l.Close(ctx, false))
	}
	return l, nil
}

func (l *Lab) openKind(ctx context.Context, o Options, needs Needs) (err error) {
	if l.Engine, err = cluster.FindEngine(ctx); err != nil {
		return err
	}
	l.Images.Arch = l.Engine.Arch()
	if _, err := cluster.Sweep(ctx, l.Engine, l.Log, false); err != nil {
		return err
	}
	l.origin = fmt.Sprintf("%q", []string{string(l.Images.Source), o.Registry, o.NodeImage, o.KubeBinaries})
	if l.Kind, err = cluster.FindKept(ctx, l.Engine, l.Log, l.origin, o.Shared); err != nil {
		return err
	}
	if l.Kind != nil {
		l.Log.Printf("using the kept cluster %s", l.Kind.Name)
	} else if err := l.createKind(ctx, o, needs); err != nil {
		return err
	}
	l.kubeconfig = l.Kind.Kubeconfig()
	return nil
}

func (l *Lab) createKind(ctx context.Context, o Options, needs Needs) error {
	if err := Prefetch(ctx, l.Images, needs, o.NodeImage == ""); err != nil {
		return err
	}
	archives, err := l.Images.Archives(ctx, needs.AllImages())
	if err != nil {
		return err
	}
	l.loaded.Images = needs.AllImages()
	l.Kind, err = cluster.Create(ctx, l.Engine, cluster.Options{Images: l.Images, NodeImage: o.NodeImage, Workers: o.Workers, Preload: archives})
	return err
}

func (l *Lab) connect(ctx context.Context) (err error) {
	if l.Client, err = kube.Connect(l.kubeconfig); err != nil {
		return fault.Input(err)
	}
	if l.Kind == nil {
		if err := l.lockServer(ctx); err != nil {
			return err
		}
	}
	l.Addons = &addon.Manager{Client: l.Client, Images: l.Images.Table, Log: l.Log}
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	nodes, err := l.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil && l.Kind != nil {
		return fmt.Errorf("cluster %s does not answer; `shoal down` removes it: %w", l.Kind.Name, err)
	} else if err != nil {
		return fmt.Errorf("the cluster does not answer: %w", err)
	}
	for _, node := range nodes.Items {
		if l.Kind != nil && slices.ContainsFunc(node.Spec.Taints, func(t corev1.Taint) bool { return t.Key == cluster.LaneKey }) {
			l.Workers = append(l.Workers, node.Name)
		} else if l.Version = node.Status.NodeInfo.KubeletVersion; l.Kind != nil || len(nodes.Items) == 1 {
			l.Main = node.Name
		}
	}
	return nil
}

// lockServer makes runs from this host take turns on the user's cluster, since each removes the add-ons that it installed.
func (l *Lab) lockServer(ctx context.Context) error {
	locks, err := store.Dir("locks")
	if err != nil {
		return err
	}
	defer l.Log.Step("taking this host's turn on %s", l.Client.Config.Host)()
	l.unlock, err = store.Lock(ctx, filepath.Join(locks, store.Key(l.Client.Config.Host)))
	return err
}

// Clear removes from the user's cluster everything that is marked as Shoal's, whichever run left it.
func Clear(ctx context.Context, o Options) error {
	l, err := Open(ctx, o, Needs{})
	if err != nil {
		return err
	}
	if l.namespaces, err = rig.Sweep(ctx, l.Client); err == nil {
		err = l.Addons.Adopt(ctx)
	}
	return errors.Join(err, l.Close(ctx, false))
}

// Provide loads images and starts add-ons. What is there already costs nothing.
func (l *Lab) Provide(ctx context.Context, needs Needs) error {
	addons := slices.Clone(needs.Addons)
	if l.Kind == nil {
		if len(needs.LocalImages) > 0 {
			return fault.Inputf("local images can be loaded only into Shoal's own kind cluster; push %s to a registry", plain.List(needs.LocalImages))
		}
		// The cases that need such an add-on are skipped.
		addons = slices.DeleteFunc(addons, func(a scenario.Addon) bool {
			conflict, err := l.Addons.Conflict(ctx, []scenario.Addon{a})
			return conflict != "" && err == nil
		})
	} else if err := l.load(ctx, needs); err != nil {
		return err
	}
	return l.Addons.Ensure(ctx, addons)
}

func (l *Lab) load(ctx context.Context, needs Needs) (err error) {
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
	l.loaded = Needs{
		Images: append(l.loaded.Images, needs.AllImages()...), WorkerImages: append(l.loaded.WorkerImages, needs.WorkerImages...),
		LocalImages: append(l.loaded.LocalImages, local...),
	}
	return nil
}

func without(all, done []string) []string {
	return slices.DeleteFunc(slices.Clone(all), func(s string) bool { return slices.Contains(done, s) })
}

// Kubeconfig is the path of the cluster's kubeconfig.
func (l *Lab) Kubeconfig() string { return l.kubeconfig }

// Kubectl is a command for the user that looks into the cluster.
func (l *Lab) Kubectl(args ...string) string {
	return cluster.UserCommand(append([]string{"kubectl", "--kubeconfig", l.kubeconfig}, args...)...)
}

// NewRig gives a case its namespace, on the given node if that is a worker, with what the add-ons keep for it.
func (l *Lab) NewRig(ctx context.Context, name, node string, addons []scenario.Addon) (*rig.Rig, error) {
	var annotations map[string]string
	if slices.Contains(l.Workers, node) {
		annotations = map[string]string{
			"scheduler.alpha.kubernetes.io/node-selector":      "kubernetes.io/hostname=" + node,
			"scheduler.alpha.kubernetes.io/defaultTolerations": `[{"key":"` + cluster.LaneKey + `","operator":"Exists"}]`,
		}
	}
	r, err := rig.Create(ctx, l.Client, name, annotations)
	if err != nil {
		return nil, err
	}
	if l.Kind == nil {
		l.mu.Lock()
		l.namespaces = append(l.namespaces, r.Namespace)
		l.mu.Unlock()
	}
	if err := l.Addons.Admit(ctx, addons, r.Namespace); err != nil {
		return nil, errors.Join(err, r.Close(ctx), r.Destroy(context.WithoutCancel(ctx)))
	}
	return r, nil
}

// Destroy removes a case whose rig is closed, with what the add-ons kept for it.
func (l *Lab) Destroy(ctx context.Context, r *rig.Rig, addons []scenario.Addon) error {
	if err := r.Destroy(ctx); err != nil {
		return err
	}
	return l.Addons.Dismiss(ctx, addons, r.Namespace)
}

// Disposable reports whether the cluster is about to be deleted, so that nothing in it needs cleaning up.
func (l *Lab) Disposable() bool { return l.Kind != nil && !l.Kind.Kept() }

// Close deletes a new cluster, lets go of a kept one, and takes from the user's own what Shoal put there. With
// keep, everything stays. It goes on after ctx has ended.
func (l *Lab) Close(ctx context.Context, keep bool) error {
	if l.Kind != nil {
		var err error
		if keep {
			err = l.Kind.Keep(l.origin)
		}
		return errors.Join(err, l.Kind.Release())
	}
	if l.unlock != nil {
		defer l.unlock()
	}
	if keep || l.Version == "" {
		return nil
	}
	defer l.Log.Step("removing what Shoal added to the cluster")()
	ctx = context.WithoutCancel(ctx)
	if err := l.Client.Healthy(ctx); err != nil {
		return fmt.Errorf("the cluster does not answer, so the objects labelled shoal.local/owned are still there: %w", err)
	}
	// Flux and the CSI driver must outlive the namespaces whose finalizers and mounts they clear.
	err := kube.Until(ctx, 3*time.Minute, func(ctx context.Context) error {
		for _, name := range l.namespaces {
			if _, err := l.Client.CoreV1().Namespaces().Get(ctx, name, metav1.GetOptions{}); err == nil || kube.IgnoreMissing(err) != nil {
				return cmp.Or(err, fmt.Errorf("namespace %s is still there", name))
			}
		}
		return nil
	})
	return errors.Join(err, l.Addons.Remove(ctx))
}
