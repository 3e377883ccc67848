// Package rig joins a proxy, a hold and a recorder around one namespace. Cases, `shoal hold` and users' Go tests
// all work through it.
package rig

import (
	"context"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"

	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/proxy"
	"github.com/helm-shoal/shoal/harness/internal/record"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
)

// Rig is one namespace under observation.
type Rig struct {
	*record.Recorder
	Client    *kube.Client
	Namespace string
	proxy     *proxy.Proxy
	owned     bool // Create made the namespace

	mu      sync.Mutex
	hold    *hold
	created []kube.Ref // through the proxy, outside the namespace
}

// Open starts to record a namespace, which need not exist yet.
func Open(ctx context.Context, client *kube.Client, namespace string) (*Rig, error) {
	recorder, err := record.Start(ctx, client, namespace)
	if err != nil {
		return nil, err
	}
	r := &Rig{Recorder: recorder, Client: client, Namespace: namespace}
	if r.proxy, err = proxy.Start(ctx, client.Config, observer{r}); err != nil {
		recorder.Stop()
		return nil, err
	}
	return r, nil
}

// Endpoint is where clients send their requests.
func (r *Rig) Endpoint() proxy.Endpoint { return r.proxy.Endpoint }

// Close stops the proxy and the recording, and lifts a hold's quota. It deletes nothing else.
func (r *Rig) Close(ctx context.Context) error {
	err := errors.Join(r.proxy.Close(), r.Disarm(ctx))
	r.Stop()
	return err
}

// Inspect hides the values of the Secrets among manifests, even if they never reach the cluster.
func (r *Rig) Inspect(manifests []byte) {
	objects, _ := kube.Decode(manifests) // Helm reports what is wrong with them
	for _, o := range objects {
		if o.GetKind() == "Secret" {
			r.Learn(o)
		}
	}
}

// Learn hides the values of a Secret.
func (r *Rig) Learn(secret *kube.Object) {
	for _, value := range kube.SecretValues(secret) {
		r.Secrets.Learn(value)
	}
}

// observer is the rig as the proxy sees it.
type observer struct{ *Rig }

// locate leaves out Helm's release records, which the timeline shows as the status of releases.
func (o observer) locate(change proxy.Change) (kube.Ref, bool) {
	t, err := o.Client.TypeAt(change.Resource)
	ref := kube.Ref{Type: t, Name: change.Name}
	if t.Namespaced {
		ref.Namespace = change.Namespace
	}
	return ref, err == nil && t.Kind != "Event" && !strings.HasPrefix(change.Name, "sh.helm.release.v1.")
}

func (o observer) Before(ctx context.Context, change proxy.Change) {
	ref, ok := o.locate(change)
	if !ok {
		return
	}
	if ref.Kind == "Secret" {
		o.Learn(change.Body)
	}
	if err := kube.IgnoreMissing(o.Watch(ref)); err != nil {
		o.Faultf("cannot watch %s: %v", ref, err)
	}
	if change.Method != http.MethodDelete {
		// Noted before it is sent, since a client that is cut off never shows the answer.
		if o.owned && ref.Namespace != o.Namespace {
			if existing, err := o.Client.Get(ctx, ref); err == nil && existing == nil {
				o.noteOutside(ref)
			}
		}
		o.delay(ctx, ref.String())
	}
}

func (o observer) After(change proxy.Change, status int) {
	ref, ok := o.locate(change)
	if !ok {
		return
	}
	e := timeline.Entry{Type: timeline.Request, Object: ref.String(), Status: "update"}
	if change.Method == http.MethodDelete {
		e.Status = "delete"
	} else if change.Method == http.MethodPost || status == http.StatusCreated {
		e.Status = "create"
	}
	if status >= http.StatusBadRequest {
		e.Text, e.Warning = strconv.Itoa(status)+" "+http.StatusText(status), status != http.StatusNotFound
	}
	o.Add(e)
	o.mu.Lock()
	h := o.hold
	o.mu.Unlock()
	if h != nil && h.caught.Load() && timeline.Glob(h.Object, e.Object) {
		o.liftQuota(h)
	}
}

// Discovering takes out a race that is no chart's: Helm asks for the kinds as soon as a CRD is established, and the
// API server lists the new kind a moment after that.
func (o observer) Discovering(ctx context.Context) {
	if err := o.Client.AwaitDiscovery(ctx, o.Watched()); err != nil && ctx.Err() == nil {
		o.Faultf("%v", err)
	}
}

func (o observer) Unreachable(err error) {
	o.Faultf("the API server did not answer: %v", err)
}
