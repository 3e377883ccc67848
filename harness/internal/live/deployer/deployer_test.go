package deployer

import (
	"context"
	"net/http"
	"os"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	"helm.sh/helm/v3/pkg/chartutil"

	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/live/apitest"
	"github.com/helm-shoal/shoal/harness/internal/live/gitops"
	"github.com/helm-shoal/shoal/harness/internal/live/helm"
	"github.com/helm-shoal/shoal/harness/internal/live/proxy"
	"github.com/helm-shoal/shoal/harness/internal/live/rig"
	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

func setUp(t *testing.T) (*WithT, *apitest.Server, Setting) {
	g, server := NewWithT(t), apitest.Start(t)
	identity, err := proxy.NewIdentity()
	g.Expect(err).NotTo(HaveOccurred())
	r, err := rig.Open(t.Context(), server.Client(), identity, "default")
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(r.Close(context.Background())).To(Succeed()) })
	return g, server, Setting{Rig: r, Git: &gitops.Repository{Client: r.Client, Namespace: "default"}}
}

// told gives the entries of one type in words.
func told(s Setting, wanted timeline.Type) []string {
	var lines []string
	for _, e := range s.Rig.Timeline().Entries() {
		if e.Type == wanted {
			lines = append(lines, e.String())
		}
	}
	return lines
}

var demo = scenario.Source{Release: "demo", Chart: "c"}

func TestWhatComesOfHelmIsAFactAndNoError(t *testing.T) {
	g, server, s := setUp(t)
	s.Preflight = func(context.Context, helm.Request) (string, error) { return "it does not fit", nil }
	server.Refuse("POST */services", http.StatusForbidden)
	chart := apitest.Chart(apitest.Manifest("Service/app"))
	for _, step := range []scenario.Step{
		{Install: &scenario.Operation{Source: demo, Preflight: true}},
		{Install: &scenario.Operation{Source: demo}},
		{Uninstall: &scenario.Operation{Source: demo}},
	} {
		g.Expect(All(s)[scenario.ViaHelm].Deploy(t.Context(), Order{Step: step, Major: 3, Chart: chart})).To(Succeed())
	}
	g.Expect(told(s, timeline.Helm)).To(HaveExactElements(
		"Release/demo refused: install: it does not fit",
		MatchRegexp("^Release/demo failed: install: (?s).*the test refuses"),
		"Release/demo succeeded: uninstall",
	))
}

func TestOnlyTheDefaultTimeoutGrowsOnASlowHost(t *testing.T) {
	g, s := NewWithT(t), Setting{Rig: &rig.Rig{Client: &apiserver.Client{Patience: 3}}}
	g.Expect(s.timeout(0)).To(Equal(6 * time.Minute))
	g.Expect(s.timeout(scenario.Duration(time.Second))).To(Equal(time.Second))
}

func TestKubectlSendsTheNamedKindsFirst(t *testing.T) {
	g, _, s := setUp(t)
	order := Order{
		Step:  scenario.Step{Apply: &scenario.Apply{Source: demo, First: []string{"Job"}}},
		Chart: apitest.Chart(apitest.Manifest("Secret/s"), apitest.Manifest("Job/j")),
	}
	g.Expect(All(s)[scenario.ViaKubectl].Deploy(t.Context(), order)).To(Succeed())
	g.Expect(told(s, timeline.Request)).To(Equal([]string{"create Job/j", "create Secret/s"}))
}

// packed returns a chart that holds the other one as an archive.
func packed(t *testing.T, subchart chartfile.Chart) chartfile.Chart {
	g := NewWithT(t)
	loaded, err := subchart.Load()
	g.Expect(err).NotTo(HaveOccurred())
	loaded.Metadata.Name = "sub"
	path, err := chartutil.Save(loaded, t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	archive, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	return append(apitest.Chart(), chartfile.File{Name: "charts/sub-1.0.0.tgz", Data: archive})
}

func TestUnderFluxNothingOfAChartGoesUnseen(t *testing.T) {
	role, service := apitest.Manifest("ClusterRole/wide"), apitest.Manifest("Service/app")
	for name, c := range map[string]struct {
		chart chartfile.Chart
		left  []string
	}{
		"a packed subchart":            {packed(t, apitest.Chart(role, service)), []string{"ClusterRole/wide", "Service/app"}},
		"a chart that needs a cluster": {apitest.Chart(service, `{{ fail "no lookup" }}`), []string{"Service/app"}},
	} {
		t.Run(name, func(t *testing.T) {
			g, server, s := setUp(t)
			server.FollowGit()
			order := Order{Step: scenario.Step{Commit: &scenario.Commit{Source: demo}}, Major: 4, Chart: c.chart}
			g.Expect(All(s)[scenario.ViaFlux].Deploy(t.Context(), order)).To(Succeed())
			g.Expect(told(s, timeline.Commit)).To(Equal([]string{"commit pushed: 0123456 c", "commit arrived: 0123456 c"}))

			server.Delete("HelmRelease/demo")
			server.Delete("HelmChart/default-demo")
			server.Put(role + "---\n" + service)
			g.Expect(s.Rig.FlushAll(t.Context())).To(Succeed())
			g.Expect(s.Rig.Leftovers(t.Context())).To(Equal(c.left))
		})
	}
}
