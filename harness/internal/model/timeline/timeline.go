package timeline

import (
	"context"
	"math"
	"slices"
	"sync"
	"time"
)

// Timeline collects entries in the order in which Shoal learns of them. It is safe for concurrent use.
type Timeline struct {
	mu      sync.Mutex
	start   time.Time
	entries []Entry
	changed chan struct{}
}

// New starts the clock.
func New() *Timeline {
	return &Timeline{start: time.Now(), changed: make(chan struct{})}
}

// Add stamps e with the time and appends it.
func (t *Timeline) Add(e Entry) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e.At = t.Now()
	t.entries = append(t.entries, e)
	close(t.changed)
	t.changed = make(chan struct{})
}

// Now is the time that an entry would get.
func (t *Timeline) Now() float64 { return Round(time.Since(t.start).Seconds()) }

// Snapshot returns the entries so far, which the caller must not change, and a channel that closes at the next.
func (t *Timeline) Snapshot() ([]Entry, <-chan struct{}) {
	t.mu.Lock()
	defer t.mu.Unlock()
	return slices.Clip(t.entries), t.changed
}

// Entries is the first result of Snapshot.
func (t *Timeline) Entries() []Entry {
	entries, _ := t.Snapshot()
	return entries
}

// Await returns true as soon as done holds for the entries, or false when ctx ends first.
func (t *Timeline) Await(ctx context.Context, done func([]Entry) bool) bool {
	for {
		entries, changed := t.Snapshot()
		if done(entries) {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// AwaitAny returns the first entry that one of the patterns matches, or false when ctx ends first.
func (t *Timeline) AwaitAny(ctx context.Context, patterns []Pattern) (seen Entry, ok bool) {
	ok = t.Await(ctx, func(entries []Entry) bool {
		i := slices.IndexFunc(entries, func(e Entry) bool { return MatchesAny(patterns, e) })
		if i >= 0 {
			seen = entries[i]
		}
		return i >= 0
	})
	return seen, ok
}

// MatchesAny reports whether one of the patterns matches the entry.
func MatchesAny(patterns []Pattern, e Entry) bool {
	return slices.ContainsFunc(patterns, func(p Pattern) bool { return p.Matches(e) })
}

// Round keeps whole milliseconds.
func Round(seconds float64) float64 { return math.Round(seconds*1000) / 1000 }
