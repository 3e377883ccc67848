package fetch

import (
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	ociregistry "github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/gomega"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/registry"
	"helm.sh/helm/v3/pkg/repo"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

func newFetcher(t *testing.T) *Fetcher {
	t.Setenv("SHOAL_CACHE", t.TempDir())
	t.Setenv("HELM_REPOSITORY_CONFIG", filepath.Join(t.TempDir(), "repositories.yaml"))
	f := &Fetcher{PlainHTTP: true}
	t.Cleanup(func() { NewWithT(t).Expect(f.Close()).To(Succeed()) })
	return f
}

// archives packs three versions of the chart db into a folder, with their index.
func archives(t *testing.T) string {
	g, dir := NewWithT(t), t.TempDir()
	for _, version := range []string{"1.0.0", "1.1.0", "2.0.0"} {
		g.Expect(chartutil.Save(&chart.Chart{Metadata: &chart.Metadata{APIVersion: "v2", Name: "db", Version: version}}, dir)).
			Error().NotTo(HaveOccurred())
	}
	index, err := repo.IndexDirectory(dir, "")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(index.WriteFile(filepath.Join(dir, "index.yaml"), 0o600)).To(Succeed())
	return dir
}

func serve(t *testing.T, handler http.Handler) *httptest.Server {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server
}

func versionAt(path string, err error) (string, error) {
	if err != nil {
		return "", err
	}
	loaded, err := chartfile.Open(path)
	if err != nil {
		return "", err
	}
	return loaded.Metadata.Version, nil
}

func TestAChartIsFetchedOnceAndThenNeedsNoNetwork(t *testing.T) {
	g, dir := NewWithT(t), archives(t)
	classic := serve(t, http.FileServer(http.Dir(dir)))
	oci := serve(t, ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0))))
	client, err := registry.NewClient(registry.ClientOptPlainHTTP())
	g.Expect(err).NotTo(HaveOccurred())
	for _, version := range []string{"1.0.0", "1.1.0", "2.0.0"} {
		archive, err := os.ReadFile(filepath.Join(dir, "db-"+version+".tgz"))
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(client.Push(archive, oci.Listener.Addr().String()+"/charts/db:"+version)).Error().NotTo(HaveOccurred())
	}

	for url, server := range map[string]*httptest.Server{classic.URL: classic, "oci://" + oci.Listener.Addr().String() + "/charts": oci} {
		f := newFetcher(t)
		fetch := func(version string) (string, error) {
			return versionAt(f.Chart(t.Context(), graph.Chart{Repository: url, Name: "db", Version: version}))
		}
		g.Expect(fetch("1.x")).To(Equal("1.1.0"))
		g.Expect(fetch("3.0.0")).Error().To(HaveOccurred())
		server.Close()
		g.Expect(fetch("1.1.0")).To(Equal("1.1.0"))
		f.Offline = true
		g.Expect(fetch("")).To(Equal("1.1.0"))
		g.Expect(fetch("1.0.0")).Error().To(MatchError(ErrOffline))
	}
}

func TestDependenciesComeByTheLockAndLeaveTheChartAsItWas(t *testing.T) {
	g, f, top := NewWithT(t), newFetcher(t), t.TempDir()
	files := http.FileServer(http.Dir(archives(t)))
	url := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "word" {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		files.ServeHTTP(w, r)
	})).URL
	g.Expect(store.Create(os.Getenv("HELM_REPOSITORY_CONFIG"),
		fmt.Appendf(nil, `{repositories: [{name: team, url: "%s/", username: u, password: word}]}`, url))).To(Succeed())
	g.Expect(chartfile.Chart{
		{Name: "shop/Chart.yaml", Data: []byte(`{apiVersion: v2, name: shop, version: 1.0.0, dependencies: [
			{name: db, version: 1.x, repository: "@team"}, {name: common, repository: "file://../common"},
			{name: absent, repository: "` + url + `"}]}`)},
		{Name: "shop/Chart.lock", Data: []byte("dependencies: [{name: db, version: 1.0.0}]")},
		{Name: "common/Chart.yaml", Data: []byte("{apiVersion: v2, name: common, version: 0.1.0}")},
	}.Write(top)).To(Succeed())

	source := &render.Source{Path: filepath.Join(top, "shop")}
	g.Expect(f.Complete(t.Context(), source)).To(ConsistOf(MatchError(ContainSubstring("has no chart absent"))))
	g.Expect(source.Lacks).To(ConsistOf("absent"))
	g.Expect(versionAt(source.Dependencies[0].Path, nil)).To(Equal("1.0.0"))
	g.Expect(versionAt(source.Dependencies[1].Path, nil)).To(Equal("0.1.0"))
	g.Expect(os.ReadDir(source.Path)).To(HaveLen(2))
}

func TestWhatIsNoChartIsNotKept(t *testing.T) {
	g, f, dir := NewWithT(t), newFetcher(t), archives(t)
	g.Expect(os.WriteFile(filepath.Join(dir, "db-2.0.0.tgz"), []byte("<html>Please log in"), 0o600)).To(Succeed())
	wanted := graph.Chart{Repository: serve(t, http.FileServer(http.Dir(dir))).URL, Name: "db"}
	g.Expect(f.Chart(t.Context(), wanted)).Error().To(MatchError(ContainSubstring("is no chart")))
	f.Offline = true
	g.Expect(f.Chart(t.Context(), wanted)).Error().To(MatchError(ErrOffline))
}

func TestAChartInAnotherGitRepository(t *testing.T) {
	g, f, top := NewWithT(t), newFetcher(t), t.TempDir()
	g.Expect(store.Create(filepath.Join(top, "db/Chart.yaml"), []byte("{apiVersion: v2, name: db, version: 4.0.0}"))).To(Succeed())
	for _, command := range []string{"init", "add .", "-c user.name=test -c user.email=test@example.com commit -m first", "tag v4"} {
		g.Expect(Git(t.Context(), top, nil, strings.Fields(command)...)).Error().NotTo(HaveOccurred())
	}
	git, err := exec.LookPath("git")
	g.Expect(err).NotTo(HaveOccurred())
	server := serve(t, &cgi.Handler{Path: git, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + top, "GIT_HTTP_EXPORT_ALL=1"}})
	g.Expect(versionAt(f.Chart(t.Context(), graph.Chart{Git: server.URL + "/.git", Path: "db", Version: "v4"}))).To(Equal("4.0.0"))
	g.Expect(f.Chart(t.Context(), graph.Chart{Git: top, Path: "db", Version: "v4"})).Error().To(MatchError(ContainSubstring("not allowed")))
}
