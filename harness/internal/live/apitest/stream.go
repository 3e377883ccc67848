package apitest

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

// wake needs s.mu.
func (s *Server) wake() {
	close(s.changed)
	s.changed = make(chan struct{})
}

func (s *Server) update(do func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	do()
	s.wake()
}

// Stall keeps every open watch and log from sending anything, until the returned function is called.
func (s *Server) Stall() (resume func()) {
	s.update(func() { s.stalled = true })
	return func() { s.update(func() { s.stalled = false }) }
}

// Expire ends every open watch as a server does that has lost their history.
func (s *Server) Expire() { s.update(func() { s.epoch++ }) }

// Log adds a line to a pod's log.
func (s *Server) Log(pod, line string) { s.update(func() { s.logs[pod] += line + "\n" }) }

// follow sends what next gives, again after each change, until that is the last. It calls next with s.mu held.
func (s *Server) follow(w http.ResponseWriter, r *http.Request, next func() (text string, last bool)) {
	for {
		var text string
		var last bool
		s.mu.Lock()
		if !s.stalled {
			text, last = next()
		}
		changed := s.changed
		s.mu.Unlock()

		if _, err := io.WriteString(w, text); err != nil || last || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-changed:
		case <-r.Context().Done():
			return
		case <-s.done:
			return
		}
	}
}

func (s *Server) serveWatch(w http.ResponseWriter, r *http.Request, collection kube.Ref) {
	if r.URL.Query().Has("sendInitialEvents") {
		fail(w, http.StatusBadRequest, "list first") // a client of client-go then does
		return
	}
	sent, _ := strconv.Atoi(r.URL.Query().Get("resourceVersion")) // with none, it starts at the start
	s.mu.Lock()
	epoch := s.epoch
	s.mu.Unlock()

	s.follow(w, r, func() (string, bool) {
		if epoch != s.epoch {
			return event(watch.Error, failure(http.StatusGone, "too old resource version")), true
		}
		var events strings.Builder
		for _, c := range s.history[sent:] {
			if selects(r, collection, c.ref, c.object) {
				events.WriteString(event(c.how, c.object))
			}
		}
		sent = len(s.history)
		return events.String(), false
	})
}

func event[T any](how watch.EventType, object T) string {
	data, _ := json.Marshal(object) // it is plain data
	return fmt.Sprintf(`{"type":%q,"object":%s}`+"\n", how, data)
}

func (s *Server) serveLog(w http.ResponseWriter, r *http.Request, pod string) {
	if !r.URL.Query().Has("follow") {
		s.mu.Lock()
		defer s.mu.Unlock()
		_, _ = io.WriteString(w, s.logs[pod]) // the client may have gone
		return
	}
	sent := 0
	s.follow(w, r, func() (string, bool) {
		text := s.logs[pod][sent:]
		sent += len(text)
		return text, false
	})
}

// ExecFunc plays a command in a pod. An error makes its exit code 1.
type ExecFunc func(pod string, command []string, stdin []byte) (stdout string, err error)

// OnExec sets what commands in pods do.
func (s *Server) OnExec(exec ExecFunc) { s.update(func() { s.exec = exec }) }

func (s *Server) serveExec(w http.ResponseWriter, r *http.Request, pod string) {
	if _, err := httpstream.Handshake(r, w, []string{"v4.channel.k8s.io"}); err != nil {
		return
	}
	opened := make(chan httpstream.Stream, 4)
	accept := func(stream httpstream.Stream, acknowledged <-chan struct{}) error {
		go func() {
			<-acknowledged
			opened <- stream
		}()
		return nil
	}
	connection := spdy.NewResponseUpgrader().UpgradeResponse(w, r, accept)
	defer connection.Close()
	streams, wanted := map[string]httpstream.Stream{}, 3
	if r.URL.Query().Has("stdin") {
		wanted++
	}
	for range wanted {
		stream := <-opened
		streams[stream.Headers().Get(corev1.StreamType)] = stream
	}

	var stdin []byte
	if input := streams[corev1.StreamTypeStdin]; input != nil {
		stdin, _ = io.ReadAll(input) // the client may have gone, here and below
	}
	s.mu.Lock()
	exec := s.exec
	s.mu.Unlock()
	stdout, err := exec(pod, r.URL.Query()["command"], stdin)
	status := `{"status": "Success"}`
	if err != nil {
		status = `{"status": "Failure", "reason": "NonZeroExitCode",
			"details": {"causes": [{"reason": "ExitCode", "message": "1"}]}}`
	}
	_, _ = io.WriteString(streams[corev1.StreamTypeStdout], stdout)
	_, _ = io.WriteString(streams[corev1.StreamTypeError], status)
	for _, stream := range streams {
		_ = stream.Close()
	}
	<-connection.CloseChan()
}
