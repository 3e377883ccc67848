// Package store writes files whole or not at all, and keeps Shoal's cache.
package store

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Dir returns a folder of the cache, which is $SHOAL_CACHE or else shoal in the user's cache folder.
func Dir(name string) (string, error) {
	root := os.Getenv("SHOAL_CACHE")
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("no cache folder; set SHOAL_CACHE: %w", err)
		}
		root = filepath.Join(user, "shoal")
	}
	dir, err := filepath.Abs(filepath.Join(root, name))
	if err != nil {
		return "", err
	}
	return dir, os.MkdirAll(dir, 0o755)
}

// Key is a short digest of everything that a cached thing is made from.
func Key(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:6])
}

// Lock waits for the named lock, which is shared between processes and ends with its holder.
func Lock(ctx context.Context, path string) (unlock func(), err error) {
	lock := flock.New(path)
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return nil, fmt.Errorf("lock %s: %w", path, err)
	}
	return func() { _ = lock.Close() }, nil // closing the file drops the lock whatever it returns
}

// Produce returns the cached file or folder of that name, and calls build first if it is missing. What build
// writes at its argument gets the final name only once it is complete, and one process builds at a time.
func Produce(ctx context.Context, name string, build func(path string) error) (string, error) {
	dir, err := Dir("built")
	if err != nil {
		return "", err
	}
	final := filepath.Join(dir, name)
	unlock, err := Lock(ctx, final+".lock")
	if err != nil {
		return "", err
	}
	defer unlock()
	if _, err := os.Stat(final); err == nil {
		return final, nil
	}

	// A killed build's compiler may outlive it, so each build has a folder of its own.
	partial := final + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o755)); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(partial, "")
	if err == nil {
		err = build(filepath.Join(work, name))
	}
	if err == nil {
		err = os.Rename(filepath.Join(work, name), final)
	}
	return final, errors.Join(err, os.RemoveAll(partial))
}

// Write replaces the file at path with what fill writes. After a failure the file is as it was.
func Write(path string, fill func(io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".*")
	if err != nil {
		return err
	}
	buffered := bufio.NewWriter(f)
	if err = fill(buffered); err == nil {
		err = errors.Join(buffered.Flush(), f.Chmod(0o644))
	}
	if err = errors.Join(err, f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Join(err, os.Remove(f.Name())))
	}
	return nil
}

// WriteBytes is Write for content that is at hand.
func WriteBytes(path string, data []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	})
}
