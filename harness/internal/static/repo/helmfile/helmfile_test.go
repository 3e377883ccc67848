package helmfile

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/repotest"
)

func TestEachEnvironmentHasItsOwnReleasesAndValues(t *testing.T) {
	releases := repotest.Releases(Read(repotest.Tree(t, `
-- helmfile.yaml.gotmpl --
bases: [environments.yaml]
---
repositories: [{name: team, url: registry.example.com/charts, oci: true}]
helmDefaults: {wait: true}
templates:
  usual:
    values: ["values/{{ "{{ .Release.Name }}" }}.yaml.gotmpl"]
    missingFileHandler: Warn
releases:
  - name: database
    chart: team/database
    version: 1.10
    condition: database.enabled
  - name: shop
    namespace: {{ .Environment.Name }}
    chart: ./shop
    inherit: [{template: usual}]
    needs: [default/database, cache]
    values: [{colour: blue}]
    set: [{name: hosts, values: [a, b]}]
-- environments.yaml --
environments:
  staging: {values: [{replicas: 1, database: {enabled: false}}]}
  production: {values: [production.yaml]}
-- production.yaml --
{replicas: 3, database: {enabled: true}}
-- values/shop.yaml.gotmpl --
replicas: {{ .Values.replicas }}
size: {{ .Values | get "disk.size" "small" }}
-- shop/Chart.yaml --
`)))
	g, shop := NewWithT(t), releases["Release/shop@helmfile.yaml.gotmpl -e production"]
	g.Expect(releases).To(HaveLen(3))
	g.Expect(repotest.Values(t, shop)).To(MatchJSON(`{"replicas": 3, "size": "small", "colour": "blue", "hosts": ["a", "b"]}`))
	g.Expect(*shop).To(And(
		HaveField("Namespace", "production"), HaveField("Chart.Path", "shop"), HaveField("Line", 14),
		HaveField("Options.Wait", HaveValue(BeTrue())), HaveField("After", ConsistOf(HaveField("Name", "database"))),
		HaveField("Dangling", ConsistOf(HaveField("ID.Name", "cache")))))
	g.Expect(releases["Release/database@helmfile.yaml.gotmpl -e production"].Chart).To(Equal(
		graph.Chart{Repository: "oci://registry.example.com/charts", Name: "database", Version: "1.10"}))
}

func TestNoCommandIsRunAndNoVariableIsRead(t *testing.T) {
	g, mark := NewWithT(t), filepath.Join(t.TempDir(), "ran")
	t.Setenv("PASSWORD", "the user's")
	shop := repotest.Releases(Read(repotest.Tree(t, `
-- helmfile.yaml.gotmpl --
releases:
  - name: shop
    chart: team/shop
    hooks: [{events: [prepare], command: touch, args: ["`+mark+`"]}]
    values:
      - a: {{ exec "touch" (list "`+mark+`") }}
        b: {{ requiredEnv "PASSWORD" }}
        c: {{ env "PASSWORD" | default "none" }}
        d: ref+vault://secret/shop#key
`)))["Release/shop"]
	g.Expect(repotest.Values(t, shop)).To(MatchJSON(`{"a": "shoal-unknown", "b": "shoal-unknown", "c": "none", "d": "shoal-unknown"}`))
	g.Expect(*shop).To(And(HaveField("Missing", HaveLen(1)), HaveField("Caveats", HaveLen(1))))
	g.Expect(os.Stat(mark)).Error().To(MatchError(os.ErrNotExist))
}

func TestAnIncludedHelmfileComesFirstAndOneThatIsBrokenIsListed(t *testing.T) {
	groups := Read(repotest.Tree(t, `
-- helmfile.yaml --
helmfiles: [{path: base/operator.yaml, values: [{name: given}]}, broken.yaml, helmfile.yaml]
releases: [{name: shop, chart: team/shop}]
-- base/operator.yaml --
releases:
  - name: {{ .Values.name }}
    chart: team/operator
-- broken.yaml --
releases: [
`))
	g := NewWithT(t)
	g.Expect(groups).To(ConsistOf(HaveField("Unresolved", ConsistOf(HavePrefix("broken.yaml:1:"), HaveSuffix("it includes itself")))))
	g.Expect(repotest.Releases(groups)["Release/shop"].After).To(ConsistOf(HaveField("Name", "given")))
}
