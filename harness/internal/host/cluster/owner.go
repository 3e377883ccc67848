package cluster

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"
	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

// kind puts no labels of ours on a cluster. One is Shoal's if it has a folder here, it is in use while the
// folder's lock is held, and it outlives its run if the folder holds this file.
const keptFile = "kept"

// withRecords calls do with the folder of one engine's clusters, while no other process changes it.
func (h Host) withRecords(ctx context.Context, do func(dir string) error) error {
	dir, err := h.Cache.Dir(filepath.Join("clusters", store.Key(h.Engine.ID)))
	if err != nil {
		return err
	}
	unlock, err := store.Lock(ctx, dir+".lock")
	if err != nil {
		return err
	}
	defer unlock()
	return do(dir)
}

func (h Host) open(dir string) *Cluster {
	return &Cluster{Host: h, Name: filepath.Base(dir), dir: dir, lock: flock.New(filepath.Join(dir, "lock"))}
}

// claim records a new cluster before it exists, so that no kill can leave one unrecorded.
func (h Host) claim(ctx context.Context) (c *Cluster, err error) {
	err = h.withRecords(ctx, func(dir string) error {
		c = h.open(filepath.Join(dir, "shoal-"+rand.String(6)))
		if err := os.Mkdir(c.dir, 0o700); err != nil {
			return err
		}
		return c.lock.Lock()
	})
	return c, err
}

func (h Host) eachRecord(ctx context.Context, do func(*Cluster) error) error {
	return h.withRecords(ctx, func(dir string) error {
		entries, err := os.ReadDir(dir)
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), "shoal-") {
				err = errors.Join(err, do(h.open(filepath.Join(dir, entry.Name()))))
			}
		}
		return err
	})
}

// Sweep deletes the clusters that killed runs left, and with kept also the kept ones. It returns the names of
// those that it spared because a run is using them.
func (h Host) Sweep(ctx context.Context, kept bool) (busy []string, err error) {
	err = h.eachRecord(ctx, func(c *Cluster) error {
		if c.Kept() && !kept {
			return nil
		}
		if free, err := c.lock.TryLock(); !free {
			busy = append(busy, c.Name)
			return err
		}
		return c.Delete()
	})
	return busy, err
}

// FindKept locks a cluster that was kept with this note and that no run is using. It returns nil if there is none.
// A shared lock lets other shared users in, but no run.
func (h Host) FindKept(ctx context.Context, note string, shared bool) (found *Cluster, err error) {
	err = h.eachRecord(ctx, func(c *Cluster) error {
		if found != nil || c.note() != note {
			return nil
		}
		try := c.lock.TryLock
		if shared {
			try = c.lock.TryRLock
		}
		free, err := try()
		if free {
			found = c
		}
		return err
	})
	return found, err
}

// Kept reports whether the cluster outlives runs.
func (c *Cluster) Kept() bool {
	_, err := os.Stat(filepath.Join(c.dir, keptFile))
	return err == nil
}

// Keep makes the cluster outlive this process. The note says what it was made from.
func (c *Cluster) Keep(note string) error {
	return store.WriteBytes(filepath.Join(c.dir, keptFile), []byte(note))
}

func (c *Cluster) note() string {
	note, _ := os.ReadFile(filepath.Join(c.dir, keptFile)) // a cluster that is not kept has no note
	return string(note)
}

// Release lets other runs use a kept cluster, and deletes any other.
func (c *Cluster) Release() error {
	if c.Kept() {
		return c.lock.Close()
	}
	return c.Delete()
}
