package record

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
)

const markReason = "ShoalMark"

// Flush returns when the watches that could report the fact have caught up with the server, so that "never" is not
// the silence of a watch that is behind.
func (r *Recorder) Flush(ctx context.Context, p timeline.Pattern) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	kind, _, _ := strings.Cut(p.Of, "/")
	var err error
	if p.Event != "" {
		err = r.flushEvents(ctx) // before the pods, as an event waits for its pod to be known
	}
	for _, w := range r.Watched() {
		if p.Release != "" && w.Kind == "Secret" || p.Event+p.Log+p.State != "" && w.Kind == "Pod" ||
			p.State != "" && w.Kind != "Event" && (kind == "" || timeline.Glob(kind, w.Kind)) {
			err = errors.Join(err, r.flushWatch(ctx, w))
		}
	}
	if err != nil || p.Log == "" {
		return err
	}
	return r.await(ctx, "a container's log has not been opened", func() bool { return r.opening == 0 })
}

func (r *Recorder) await(ctx context.Context, problem string, done func() bool) error {
	return kube.Until(ctx, time.Minute, func(context.Context) error {
		r.mu.Lock()
		defer r.mu.Unlock()
		if !done() {
			return errors.New(problem)
		}
		return nil
	})
}

// flushEvents sends an event of its own through the watch.
func (r *Recorder) flushEvents(ctx context.Context) error {
	name := "shoal-mark-" + strconv.FormatInt(time.Now().UnixNano(), 36)
	if _, err := r.client.CoreV1().Events(r.namespace).Create(ctx, &corev1.Event{
		ObjectMeta: metav1.ObjectMeta{Name: name}, Reason: markReason, Type: corev1.EventTypeNormal,
		InvolvedObject: corev1.ObjectReference{Kind: "Namespace", Namespace: r.namespace, Name: r.namespace},
	}, metav1.CreateOptions{}); err != nil {
		return err
	}
	return r.await(ctx, "the watch of events has stalled", func() bool { return r.markSeen[name] })
}

// flushWatch waits until the record holds every version and every deletion that a fresh list shows.
func (r *Recorder) flushWatch(ctx context.Context, watch kube.Ref) error {
	list, err := r.client.Objects(watch.Type, watch.Namespace).List(ctx, metav1.ListOptions{FieldSelector: selector(watch)})
	if err != nil {
		return kube.IgnoreMissing(err)
	}
	listed := map[types.UID]string{}
	for _, o := range list.Items {
		listed[o.GetUID()] = o.GetResourceVersion()
	}
	return r.await(ctx, fmt.Sprintf("the watch of %s objects has stalled", watch.Kind), func() bool {
		for uid, known := range r.objects {
			if known.watch == watch && listed[uid] == "" && !before(list.GetResourceVersion(), known.version) {
				return false
			}
		}
		for uid, version := range listed {
			if known := r.objects[uid]; !r.deleted[uid] && (known == nil || before(known.version, version)) {
				return false
			}
		}
		return true
	})
}

// before takes versions that cannot be compared to be level.
func before(a, b string) bool {
	order, err := resourceversion.CompareResourceVersion(a, b)
	return err == nil && order < 0
}
