package rig

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

// announcements are the objects that a deployer is going to create without passing the proxy.
type announcements struct {
	mu       sync.Mutex
	made     bool
	expected map[kube.Ref]bool // true for those that did not exist before
	unserved []*kube.Object    // their kinds are not there yet
}

// Announce does for objects that will not pass the proxy what the proxy would: it watches them, hides their secrets,
// and notes those outside the namespace for cleaning up. An object whose CRD is yet to come is watched when that has.
func (r *Rig) Announce(ctx context.Context, objects []*kube.Object) error {
	a := &r.announced
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.made {
		a.made, a.expected = true, map[kube.Ref]bool{}
		r.Every(500*time.Millisecond, r.watchUnserved)
	}
	for _, o := range objects {
		if o.GetKind() == "Secret" {
			r.Learn(o)
		}
		ref, err := r.Client.RefOf(o, r.Namespace)
		if errors.Is(err, apiserver.ErrUnknownType) {
			a.unserved = append(a.unserved, o)
			continue
		}
		if err == nil {
			err = r.expect(ctx, ref)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// expect needs the lock of the announcements. An object with no name will get one from the server, and only the watch
// of a whole type in the case's namespace can see that.
func (r *Rig) expect(ctx context.Context, ref kube.Ref) error {
	if ref.Name == "" && ref.Namespace != r.Namespace {
		return nil
	}
	if err := apiserver.IgnoreMissing(r.Watch(ref)); err != nil || ref.Name == "" {
		return err
	}
	existing, err := r.Client.Get(ctx, ref)
	if err != nil {
		return err
	}
	r.announced.expected[ref] = r.announced.expected[ref] || existing == nil
	r.noteIfOutside(ctx, ref)
	return nil
}

// AnnounceKinds watches the case's namespace for those of the kinds that the cluster serves.
func (r *Rig) AnnounceKinds(kinds []string) error {
	for _, kind := range kinds {
		t, err := r.TypeNamed(kind)
		if err == nil && t.Namespaced {
			err = apiserver.IgnoreMissing(r.Watch(t.Ref(r.Namespace, "")))
		}
		if err != nil && !errors.Is(err, apiserver.ErrUnknownType) {
			return err
		}
	}
	return nil
}

// watchUnserved watches the announced objects whose kinds have arrived. All that exists of such a kind is new.
func (r *Rig) watchUnserved() {
	a := &r.announced
	a.mu.Lock()
	defer a.mu.Unlock()
	a.unserved = slices.DeleteFunc(a.unserved, func(o *kube.Object) bool {
		ref, err := r.Client.RefOf(o, r.Namespace)
		if err == nil {
			err = r.WatchNew(ref)
		}
		if err == nil {
			a.expected[ref] = ref.Name != ""
		} else if !errors.Is(err, apiserver.ErrUnknownType) && !apierrors.IsNotFound(err) {
			r.Faultf("cannot watch %s: %v", kube.Name(o), err)
		}
		return err == nil
	})
}

// Flush is the recorder's, once every announced object that can be watched is.
func (r *Rig) Flush(ctx context.Context, p timeline.Pattern) error {
	r.watchUnserved()
	return r.Recorder.Flush(ctx, p)
}

// Leftovers names what the case's deployers created and still exists, in order. It asks the server about each object,
// as the watches may be behind.
func (r *Rig) Leftovers(ctx context.Context) ([]string, error) {
	candidates, err := r.bypassed()
	if err != nil {
		return nil, err
	}
	left := map[types.UID]string{}
	for _, ref := range append(candidates, r.OfChart()...) {
		o, err := r.Client.Get(ctx, ref)
		if err != nil {
			return nil, err
		}
		if o != nil {
			left[o.GetUID()] = ref.String()
		}
	}
	return slices.Sorted(maps.Values(left)), nil
}

// bypassed lists what may have been created without passing the proxy: what was announced, and whatever else Helm's
// records name, since a chart need not render the same twice.
func (r *Rig) bypassed() ([]kube.Ref, error) {
	r.watchUnserved()
	a := &r.announced
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.made {
		return nil, nil
	}

	var refs []kube.Ref
	for ref, isNew := range a.expected {
		if isNew {
			refs = append(refs, ref)
		}
	}
	recorded, err := kube.Decode(r.Manifests())
	if err != nil {
		return nil, err
	}
	for _, o := range recorded {
		ref, err := r.Client.RefOf(o, r.Namespace)
		if err != nil && !errors.Is(err, apiserver.ErrUnknownType) {
			return nil, err
		}
		if _, announced := a.expected[ref]; err == nil && !announced && ref.Name != "" {
			refs = append(refs, ref)
		}
	}
	return refs, nil
}
