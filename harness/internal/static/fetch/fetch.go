// Package fetch gets charts from chart repositories, registries and Git. It writes into Shoal's cache, and never into
// the user's tree.
package fetch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/Masterminds/semver/v3"

	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/sys/patience"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// timeLimit is that on fetching one chart.
const timeLimit = 5 * time.Minute

// Fetcher is safe for concurrent use. The caller must close it.
type Fetcher struct {
	// Offline takes only what the cache has.
	Offline   bool
	PlainHTTP bool // for every registry

	mu          sync.Mutex // Close may come while an interrupted check goes on
	scratch     string
	unreachable sync.Map // the error of each host that does not answer, so that it is asked once
	indexes     memo[index]
	clones      memo[string]
}

// memo keeps what was worked out for each key, and its error too.
type memo[T any] struct{ results sync.Map }

func (m *memo[T]) get(key string, work func() (T, error)) (T, error) {
	once, _ := m.results.LoadOrStore(key, sync.OnceValues(work))
	return once.(func() (T, error))()
}

// Close removes what was not for the cache.
func (f *Fetcher) Close() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return os.RemoveAll(f.scratch)
}

// TempDir returns a new folder that lasts until Close.
func (f *Fetcher) TempDir() (dir string, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.scratch == "" {
		if f.scratch, err = os.MkdirTemp("", "shoal-check-"); err != nil {
			return "", err
		}
	}
	return os.MkdirTemp(f.scratch, "")
}

// These errors say nothing against the chart that was asked for.
var (
	ErrOffline     = errors.New("it is not in the cache, and --offline fetches nothing")
	ErrUnreachable = errors.New("cannot be reached")
)

// Chart returns the path of a chart that is not on disk. An exact version is fetched once and kept. A range or a tag
// that can move is looked up each time, and offline it gets the newest version that the cache has.
func (f *Fetcher) Chart(ctx context.Context, c graph.Chart) (string, error) {
	if c.Git != "" {
		return f.fromGit(ctx, c)
	}
	cache, err := store.UserCache()
	if err != nil {
		return "", err
	}
	source := account(c.Repository)
	folder := path.Join("charts", store.Key(plain.URL(source.URL), c.Name))
	_, inexact := semver.StrictNewVersion(strings.TrimPrefix(c.Version, "v"))
	isFixed := inexact == nil || isDigest(c.Version)
	if kept := newest(filepath.Join(string(cache), folder), c.Version); kept != "" && (isFixed || f.Offline) {
		return kept, nil
	}

	return f.reach(ctx, source.URL, func(ctx context.Context) (string, error) {
		resolve := f.inRepository
		if strings.HasPrefix(source.URL, "oci://") {
			resolve = f.inRegistry
		}
		version, download, err := resolve(source, c)
		if err != nil {
			return "", err
		}
		name := path.Join(folder, url.QueryEscape(version)+".tgz")
		if _, movable := semver.NewVersion(version); movable != nil && !isDigest(version) {
			_ = os.Remove(filepath.Join(string(cache), name)) // it need not be there
		}
		return cache.Produce(ctx, name, download)
	})
}

func isDigest(version string) bool { return strings.HasPrefix(version, "sha256:") }

// newest returns the best archive in a folder of the cache, or "".
func newest(folder, wanted string) (file string) {
	entries, _ := os.ReadDir(folder) // nothing has been fetched
	constraint, unreadable := semver.NewConstraint(cmp.Or(wanted, "*"))
	var best *semver.Version
	for _, entry := range entries {
		escaped, isArchive := strings.CutSuffix(entry.Name(), ".tgz")
		name, _ := url.QueryUnescape(escaped) // Chart has escaped it
		if isArchive && name == wanted {
			return filepath.Join(folder, entry.Name())
		}
		v, err := semver.NewVersion(name)
		if isArchive && err == nil && unreadable == nil && constraint.Check(v) && (best == nil || v.GreaterThan(best)) {
			best, file = v, filepath.Join(folder, entry.Name())
		}
	}
	return file
}

// reach does something that needs the host of an address, within the time limit.
func (f *Fetcher) reach(ctx context.Context, address string, do func(context.Context) (string, error)) (string, error) {
	if f.Offline {
		return "", ErrOffline
	}
	host := address
	if parsed, err := url.Parse(address); err == nil && parsed.Host != "" {
		host = parsed.Host
	}
	if earlier, failed := f.unreachable.Load(host); failed {
		return "", earlier.(error)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, timeLimit, fmt.Errorf("no answer in %s", timeLimit))
	defer cancel()
	found, err := patience.Abandon(ctx, func() (string, error) { return do(ctx) })
	if failure, isNetwork := errors.AsType[*net.OpError](err); isNetwork {
		err = fmt.Errorf("%s %w: %w", host, ErrUnreachable, failure.Err)
		f.unreachable.Store(host, err)
	} else if err != nil {
		err = errors.New(plain.URL(err.Error()))
	}
	if err != nil {
		return "", err
	}
	return found, nil
}
