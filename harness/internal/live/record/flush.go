package record

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/sys/glob"
)

// markReason is that of the events which the recorder sends itself. They are not recorded.
const markReason = "ShoalMark"

// Flush returns when all that could report the fact has caught up with the server, so that "never" is not the silence
// of a watch or a log that is behind.
func (r *Recorder) Flush(ctx context.Context, p timeline.Pattern) error {
	ctx, cancel := r.client.Patience.Limit(ctx, 2*time.Minute)
	defer cancel()
	// Events come before the pods, as an event waits for its pod to be known. So does a log.
	if p.Event != "" {
		if err := r.flushEvents(ctx); err != nil {
			return err
		}
	}
	for _, watch := range r.Watched() {
		if !reports(watch.Kind, p) {
			continue
		}
		if err := r.flushWatch(ctx, watch); err != nil {
			return err
		}
	}
	if p.Log != "" {
		return r.flushLogs(ctx)
	}
	return nil
}

// FlushAll is Flush of every fact.
func (r *Recorder) FlushAll(ctx context.Context) error {
	return r.Flush(ctx, timeline.Pattern{Event: "*", State: "*", Log: "*"})
}

// reports says whether the watch of a kind can bring the fact.
func reports(kind string, p timeline.Pattern) bool {
	switch {
	case kind == "Event":
		return false
	case kind == "Secret" && p.Release != "", kind == "Pod" && p.Event+p.Log+p.State != "":
		return true
	}
	return p.State != "" && (p.Of == "" || glob.Match(kube.KindOf(p.Of), kind))
}

// await waits until done holds, which it asks with r.mu held.
func (r *Recorder) await(ctx context.Context, problem string, done func() bool) error {
	return r.client.Patience.Until(ctx, time.Minute, func(context.Context) error {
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
	mark := &corev1.Event{
		ObjectMeta:     metav1.ObjectMeta{Name: "shoal-mark-" + strings.ToLower(rand.Text())},
		Reason:         markReason,
		Type:           corev1.EventTypeNormal,
		InvolvedObject: corev1.ObjectReference{Kind: "Namespace", Namespace: r.namespace, Name: r.namespace},
	}
	if _, err := r.client.CoreV1().Events(r.namespace).Create(ctx, mark, metav1.CreateOptions{}); err != nil {
		return err
	}
	return r.await(ctx, "the watch of events has stalled", func() bool { return r.markSeen[mark.Name] })
}

// flushWatch waits until the record holds every version and every deletion that a fresh list shows.
func (r *Recorder) flushWatch(ctx context.Context, watch kube.Ref) error {
	options := metav1.ListOptions{FieldSelector: selector(watch)}
	list, err := r.client.Objects(watch.Type, watch.Namespace).List(ctx, options)
	if err != nil {
		return apiserver.IgnoreMissing(err)
	}
	listed := map[types.UID]string{}
	for _, o := range list.Items {
		listed[o.GetUID()] = o.GetResourceVersion()
	}

	return r.await(ctx, fmt.Sprintf("the watch of %s objects has stalled", watch.Kind), func() bool {
		for uid, known := range r.objects {
			newerThanList := before(list.GetResourceVersion(), known.version)
			if known.watch == watch && listed[uid] == "" && !newerThanList {
				return false // its deletion has not come yet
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
