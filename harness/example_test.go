package harness_test

import (
	"context"
	"os"
	"testing"

	. "github.com/onsi/gomega"
	"sigs.k8s.io/e2e-framework/pkg/env"
	"sigs.k8s.io/e2e-framework/pkg/envconf"
	"sigs.k8s.io/e2e-framework/pkg/envfuncs"
	"sigs.k8s.io/e2e-framework/pkg/features"

	"github.com/helm-shoal/shoal/harness"
)

// A package's TestMain creates the cluster, and its tests run features on it.
func Example() {
	cluster := &harness.Cluster{}
	testenv := env.New().
		Setup(envfuncs.CreateCluster(cluster, "shoal"), cluster.StartAddons(harness.CSI)).
		Finish(envfuncs.DestroyCluster("shoal"))

	race := features.New("the first pod races its class").Assess("it fails to mount, and heals",
		func(ctx context.Context, t *testing.T, _ *envconf.Config) context.Context {
			g, c := NewWithT(t), cluster.NewCase(ctx, t)
			failedMount := harness.Fact{Event: "FailedMount", Of: "Deployment/app", Text: "not found"}

			g.Expect(c.Hold(ctx, harness.Hold{Object: "SecretProviderClass/*", Until: []harness.Fact{failedMount}})).To(Succeed())
			g.Expect(c.Install(ctx, harness.Release{Chart: "charts/my-app", Helm: 4})).To(Succeed())

			g.Eventually(c.Timeline, "1m").Should(harness.HaveSeenInOrder(failedMount, harness.Fact{State: "Ready", Of: "Deployment/app"}))
			g.Expect(c.Timeline()).NotTo(harness.HaveSeen(harness.Fact{State: "CrashLoopBackOff"}))
			return ctx
		}).Feature()

	// In your package these two are top-level functions, named TestMain and TestRace.
	_ = func(m *testing.M) { os.Exit(testenv.Run(m)) }
	_ = func(t *testing.T) { testenv.Test(t, race) }
}
