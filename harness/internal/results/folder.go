package results

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/gofrs/flock"

	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/store"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
)

// Each run writes its timelines into a subfolder of its own, and results.json last. Whenever the process dies or
// the disk fills, results.json is therefore a whole run's, and every file that it names is there.
const (
	casesPrefix = "cases-"
	marker      = ".shoal" // in such a subfolder; locked while its run lasts
)

// Folder is a results folder that a run is writing.
type Folder struct {
	Dir   string
	cases string   // relative to Dir
	made  []string // the folders that Create made, from Dir upwards
	lock  *flock.Flock

	mu  sync.Mutex
	run Run
}

// Create prepares dir. Files in it that no run of Shoal wrote are left alone.
func Create(dir string) (*Folder, error) {
	made := missing(filepath.Clean(dir))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, fault.Inputf("cannot write results: %w", err)
	}
	cases, err := os.MkdirTemp(dir, casesPrefix)
	if err != nil {
		return nil, fault.Inputf("cannot write results: %w", err)
	}
	f := &Folder{Dir: dir, cases: filepath.Base(cases), made: made, lock: flock.New(filepath.Join(cases, marker), flock.SetPermissions(0o644))}
	f.run = Run{FormatVersion: FormatVersion, Cases: []Result{}, files: filesIn(dir)}
	return f, errors.Join(os.Chmod(cases, 0o755), f.lock.Lock())
}

// Add saves a result's timeline, and for one that went wrong its events, logs and release history too.
func (f *Folder) Add(r Result, entries []timeline.Entry) error {
	name := fmt.Sprintf("%s.%s.%s.%d", r.Variant, r.Stage, strings.ReplaceAll(r.Actor(), " ", ""), r.Attempt)
	f.mu.Lock()
	// A crossing's failed set-up is a second install of the same case, and a merge holds several clusters' runs.
	base := path.Join(f.cases, filepath.Base(r.Scenario), filepath.Base(name))
	r.Timeline, r.Diagnostics, r.files = base+".jsonl", "", files{}
	for n := 2; slices.ContainsFunc(f.run.Cases, func(c Result) bool { return c.Timeline == r.Timeline }); n++ {
		r.Timeline = fmt.Sprintf("%s-%d.jsonl", base, n)
	}
	defer f.mu.Unlock()
	err := store.Write(filepath.Join(f.Dir, r.Timeline), func(w io.Writer) error { return timeline.Encode(w, entries) })
	if err == nil && r.ExitCode() != fault.ExitOK {
		r.Diagnostics = strings.TrimSuffix(r.Timeline, ".jsonl")
		err = writeDiagnostics(filepath.Join(f.Dir, r.Diagnostics), entries)
	}
	if err == nil {
		f.run.Cases = append(f.run.Cases, r)
	}
	return err
}

func writeDiagnostics(dir string, entries []timeline.Entry) error {
	files := map[string]string{"events.txt": "", "history.txt": ""}
	for _, e := range entries {
		line := fmt.Sprintf("%8.3f  %s  %s  %s\n", e.At, e.Object, e.Status, e.Text)
		switch e.Type {
		case timeline.Event:
			files["events.txt"] += line
		case timeline.Release, timeline.Helm:
			files["history.txt"] += line
		case timeline.Log:
			files[filepath.Join("logs", path.Base(e.Object+"."+e.Status+".log"))] += e.Text + "\n"
		default:
		}
	}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := store.WriteBytes(filepath.Join(dir, name), []byte(plain.Text(files[name]))); err != nil {
			return err
		}
	}
	return nil
}

// Finish writes results.json, then calls reports for what stands beside it, and removes earlier runs' timelines.
// It returns the run even when it could not be saved.
func (f *Folder) Finish(ctx context.Context, environment Environment, interrupted bool, reports func(*Run) error) (*Run, error) {
	run := &f.run
	run.Environment, run.Interrupted = environment, interrupted
	run.sort()
	locks, err := store.Dir("locks")
	if err != nil {
		return run, errors.Join(err, f.Discard())
	}
	absolute, _ := filepath.Abs(f.Dir) // without a working folder, Create would have failed
	unlock, err := store.Lock(context.WithoutCancel(ctx), filepath.Join(locks, store.Key(absolute)))
	if err != nil {
		return run, errors.Join(err, f.Discard())
	}
	defer unlock()
	if err := store.Write(filepath.Join(f.Dir, FileName), func(w io.Writer) error { return WriteJSON(w, run) }); err != nil {
		return run, errors.Join(err, f.Discard())
	}
	return run, errors.Join(f.removeOthers(), reports(run), f.lock.Close())
}

// Discard leaves the folder as Create found it.
func (f *Folder) Discard() error {
	err := errors.Join(os.RemoveAll(filepath.Join(f.Dir, f.cases)), f.lock.Close())
	for _, dir := range f.made {
		_ = os.Remove(dir) // unless another run has begun to use it
	}
	return err
}

func missing(dir string) []string {
	if _, err := os.Lstat(dir); !errors.Is(err, os.ErrNotExist) || dir == filepath.Dir(dir) {
		return nil
	}
	return append([]string{dir}, missing(filepath.Dir(dir))...)
}

func (f *Folder) removeOthers() error {
	entries, err := os.ReadDir(f.Dir)
	for _, entry := range entries {
		path := filepath.Join(f.Dir, entry.Name(), marker)
		if _, statErr := os.Stat(path); statErr != nil || entry.Name() == f.cases || !strings.HasPrefix(entry.Name(), casesPrefix) {
			continue
		}
		lock := flock.New(path)
		if free, _ := lock.TryLock(); free { // otherwise its run is still going
			err = errors.Join(err, os.RemoveAll(filepath.Dir(path)), lock.Close())
		}
	}
	return err
}

// WriteJSON writes a value as every command's -o json does.
func WriteJSON[T any](w io.Writer, value T) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}
