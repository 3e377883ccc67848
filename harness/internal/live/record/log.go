package record

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"maps"
	"math"
	"net/http"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"

	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Limits on one container's log.
const (
	maxLogLines   = 10_000
	maxLineLength = plain.MiB
)

// containerLog is the log of one run of one container. The recorder's lock guards what changes.
type containerLog struct {
	pod       *pod
	container string
	id        string // the container's
	lines     int    // that have been recorded
}

// startLog needs r.mu.
func (r *Recorder) startLog(p *pod, status corev1.ContainerStatus) {
	log := &containerLog{pod: p, container: status.Name, id: status.ContainerID}
	r.unread[log] = true
	r.running.Go(func() {
		if err := r.followLog(log); err != nil && r.exists(p.uid) {
			r.Faultf("the log of pod %s broke off, so the record has a gap: %v", p.name, err)
		}
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.unread, log)
	})
}

// openLog gives an empty log for a pod that is going, since the log goes with it.
func (r *Recorder) openLog(ctx context.Context, log *containerLog, follow bool) (stream io.ReadCloser, err error) {
	options := &corev1.PodLogOptions{Container: log.container, Follow: follow}
	err = r.client.Patience.Until(ctx, 30*time.Second, func(context.Context) (err error) {
		stream, err = r.client.CoreV1().Pods(r.namespace).GetLogs(log.pod.name, options).Stream(ctx)
		if err != nil && !r.exists(log.pod.uid) {
			stream, err = http.NoBody, nil
		}
		return err
	})
	return stream, err
}

// followLog records a log to its end.
func (r *Recorder) followLog(log *containerLog) error {
	stream, err := r.openLog(r.ctx, log, true)
	if err != nil {
		return err
	}
	defer stream.Close()

	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, maxLineLength)
	for n := 1; lines.Scan(); n++ {
		if n > maxLogLines {
			r.Faultf("pod %s logged more than the limit of %d lines, so the record has a gap", log.pod.name, maxLogLines)
			return nil
		}
		e := log.pod.entry(timeline.Log)
		e.Status, e.Text = log.container, lines.Text()
		r.mu.Lock()
		r.Add(e)
		log.lines = n
		r.mu.Unlock()
	}
	if err := lines.Err(); err != nil {
		return err
	}
	// The API server ends a log in good order even when the kubelet has gone, so its container must be seen to end too.
	return r.await(r.ctx, "its container still runs", func() bool {
		return !log.pod.running[log.id] || r.objects[log.pod.uid] == nil
	})
}

// flushLogs waits until every line that any container has written by now is in the record.
func (r *Recorder) flushLogs(ctx context.Context) error {
	r.mu.Lock()
	logs := slices.Collect(maps.Keys(r.unread))
	r.mu.Unlock()

	group, ctx := errgroup.WithContext(ctx)
	for _, log := range logs {
		group.Go(func() error {
			written, err := r.countLines(ctx, log)
			if err != nil {
				return err
			}
			return r.await(ctx, "the log of pod "+log.pod.name+" has stalled", func() bool {
				return !r.unread[log] || log.lines >= written
			})
		})
	}
	return group.Wait()
}

// countLines asks how long a running container's log is now. The log of any other must be read to its end.
func (r *Recorder) countLines(ctx context.Context, log *containerLog) (int, error) {
	r.mu.Lock()
	runs := log.pod.running[log.id] && r.objects[log.pod.uid] != nil
	r.mu.Unlock()
	if !runs {
		return math.MaxInt, nil
	}
	stream, err := r.openLog(ctx, log, false)
	if err != nil {
		return 0, err
	}
	defer stream.Close()
	text, err := io.ReadAll(io.LimitReader(stream, 64*plain.MiB))
	return bytes.Count(text, []byte("\n")), err
}
