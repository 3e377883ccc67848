package deployer

import (
	"context"
	"errors"
	"net/http"
	"sync/atomic"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/live/apitest"
	"github.com/helm-shoal/shoal/harness/internal/live/gitops"
	"github.com/helm-shoal/shoal/harness/internal/live/helm"
	"github.com/helm-shoal/shoal/harness/internal/live/proxy"
	"github.com/helm-shoal/shoal/harness/internal/live/rig"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

func setUp(t *testing.T) (*WithT, *apitest.Server, Setting) {
	g := NewWithT(t)
	server := apitest.Start(t)
	identity, err := proxy.NewIdentity()
	g.Expect(err).NotTo(HaveOccurred())
	r, err := rig.Open(t.Context(), server.Client(), identity, "default")
	g.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() { g.Expect(r.Close(context.Background())).To(Succeed()) })
	return g, server, Setting{
		Rig:   r,
		Git:   &gitops.Repository{Client: r.Client, Namespace: "default"},
		Relay: func(context.Context) (proxy.Endpoint, error) { return r.Endpoint(), nil },
	}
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
	g := NewWithT(t)
	s := Setting{Rig: &rig.Rig{Client: &apiserver.Client{Patience: 3}}}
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

func TestFluxIsSentThroughTheProxyUntilTheCaseIsLeft(t *testing.T) {
	g, server, s := setUp(t)
	files, flux := server.FollowGit(), All(s)[scenario.ViaFlux]
	commit := &scenario.Commit{Source: demo, DependsOn: []string{"base"}}
	g.Expect(flux.Deploy(t.Context(), Order{Step: scenario.Step{Commit: commit}, Chart: apitest.Chart()})).To(Succeed())
	g.Expect(told(s, timeline.Commit)).To(Equal([]string{"commit pushed: 0123456 c", "commit arrived: 0123456 c"}))
	g.Expect(string(files()["deploy/demo.yaml"])).To(And(
		ContainSubstring(`"dependsOn":[{"name":"base"}]`), Not(MatchRegexp("kubeConfig|disableOpenAPIValidation"))))

	patches := func() []map[string]any { return kube.Maps(server.All("Kustomization")[0].Object, "spec", "patches") }
	g.Expect(patches()).To(ConsistOf(HaveKeyWithValue("patch", ContainSubstring(timeline.ProxySecret))))
	g.Expect(kube.SecretValues(server.All("Secret")[0])).To(ConsistOf(ContainSubstring(s.Rig.Endpoint().URL)))
	g.Expect(flux.Leave(t.Context())).To(Succeed())
	g.Expect(patches()).To(BeEmpty())
}

func TestFluxBuildsNoChartFromTheCommitThatRemovesIt(t *testing.T) {
	g, server, s := setUp(t)
	server.FollowGit()
	flux := All(s)[scenario.ViaFlux]
	install := Order{Step: scenario.Step{Commit: &scenario.Commit{Source: demo}}, Chart: apitest.Chart()}
	g.Expect(flux.Deploy(t.Context(), install)).To(Succeed())

	isSuspended := func() any { return kube.Field(server.All("HelmChart")[0].Object, "spec", "suspend") }
	var atCommit any
	server.OnExec(func(string, []string, []byte) (string, error) {
		atCommit = isSuspended()
		return "", errors.New("the test has seen enough")
	})
	removal := Order{Step: scenario.Step{Uninstall: &scenario.Operation{Source: demo}}}
	g.Expect(flux.Deploy(t.Context(), removal)).To(MatchError(ContainSubstring("exit code 1")))
	g.Expect(atCommit).To(BeTrue())
	g.Expect(isSuspended()).To(BeFalse())
}

func TestArgoCDWatchesOnlyTheNamespaceOfABuiltInCase(t *testing.T) {
	for builtIn, want := range map[bool]string{true: "default", false: ""} {
		g, server, s := setUp(t)
		s.BuiltIn = builtIn
		server.FollowGit()
		phase := &atomic.Value{}
		phase.Store("Succeeded")
		playArgoCD(server, phase)
		install := Order{Step: scenario.Step{Install: &scenario.Operation{Source: demo}}, Major: 3, Chart: apitest.Chart()}
		g.Expect(All(s)[scenario.ViaArgoCD].Deploy(t.Context(), install)).To(Succeed())
		g.Expect(kube.SecretValues(server.All("Secret")[0])).To(HaveKeyWithValue("namespaces", want))
	}
}

// playArgoCD ends each sync in the phase that the test gives, or as terminated. Its first reading of the cluster
// fails, and so does any sync until it has been asked to read again.
func playArgoCD(server *apitest.Server, phase *atomic.Value) {
	server.Put(apitest.CRD("argoproj.io/v1alpha1", "Application"))
	server.Put(apitest.Manifest("Namespace/" + gitops.ArgoCDNamespace))
	server.On("Application", func(o *kube.Object) {
		next := phase.Load().(string)
		if kube.Text(o.Object, "status", "sync", "status") == "" {
			apitest.Set(o, "status.sync.status", "Unknown")
			kube.Map(o.Object, "status")["conditions"] = []any{map[string]any{"message": "failed to sync cluster"}}
		}
		if len(o.GetAnnotations()) > 0 {
			o.SetAnnotations(nil)
			delete(kube.Map(o.Object, "status"), "conditions")
		}
		if kube.Text(o.Object, "status", "operationState", "phase") == "Terminating" || len(kube.Conditions(o)) > 0 {
			next = "Failed"
		}
		if o.Object["operation"] != nil {
			apitest.Set(o, "status.operationState.phase", next)
			apitest.Set(o, "status.operationState.message", "a word of "+next)
		}
		if next != "Running" {
			delete(o.Object, "operation")
		}
	})
}

func TestWhatComesOfASyncIsAFactAndNoError(t *testing.T) {
	g, server, s := setUp(t)
	files, argoCD, phase := server.FollowGit(), All(s)[scenario.ViaArgoCD], &atomic.Value{}
	playArgoCD(server, phase)
	deploy := func(ends string, step scenario.Step, template string) {
		phase.Store(ends)
		g.Expect(argoCD.Deploy(t.Context(), Order{Step: step, Major: 3, Chart: apitest.Chart(template)})).To(Succeed())
	}
	op := &scenario.Operation{Source: demo}
	hurried := &scenario.Operation{Source: demo, Timeout: scenario.Duration(time.Second)}

	deploy("Succeeded", scenario.Step{Install: op}, "# first")
	deploy("Failed", scenario.Step{Upgrade: op}, "# second")
	deploy("Running", scenario.Step{Rollback: hurried}, "")
	g.Expect(files()).To(HaveKeyWithValue("charts/demo/templates/0.yaml", BeEquivalentTo("# first")))
	deploy("", scenario.Step{Uninstall: op}, "")
	g.Expect(told(s, timeline.Helm)).To(Equal([]string{
		"Release/demo succeeded: install",
		"Release/demo failed: upgrade: a word of Failed",
		"Release/demo failed: rollback: context deadline exceeded: a word of Running",
		"Release/demo succeeded: uninstall",
	}))
}
