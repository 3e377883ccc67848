// Package addon installs what scenarios need in a cluster. An add-on is ready when it has done its job once.
package addon

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/progress"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
)

// definition describes one add-on.
type definition struct {
	namespace string
	needs     scenario.Addon
	images    []string    // names in the image table
	upstream  [][2]string // folders of pinned modules: the program's name and the path
	install   func(context.Context, *site) error
	prove     func(context.Context, *site) error
	// admit prepares a case's namespace, and dismiss clears what that left outside it. Either may be nil.
	admit, dismiss func(ctx context.Context, s *site, namespace string) error
}

var definitions = map[scenario.Addon]definition{
	scenario.CSI: csi, scenario.Flux: flux, scenario.FluxCancel: fluxCancel,
	scenario.Postgres: postgres, scenario.Storage: storage, scenario.KeyVault: keyVault,
}

// withNeeds adds what the add-ons depend on, and drops repeats.
func withNeeds(addons []scenario.Addon) []scenario.Addon {
	return slices.DeleteFunc(slices.Clone(scenario.Addons), func(a scenario.Addon) bool {
		return !slices.ContainsFunc(addons, func(wanted scenario.Addon) bool { return wanted == a || definitions[wanted].needs == a })
	})
}

// Images lists the published references of the add-ons' images.
func Images(addons []scenario.Addon) []string {
	var refs []string
	for _, a := range withNeeds(addons) {
		for _, name := range definitions[a].images {
			refs = append(refs, image.PublishedAs(name))
		}
	}
	return refs
}

// Fetch caches the upstream files that the add-ons are installed from. It needs no cluster.
func Fetch(ctx context.Context, log *progress.Log, addons []scenario.Addon) error {
	for _, a := range withNeeds(addons) {
		for _, u := range definitions[a].upstream {
			if _, err := image.Upstream(ctx, log, u[0], u[1]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Manager installs add-ons into one cluster. It never changes an object that is there already.
type Manager struct {
	Client *kube.Client
	Images image.Table
	Log    *progress.Log

	mu      sync.Mutex
	ready   map[scenario.Addon]func() error
	created []kube.Ref
}

// Ensure starts the add-ons together and returns when all of them work.
func (m *Manager) Ensure(ctx context.Context, addons []scenario.Addon) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, a := range withNeeds(addons) {
		group.Go(m.starter(ctx, a))
	}
	return group.Wait()
}

func (m *Manager) starter(ctx context.Context, a scenario.Addon) func() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.ready == nil {
		m.ready = map[scenario.Addon]func() error{}
	}
	if m.ready[a] == nil {
		m.ready[a] = sync.OnceValue(func() error {
			if err := m.start(ctx, a); err != nil {
				return fmt.Errorf("add-on %s is not ready: %w", a, err)
			}
			return nil
		})
	}
	return m.ready[a]
}

// provenAnnotation on an add-on's namespace saves a kept cluster from installing and proving it again.
const provenAnnotation = "shoal.local/proven"

func (m *Manager) start(ctx context.Context, a scenario.Addon) error {
	d := definitions[a]
	s := &site{m, d}
	namespace, err := m.Client.CoreV1().Namespaces().Get(ctx, d.namespace, metav1.GetOptions{})
	if err == nil && namespace.Annotations[provenAnnotation] != "" {
		return s.awaitWorkloads(ctx)
	}
	defer m.Log.Step("starting add-on %s", a)()
	if err := s.create(ctx, fmt.Appendf(nil, "{apiVersion: v1, kind: Namespace, metadata: {name: %s}}", d.namespace)); err != nil {
		return err
	}
	if d.needs != "" {
		if err := m.starter(ctx, d.needs)(); err != nil {
			return err
		}
	}
	for _, step := range []func(context.Context, *site) error{d.install, func(ctx context.Context, s *site) error { return s.awaitWorkloads(ctx) }, d.prove} {
		if err := step(ctx, s); err != nil {
			return err
		}
	}
	t, err := m.Client.TypeNamed("Namespace")
	if err != nil {
		return err
	}
	return m.Client.Merge(ctx, kube.Ref{Type: t, Name: d.namespace}, fmt.Sprintf(`{"metadata":{"annotations":{%q:"true"}}}`, provenAnnotation))
}

// Admit gives a namespace what the add-ons keep for each user: a database, credentials for the vault.
func (m *Manager) Admit(ctx context.Context, addons []scenario.Addon, namespace string) error {
	for _, a := range withNeeds(addons) {
		if d := definitions[a]; d.admit != nil {
			if err := d.admit(ctx, &site{m, d}, namespace); err != nil {
				return fmt.Errorf("add-on %s: %w", a, err)
			}
		}
	}
	return nil
}

// Dismiss undoes Admit for a namespace that is being deleted.
func (m *Manager) Dismiss(ctx context.Context, addons []scenario.Addon, namespace string) (err error) {
	for _, a := range addons {
		if d := definitions[a]; d.dismiss != nil {
			err = errors.Join(err, d.dismiss(ctx, &site{m, d}, namespace))
		}
	}
	return err
}

// Adopt makes Remove take the add-ons of earlier runs too.
func (m *Manager) Adopt(ctx context.Context) error {
	for _, kind := range []string{"Namespace", "CustomResourceDefinition", "ClusterRole", "ClusterRoleBinding", "CSIDriver", "StorageClass"} {
		t, err := m.Client.TypeNamed(kind)
		if err != nil {
			return err
		}
		list, err := m.Client.Objects(t, "").List(ctx, metav1.ListOptions{LabelSelector: labels.FormatLabels(kube.Owned())})
		if err != nil {
			return err
		}
		for _, o := range list.Items {
			m.created = append(m.created, kube.Ref{Type: t, Name: o.GetName()})
		}
	}
	return nil
}

// Namespaces lists where the add-ons run.
func Namespaces(addons []scenario.Addon) []string {
	var namespaces []string
	for _, a := range withNeeds(addons) {
		namespaces = append(namespaces, definitions[a].namespace)
	}
	return namespaces
}

// Conflict says why one of the add-ons cannot run beside what the cluster has, or is "".
func (m *Manager) Conflict(ctx context.Context, addons []scenario.Addon) (string, error) {
	for _, c := range []struct {
		addon  scenario.Addon
		theirs marker
		why    string
	}{
		{scenario.FluxCancel, fluxMarker, "the cluster has a Flux of its own, whose feature gates Shoal does not change"},
		{scenario.KeyVault, csiMarker, "the cluster has a CSI driver of its own, whose Azure provider Shoal must not replace"},
	} {
		if slices.Contains(addons, c.addon) {
			if theirs, err := m.foreign(ctx, c.theirs); theirs || err != nil {
				return c.why, err
			}
		}
	}
	return "", nil
}

// marker is the cluster-wide object that shows that some software is installed.
type marker struct{ kind, name string }

// foreign reports whether someone other than Shoal installed it.
func (m *Manager) foreign(ctx context.Context, k marker) (bool, error) {
	t, err := m.Client.TypeNamed(k.kind)
	if err != nil {
		return false, err
	}
	o, err := m.Client.Get(ctx, kube.Ref{Type: t, Name: k.name})
	return o != nil && !kube.IsOwned(o), err
}

// Remove deletes what this manager created, and waits until it is gone.
func (m *Manager) Remove(ctx context.Context) error {
	m.mu.Lock()
	created := slices.Clone(m.created)
	m.mu.Unlock()
	// Namespaces go first, while the CRDs and permissions that their clean-up needs are still there.
	for _, namespaces := range []bool{true, false} {
		batch := slices.DeleteFunc(slices.Clone(created), func(r kube.Ref) bool { return r.Namespaced || namespaces != (r.Kind == "Namespace") })
		for _, ref := range batch {
			if err := m.Client.Delete(ctx, ref); err != nil {
				return err
			}
		}
		if err := kube.Until(ctx, readyLimit, func(ctx context.Context) error { return m.Client.Gone(ctx, batch...) }); err != nil {
			return err
		}
	}
	return nil
}
