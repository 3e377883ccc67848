package gitops

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/live/apitest"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
)

func TestAReleaseIsCommittedChangedAndRemoved(t *testing.T) {
	g := NewWithT(t)
	server := apitest.Start(t)
	ctx := t.Context()
	files := server.FollowGit()
	repository := &Flux{Repository: &Repository{Client: server.Client(), Namespace: "default"}, Shard: "cancel"}
	push := func(r Release) {
		commit, err := repository.Push(ctx, "message", r)
		g.Expect(commit, err).To(Equal(apitest.Commit))
		g.Expect(repository.Sync(ctx, commit, r)).To(Succeed())
	}

	app := Release{Name: "app", Chart: apitest.Chart("one", "two"), Values: map[string]any{"a": 1}, Timeout: time.Minute}
	push(app)
	g.Expect(files()).To(HaveKeyWithValue("values/app.yaml", MatchJSON(`{"a": 1}`)))
	applied := server.All("HelmRelease")[0]
	g.Expect(kube.Text(applied.Object, "spec", "upgrade", "timeout")).To(Equal("1m0s"))
	g.Expect(kube.Text(applied.Object, "spec", "chart", "spec", "reconcileStrategy")).To(Equal("Revision"))
	g.Expect(applied.GetLabels()).To(HaveKeyWithValue(ShardLabel, "cancel"))

	app.Chart = apitest.Chart("only")
	g.Expect(repository.Redefines(app)).To(BeFalse())
	app.UpgradeTimeout = time.Second
	g.Expect(repository.Redefines(app)).To(BeTrue())
	push(app)
	g.Expect(files()).NotTo(HaveKey("charts/app/templates/1.yaml"), "a file that the chart has lost leaves Git")

	push(Release{Name: "app"})
	g.Expect(files()).NotTo(HaveKey("deploy/app.yaml"))
}

func TestOnlyAnUnvalidatedReleaseSkipsOpenAPI(t *testing.T) {
	for _, unvalidated := range []bool{true, false} {
		g := NewWithT(t)
		flux := &Flux{Repository: &Repository{Namespace: "default"}, Unvalidated: unvalidated}
		var release helmv2.HelmRelease
		g.Expect(json.Unmarshal(flux.helmRelease(Release{Name: "app", Chart: apitest.Chart("a")}), &release)).To(Succeed())
		g.Expect(release.GetInstall().DisableOpenAPIValidation).To(Equal(unvalidated))
		g.Expect(release.GetUpgrade().DisableOpenAPIValidation).To(Equal(unvalidated))
	}
}

func TestSyncWaitsForTheCommitThatItWasGiven(t *testing.T) {
	g := NewWithT(t)
	server := apitest.Start(t)
	server.FollowGit()
	repository := &Flux{Repository: &Repository{Client: server.Client(), Namespace: "default"}}
	g.Expect(repository.Push(t.Context(), "message", Release{Name: "app"})).To(Equal(apitest.Commit))

	impatient, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	g.Expect(repository.Sync(impatient, "fedcba9876543210", Release{Name: "app"})).To(MatchError(context.DeadlineExceeded))
}

func TestASyncThatCouldNotReadTheClusterIsNoFailureOfTheChart(t *testing.T) {
	g := NewWithT(t)
	g.Expect(failureOf("one or more objects failed to apply")).To(BeAssignableToTypeOf(Failure("")))
	g.Expect(failureOf("ComparisonError: failed to get cluster info for x")).NotTo(BeAssignableToTypeOf(Failure("")))
}

func TestAnOperationIsUnnoticedUntilTheControllerHasBegunIt(t *testing.T) {
	for application, want := range map[string]bool{
		`operation: {}`: true,
		`operation: {}, status: {operationState: {phase: Succeeded}}`: true,
		`operation: {}, status: {operationState: {phase: Running}}`:   false,
		`status: {operationState: {phase: Succeeded}}`:                false,
	} {
		objects, err := kube.Decode([]byte("{apiVersion: v1, kind: Application, metadata: {name: a}, " + application + "}"))
		NewWithT(t).Expect(err).NotTo(HaveOccurred())
		NewWithT(t).Expect(isUnnoticed(objects[0])).To(Equal(want), application)
	}
}
