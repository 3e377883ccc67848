package argocd

import (
	"maps"
	"slices"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/repotest"
)

func read(t *testing.T, archive string) map[string]*graph.Release {
	return repotest.Releases(Read(repotest.Tree(t, archive), chartfile.Values{}))
}

func TestValuesComeInArgoCDsOrderFromSeveralSources(t *testing.T) {
	shop := read(t, `
-- shop.yaml --
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  destination: {name: production, namespace: web}
  syncPolicy: {automated: {}, syncOptions: [ServerSideApply=true]}
  sources:
    - repoURL: registry.example.com/charts
      chart: shop
      targetRevision: 1.2.3
      helm:
        releaseName: store
        valueFiles: [$values/values/shop.yaml]
        values: "ignored: true"
        valuesObject: {a: null, b: inline, c: inline}
        parameters: [{name: c, value: "x,$ARGOCD_APP_NAME"}, {name: d, value: "1", forceString: true}]
    - {repoURL: "`+repotest.URL+`", ref: values}
    - {repoURL: "`+repotest.URL+`", path: extra}
-- values/shop.yaml --
{a: file, b: file}
-- extra/settings.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}}
`)["Application/shop@production"]
	g := NewWithT(t)
	g.Expect(repotest.Values(t, shop)).To(MatchJSON(`{"a": "file", "b": "inline", "c": "x,shop", "d": "1"}`))
	g.Expect(*shop).To(And(
		HaveField("Name", "store"), HaveField("Namespace", "web"), HaveField("Options.NoPrune", true),
		HaveField("Chart", graph.Chart{Repository: "oci://registry.example.com/charts", Name: "shop", Version: "1.2.3"}),
		HaveField("Manifests", ContainSubstring("# Source: extra/settings.yaml"))))
}

const appOfApps = `
-- root.yaml --
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: root}
spec: {source: {repoURL: "` + repotest.URL + `", path: apps, helm: {values: "names: [operator, shop]"}}}
-- apps/Chart.yaml --
{apiVersion: v2, name: apps, version: 1.0.0}
-- apps/templates/all.yaml --
{{- range $wave, $name := .Values.names }}
---
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: {{ $name }}, annotations: {argocd.argoproj.io/sync-wave: "{{ $wave }}"}}
spec: {source: {repoURL: "https://charts.example.com", chart: {{ $name }} }}
{{- end }}
`

func TestWavesOrderApplicationsOnlyWithAHealthCheck(t *testing.T) {
	g := NewWithT(t)
	g.Expect(read(t, appOfApps)["Application/shop"]).To(And(HaveField("Parent.Name", "root"), HaveField("After", BeEmpty())))
	withCheck := appOfApps + "-- argocd-cm.yaml --\ndata:\n  resource.customizations.health.argoproj.io_Application: a script\n"
	g.Expect(read(t, withCheck)["Application/shop"].After).To(ConsistOf(HaveField("Name", "operator")))
}

func TestApplicationSets(t *testing.T) {
	const files = `
-- apps/shop/config.yaml --
{team: {name: web}}
-- apps/old/config.yaml --
{team: {name: gone}}
-- set.yaml --
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: set}
spec:
`
	const git = `git: {repoURL: "` + repotest.URL + `", `
	template := func(name string) string {
		return "\n  template: {metadata: {name: '" + name + "'}, spec: {source: {repoURL: 'https://charts.example.com', chart: c}}}"
	}
	for spec, want := range map[string][]string{
		"  generators: [{list: {elements: [{n1: a}, {n1: b}]}, selector: {matchLabels: {n1: b}}}]" + template("{{ n1 }}"): {"Application/b"},
		"  generators: [" + git + "directories: [path: apps/*, {path: apps/old, exclude: true}]}]" + template("{{path[0]}}-{{path.basename}}"): {
			"Application/apps-shop",
		},
		"  generators: [" + git + "files: [path: 'apps/**/config.yaml']}]" + template("{{team.name}}"): {"Application/web", "Application/gone"},
		"  goTemplate: true\n  generators: [matrix: {generators: [list: {elements: [{app: shop, env: prod}]}, " +
			git + "files: [path: 'apps/{{.app}}/config.yaml'], values: {id: '{{.path.basename}}'}}]}]" +
			template("{{.env | upper | normalize}}-{{.team.name}}-{{.values.id}}"): {"Application/prod-web-shop"},
		"  goTemplate: true\n  generators: [list: {elements: [{n1: a}]}]\n  templatePatch: 'metadata: {name: patched-{{.n1}} }'" + template("x"): {
			"Application/patched-a",
		},
		"  generators: [clusters: {}]" + template("{{name}}"): {"ApplicationSet/set"},
	} {
		releases := read(t, files+spec+"\n")
		NewWithT(t).Expect(slices.Collect(maps.Keys(releases))).To(ConsistOf(want), spec)
		if set := releases["ApplicationSet/set"]; set != nil {
			NewWithT(t).Expect(set.Why).To(ContainSubstring("clusters generator"))
		}
	}
}
