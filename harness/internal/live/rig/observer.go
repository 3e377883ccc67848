package rig

import (
	"context"
	"net/http"
	"strconv"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/live/proxy"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/release"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

// observer is the rig as the proxy sees it.
type observer struct{ *Rig }

// Before starts the object's watch, and applies the hold or the disturbance. What it returns records the request.
func (o observer) Before(ctx context.Context, change proxy.Change) (proxy.Answered, error) {
	if o.cutOff.Load() {
		return nil, errCutOff
	}
	// The timeline shows these two in other ways.
	if change.Resource.Resource == "events" || strings.HasPrefix(change.Name, release.SecretPrefix) {
		return func(int) error { return nil }, nil
	}
	t, err := o.Client.TypeAt(change.Resource)
	if err != nil {
		return func(status int) error {
			if status != http.StatusNotFound {
				o.Faultf("cannot watch %s/%s, so the record has a gap: %v", change.Resource.Resource, change.Name, err)
			}
			return nil
		}, nil
	}

	ref := t.Ref(change.Namespace, change.Name)
	if ref.Kind == "Secret" {
		o.Learn(change.Body)
	}
	if err := apiserver.IgnoreMissing(o.Watch(ref)); err != nil {
		o.Faultf("cannot watch %s: %v", ref, err)
	}
	var held *hold
	if change.Method != http.MethodDelete {
		// Noted before it is sent, since a client that is cut off never shows the answer.
		o.noteIfOutside(ctx, ref)
		held = o.delay(ctx, ref.String())
	}

	after, err := o.disturb(ctx, ref.String(), change.Method == http.MethodDelete)

	return func(status int) error {
		o.Add(requestEntry(ref, change.Method, status))
		if err := o.liftQuota(context.WithoutCancel(ctx), held); err != nil {
			o.Faultf("cannot lift the hold's quota: %v", err)
		}
		return after()
	}, err
}

func requestEntry(ref kube.Ref, method string, status int) timeline.Entry {
	e := timeline.Entry{Type: timeline.Request, Object: ref.String(), Status: timeline.Update}
	if method == http.MethodDelete {
		e.Status = timeline.Delete
	} else if method == http.MethodPost || status == http.StatusCreated {
		e.Status = timeline.Create
	}
	if status >= http.StatusBadRequest {
		e.Text, e.Warning = strconv.Itoa(status)+" "+http.StatusText(status), status != http.StatusNotFound
	}
	return e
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
