package flux

import (
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/repotest"
)

const fleet = `
-- clusters/staging/apps.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  path: ./apps/base
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substituteFrom: [{kind: Secret, name: elsewhere}]}
-- clusters/production/apps.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec:
  path: ./apps/production
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild: {substitute: {DOMAIN: example.com}}
  patches:
    - target: {kind: HelmRelease}
      patch: '[{"op": "add", "path": "/spec/upgrade", "value": {"crds": "CreateReplace"}}]'
-- apps/base/kustomization.yaml --
namespace: shop
resources: [release.yaml]
configMapGenerator: [{name: values, files: [values.yaml], options: {disableNameSuffixHash: true}}]
-- apps/base/values.yaml --
{replicas: 1, colour: blue}
-- apps/base/release.yaml --
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: charts}
spec: {url: "https://charts.example.com"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: shop
spec:
  targetNamespace: web
  dependsOn: [{name: database}]
  chart: {spec: {chart: shop, version: 1.x, sourceRef: {kind: HelmRepository, name: charts}}}
  valuesFrom: [{kind: ConfigMap, name: values}]
  values:
    host: shop.${DOMAIN}
-- apps/production/kustomization.yaml --
resources: [../base]
patches:
  - patch: '{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: shop, namespace: shop}, spec: {values: {replicas: 3}}}'
`

func TestEachClusterGetsItsOwnOverlayAndVariables(t *testing.T) {
	withCRLF := strings.ReplaceAll(strings.ReplaceAll(fleet, "\n", "\r\n"), " --\r\n", " --\n")
	for name, archive := range map[string]string{"LF": fleet, "CRLF": withCRLF} {
		g, releases := NewWithT(t), repotest.Releases(Read(repotest.Tree(t, archive)))
		production, staging := releases["HelmRelease/shop@clusters/production"], releases["HelmRelease/shop@clusters/staging"]
		g.Expect(repotest.Values(t, production)).To(MatchJSON(`{"replicas": 3, "colour": "blue", "host": "shop.example.com"}`), name)
		g.Expect(*production).To(And(
			HaveField("Name", "web-shop"), HaveField("Namespace", "web"), HaveField("Missing", BeEmpty()),
			HaveField("Place", graph.Place{File: "apps/base/release.yaml", Line: 6}), HaveField("Options.UpgradeCRDs", true),
			HaveField("Chart", graph.Chart{Repository: "https://charts.example.com", Name: "shop", Version: "1.x"}),
			HaveField("Dangling", ConsistOf(And(HaveField("ID.Name", "database"), HaveField("Certain", true))))))

		g.Expect(repotest.Values(t, staging)).To(MatchJSON(`{"replicas": 1, "colour": "blue", "host": "shop.shoal-unknown"}`))
		g.Expect(*staging).To(And(HaveField("Missing", HaveLen(1)), HaveField("Options.UpgradeCRDs", false)))
	}
}

func TestWhatCannotBeResolvedHasItsReason(t *testing.T) {
	releases := repotest.Releases(Read(repotest.Tree(t, `
-- all.yaml --
apiVersion: v1
kind: Secret
metadata: {name: values}
stringData: {values.yaml: "ENC[AES256_GCM,data:abc,type:str]"}
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: OCIRepository
metadata: {name: chart}
spec: {url: "oci://registry.example.com/charts/shop", ref: {tag: 1.2.3}}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: encrypted}
spec: {chartRef: {kind: OCIRepository, name: chart}, valuesFrom: [{kind: Secret, name: values}]}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: sourceless}
spec: {chart: {spec: {chart: shop, sourceRef: {kind: HelmRepository, name: nowhere}}}}
`)))
	g := NewWithT(t)
	g.Expect(releases["HelmRelease/encrypted"]).To(And(
		HaveField("Missing", ConsistOf("the values in Secret/values are encrypted")),
		HaveField("Chart", graph.Chart{Repository: "oci://registry.example.com/charts", Name: "shop", Version: "1.2.3"})))
	g.Expect(releases["HelmRelease/sourceless"].Why).To(Equal("its source HelmRepository/nowhere is not in the repository"))
}
