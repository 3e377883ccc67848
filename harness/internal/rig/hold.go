package rig

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/record"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
)

const (
	defaultLimit = time.Minute
	// idleLimit applies when no workload has been sent. Helm sends no later batch while it is held, so no pod
	// can appear, and waiting for a symptom would only cost time.
	idleLimit = time.Second
	quotaName = "shoal-hold"
)

type hold struct {
	scenario.Hold
	onSeen         func(timeline.Entry)
	caught, lifted atomic.Bool
}

// Arm sets the hold for the first request that matches it. onSeen, if not nil, is called with the fact that
// ends the hold, and the request waits for it too.
func (r *Rig) Arm(ctx context.Context, spec scenario.Hold, onSeen func(timeline.Entry)) error {
	h := &hold{Hold: spec, onSeen: onSeen}
	r.mu.Lock()
	r.hold = h
	r.mu.Unlock()
	if spec.PodsMeanwhile == nil {
		return nil
	}
	quotas := r.Client.CoreV1().ResourceQuotas(r.Namespace)
	if _, err := quotas.Create(ctx, &corev1.ResourceQuota{
		ObjectMeta: metav1.ObjectMeta{Name: quotaName, Labels: map[string]string{record.FixtureLabel: "true"}},
		Spec:       corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: *resource.NewQuantity(int64(*spec.PodsMeanwhile), resource.DecimalSI)}},
	}, metav1.CreateOptions{}); err != nil {
		h.lifted.Store(apierrors.IsAlreadyExists(err)) // that one is another hold's
		return err
	}
	return kube.Until(ctx, time.Minute, func(ctx context.Context) error {
		quota, err := quotas.Get(ctx, quotaName, metav1.GetOptions{})
		if err == nil && len(quota.Status.Used) == 0 {
			return errors.New("the hold's quota is not in force")
		}
		return err
	})
}

// Disarm removes the hold, whether or not it has caught a request.
func (r *Rig) Disarm(ctx context.Context) error {
	r.mu.Lock()
	h := r.hold
	r.hold = nil
	r.mu.Unlock()
	return r.deleteQuota(ctx, h)
}

func (r *Rig) deleteQuota(ctx context.Context, h *hold) error {
	if h == nil || h.PodsMeanwhile == nil || h.lifted.Swap(true) {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 15*time.Second)
	defer cancel()
	return kube.IgnoreMissing(r.Client.CoreV1().ResourceQuotas(r.Namespace).Delete(ctx, quotaName, metav1.DeleteOptions{}))
}

func (r *Rig) liftQuota(h *hold) {
	if err := r.deleteQuota(context.Background(), h); err != nil {
		r.Faultf("cannot lift the hold's quota: %v", err)
	}
}

// delay blocks if the object is the one to hold.
func (r *Rig) delay(ctx context.Context, object string) {
	r.mu.Lock()
	h := r.hold
	r.mu.Unlock()
	if h == nil || !timeline.Glob(h.Object, object) || h.caught.Swap(true) {
		return
	}
	t := r.Timeline()
	limit := h.Limit.Or(defaultLimit)
	why := fmt.Sprintf("its limit of %s passed", limit)
	siblings := kube.MakesPods(kindOf(object)) // others of its kind may be on their way in the same batch
	if len(h.Until) > 0 && !r.hasWorkload() && !siblings {
		limit, why = min(limit, idleLimit), "no workload has been sent, so no symptom can appear"
	}
	t.Add(timeline.Entry{Type: timeline.Hold, Status: timeline.Began, Object: object})
	limited, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var seen timeline.Entry
	if t.Await(limited, func(entries []timeline.Entry) bool {
		return slices.ContainsFunc(h.Until, func(p timeline.Pattern) bool {
			i := p.Index(entries)
			if i >= 0 {
				seen = entries[i]
			}
			return i >= 0
		})
	}) {
		why = seen.Headline()
		if h.onSeen != nil {
			h.onSeen(seen)
		}
	} else if ctx.Err() != nil {
		why = "the client went away"
	}
	t.Add(timeline.Entry{Type: timeline.Hold, Status: timeline.Released, Object: object, Text: why})
}

func kindOf(object string) string {
	kind, _, _ := strings.Cut(object, "/")
	return kind
}

// hasWorkload counts a custom resource as one too, since an operator may make pods for it.
func (r *Rig) hasWorkload() bool {
	return slices.ContainsFunc(r.Existing(false), func(ref kube.Ref) bool {
		return kube.MakesPods(ref.Kind) || !ref.BuiltIn()
	}) || slices.ContainsFunc(r.Timeline().Entries(), func(e timeline.Entry) bool {
		return e.Type == timeline.Request && kube.MakesPods(kindOf(e.Object))
	})
}
