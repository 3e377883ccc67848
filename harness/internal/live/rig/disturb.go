package rig

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"

	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/sys/glob"
)

const (
	// Linger is how long a delayed request waits after the last pod has started. That is time for a few seconds of retries
	// to run out. It stays clear of the ten seconds after which Kubernetes tries a pod again, or chance would decide.
	Linger = 8 * time.Second
	// longestDelay ends a delay in which pods never stop coming.
	longestDelay = 2 * time.Minute
	lookInterval = 100 * time.Millisecond
)

var (
	// errRefused is what an API server says when its storage is too slow.
	errRefused = errors.New("etcdserver: request timed out")
	errCutOff  = errors.New("the client has been cut off, as if it had died")
)

// disturbance is one that has been armed.
type disturbance struct {
	scenario.Disturb
	onKill  func()
	matched atomic.Int64
}

// Disturb sets the disturbance, in place of any earlier one. onKill is called when it cuts the client off.
func (r *Rig) Disturb(spec scenario.Disturb, onKill func()) {
	r.disturbance.Store(&disturbance{Disturb: spec, onKill: onKill})
}

// Reconnect lets changes through again, after a client has been cut off.
func (r *Rig) Reconnect() { r.cutOff.Store(false) }

// disturb does to a request what is due before it is sent, and returns what is due once it has been answered. An error
// from either is for the client.
func (r *Rig) disturb(ctx context.Context, object string, deletion bool) (after func() error, err error) {
	after = func() error { return nil }
	d := r.disturbance.Load()
	if d == nil || d.Deletion != deletion || !glob.Match(d.Object, object) || d.matched.Add(1) != int64(d.Skip)+1 {
		return after, nil
	}
	switch d.By {
	case scenario.Delaying:
		r.Add(timeline.Entry{Type: timeline.Hold, Status: timeline.Began, Object: object})
		end := timeline.Entry{Type: timeline.Hold, Status: timeline.Released, Object: object}
		end.Text = fmt.Sprintf("the pods have had %s without it", Linger)
		if !r.AwaitLull(ctx, Linger) {
			end.Text = "the pods have not come to rest, or the client went away"
		}
		r.Add(end)
	case scenario.Refusing:
		r.Add(timeline.Entry{Type: timeline.Disturb, Status: timeline.Refused, Object: object, Text: errRefused.Error()})
		err = errRefused
	case scenario.Killing:
		after = func() error {
			r.cutOff.Store(true)
			r.Add(timeline.Entry{Type: timeline.Disturb, Status: timeline.Killed, Object: object})
			d.onKill()
			return errCutOff
		}
	}
	return after, err
}

// AwaitLull waits until every pod has started or met an obstacle, and then until none has started for that long. It
// reports false if that never comes.
func (r *Rig) AwaitLull(ctx context.Context, lull time.Duration) bool {
	t := r.Timeline()
	began := t.Now()
	limit := r.Client.Patience.Of(longestDelay)
	return wait.PollUntilContextTimeout(ctx, lookInterval, limit, false, func(context.Context) (bool, error) {
		pods := timeline.ActivityOf(t.Entries())
		return !pods.Starting && t.Now() >= max(began, pods.LastStart)+lull.Seconds(), nil
	}) == nil
}
