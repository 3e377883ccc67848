// Package apitest is a test double of the API server, for the tests that must run with no cluster. It stores objects,
// serves watches, and runs no controller: a test plays those itself. It lets a test do what a real cluster does only by
// bad luck, such as stall a watch. It never stands in for a cluster in a scenario.
package apitest

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/client-go/rest"

	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/sys/glob"
	"github.com/helm-shoal/shoal/harness/internal/sys/version"
)

// Server is one test's API server.
type Server struct {
	URL string

	t    testing.TB
	done chan struct{} // closed when the test ends

	mu        sync.Mutex
	changed   chan struct{} // closed and replaced at every change
	objects   map[kube.Ref]*kube.Object
	history   []change
	stalled   bool
	epoch     int // a watch that was opened in an earlier one has expired
	logs      map[string]string
	reactions map[string]func(*kube.Object)
	refusals  map[string]int
	exec      ExecFunc
}

// Start serves until the test ends. The cluster has one node, named "node", and the namespace "default".
func Start(t testing.TB) *Server {
	s := &Server{
		t:         t,
		done:      make(chan struct{}),
		changed:   make(chan struct{}),
		objects:   map[kube.Ref]*kube.Object{},
		logs:      map[string]string{},
		reactions: map[string]func(*kube.Object){},
		refusals:  map[string]int{},
	}
	server := httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(func() {
		close(s.done)
		server.Close()
	})
	s.URL = server.URL
	s.Put(`{apiVersion: v1, kind: Namespace, metadata: {name: default}}`)
	s.Put(`{apiVersion: v1, kind: Node, metadata: {name: node}, status: {
		allocatable: {cpu: 1900m, memory: 4Gi}, nodeInfo: {kubeletVersion: ` + version.Kubernetes + `},
		conditions: [{type: Ready, status: "True"}]}}`)
	return s
}

// Client returns a new client of the server.
func (s *Server) Client() *apiserver.Client {
	client, err := apiserver.New(&rest.Config{Host: s.URL}, 1)
	s.must(err)
	return client
}

// Kubeconfig writes a file that names the server, and returns its path.
func (s *Server) Kubeconfig() string {
	path := filepath.Join(s.t.TempDir(), "kubeconfig")
	s.must(os.WriteFile(path, fmt.Appendf(nil, `
current-context: test
contexts: [{name: test, context: {cluster: test}}]
clusters: [{name: test, cluster: {server: %q}}]`, s.URL), 0o600))
	return path
}

func (s *Server) must(err error) {
	if err != nil {
		s.t.Helper()
		s.t.Errorf("apitest: %v", err)
	}
}

// Refuse answers with that status every request whose method and path match the pattern, such as "POST */events".
// A status of 0 ends that.
func (s *Server) Refuse(pattern string, status int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusals[pattern] = status
}

func (s *Server) refusal(r *http.Request) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for pattern, status := range s.refusals {
		if status != 0 && glob.Match(pattern, r.Method+" "+r.URL.Path) {
			return status
		}
	}
	return 0
}

var paths = request.RequestInfoFactory{
	APIPrefixes:          sets.NewString("api", "apis"),
	GrouplessAPIPrefixes: sets.NewString("api"),
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/json")
	if status := s.refusal(r); status != 0 {
		fail(w, status, "the test refuses this request")
		return
	}
	info, err := paths.NewRequestInfo(r)
	if err != nil || !info.IsResourceRequest {
		s.describe(w, r.URL.Path)
		return
	}
	types := s.types()
	i := slices.IndexFunc(types,
		func(t kube.Type) bool { return t.Group == info.APIGroup && t.Resource == info.Resource })
	if i < 0 {
		fail(w, http.StatusNotFound, "no such resource")
		return
	}
	ref := types[i].Ref(info.Namespace, info.Name)
	switch {
	case info.Subresource == "log":
		s.serveLog(w, r, ref.Name)
	case info.Subresource == "exec":
		s.serveExec(w, r, ref.Name)
	case info.Subresource == "proxy":
	case info.Verb == "watch":
		s.serveWatch(w, r, ref)
	case info.Verb == "list" || info.Verb == "deletecollection":
		s.serveCollection(w, r, ref)
	default:
		s.serveObject(w, r, ref)
	}
}

func reply[T any](w http.ResponseWriter, status int, body T) {
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // the client may have gone
}

func fail(w http.ResponseWriter, code int, message string) { reply(w, code, failure(code, message)) }

func failure(code int, message string) metav1.Status {
	reasons := map[int]metav1.StatusReason{
		http.StatusNotFound:  metav1.StatusReasonNotFound,
		http.StatusConflict:  metav1.StatusReasonAlreadyExists,
		http.StatusForbidden: metav1.StatusReasonForbidden,
		http.StatusGone:      metav1.StatusReasonExpired,
	}
	return metav1.Status{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Status"},
		Status:   metav1.StatusFailure,
		Code:     int32(code),
		Reason:   reasons[code],
		Message:  message,
	}
}
