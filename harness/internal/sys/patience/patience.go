// Package patience puts time limits on Shoal's own waits, and lets them grow on a slow host.
package patience

import (
	"context"
	"fmt"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
)

// Scale multiplies every limit that is Shoal's own. The zero Scale is 1.
type Scale float64

// Of returns the limit, scaled.
func (s Scale) Of(limit time.Duration) time.Duration {
	return time.Duration(float64(limit) * max(1, float64(s)))
}

// Limit returns a context that ends when the scaled limit has passed.
func (s Scale) Limit(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeout(ctx, s.Of(limit))
}

// Advice is what to tell a user whose host was too slow for Shoal's limits.
const Advice = "on a slow host, raise --time-scale or lower --parallel"

// Until calls try until it returns nil. When the scaled limit passes first, the error holds the last reason that try
// gave. When ctx ends first, the error is the cause of that.
func (s Scale) Until(ctx context.Context, limit time.Duration, try func(context.Context) error) error {
	limited, cancel := s.Limit(ctx, limit)
	defer cancel()

	var reason error
	pauses := wait.Backoff{Duration: 10 * time.Millisecond, Factor: 1.5, Steps: 20, Cap: s.Of(200 * time.Millisecond)}
	err := pauses.DelayFunc().Until(limited, true, true, func(ctx context.Context) (bool, error) {
		err := try(ctx)
		// A try that the limit cut short says only that, so an earlier reason is the better one.
		if reason == nil || ctx.Err() == nil {
			reason = err
		}
		return err == nil, nil
	})
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return fmt.Errorf("after %s: %w (%s)", s.Of(limit), reason, Advice)
}

// Abandon does work that takes no context, and stops waiting for it when ctx ends. The work then goes on unheeded, so
// it must be safe to end with the process.
func Abandon[T any](ctx context.Context, work func() (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	done := make(chan answer, 1)
	go func() {
		value, err := work()
		done <- answer{value, err}
	}()
	select {
	case a := <-done:
		return a.value, a.err
	case <-ctx.Done():
		var none T
		return none, context.Cause(ctx)
	}
}
