package place

import (
	"fmt"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/graph"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
	"github.com/helm-shoal/shoal/harness/internal/static/source"
)

// enter writes the files of a txtar archive into a new folder, and makes that the working folder.
func enter(t *testing.T, archive string) {
	t.Helper()
	folder := t.TempDir()
	NewWithT(t).Expect(txtar.Write(txtar.Parse([]byte(archive)), folder)).To(Succeed())
	t.Chdir(folder)
}

// open renders a chart, and returns its site with its objects by their names.
func open(t *testing.T, chart *render.Source, name string, valuesFiles ...string) (*Site, map[string]*plan.Object) {
	t.Helper()
	g := NewWithT(t)
	r := change.Request{Deployers: change.Helms(3)}
	r.Release = "demo"
	r.Namespace = "default"
	r.Chart = chart
	g.Expect(r.Values.ReadFiles(valuesFiles, nil, []int{3})).To(Succeed())
	owners, err := change.Build(t.Context(), r)
	g.Expect(err).NotTo(HaveOccurred())

	site := OfChart(name, chart.Path, r)
	aboutAll := rule.Hit{Object: owners[0].Install.All()[0], Others: owners[0].Install.All()}
	site.Open(t.Context(), r, owners[0].Install, []rule.Hit{aboutAll})
	t.Cleanup(site.Close)
	objects := map[string]*plan.Object{}
	for _, o := range owners[0].Install.All() {
		objects[o.String()] = o
	}
	return site, objects
}

// linesOf points at a hit, and gives the finding's own line and then those of what else is involved.
func linesOf(site *Site, hit rule.Hit) []string {
	var f finding.Finding
	site.Point(&f, hit)
	lines := []string{fmt.Sprintf("%s:%d", f.File, f.Line)}
	for _, other := range f.Also {
		lines = append(lines, fmt.Sprintf("%s:%d", other.File, other.Line))
	}
	return lines
}

const chartWithValues = `
-- app/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0}
-- app/values.yaml --
replicas: 1
paused: false
strategy:
  type: Recreate
-- mine.yaml --
# The user's own values.
paused: true
-- app/templates/web.yaml --
# The object begins on the second line.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  minReadySeconds: 5
  replicas: {{ .Values.replicas }}
  paused: {{ .Values.paused }}
  strategy:
    {{- toYaml .Values.strategy | nindent 4 }}
-- app/charts/cache/Chart.yaml --
{apiVersion: v2, name: cache, version: 1.0.0}
-- app/charts/cache/values.yaml --
type: NodePort
-- app/charts/cache/templates/service.yaml --
apiVersion: v1
kind: Service
metadata:
  name: cache
spec:
  type: {{ .Values.type }}
`

func TestAFindingStandsAtTheLineThatTheUserWouldChange(t *testing.T) {
	enter(t, chartWithValues)
	site, objects := open(t, &render.Source{Path: "app"}, "app", "mine.yaml")
	web := objects["Deployment/web"]
	cache := objects["Service/cache"]
	tests := []struct {
		name string
		hit  rule.Hit
		want []string
	}{
		{
			name: "the object as a whole",
			hit:  rule.Hit{Object: web},
			want: []string{"app/templates/web.yaml:2"},
		},
		{
			name: "a field that the template writes out",
			hit:  rule.Hit{Object: web, Field: kube.ParsePath("spec.minReadySeconds"), ByValue: true},
			want: []string{"app/templates/web.yaml:7"},
		},
		{
			name: "a field that should not be there, whatever its value",
			hit:  rule.Hit{Object: web, Field: kube.ParsePath("spec.replicas")},
			want: []string{"app/templates/web.yaml:8"},
		},
		{
			name: "a wrong default",
			hit:  rule.Hit{Object: web, Field: kube.ParsePath("spec.replicas"), ByValue: true},
			want: []string{"app/values.yaml:1", "app/templates/web.yaml:8"},
		},
		{
			name: "a value that the user overrides",
			hit:  rule.Hit{Object: web, Field: kube.ParsePath("spec.paused"), ByValue: true},
			want: []string{"mine.yaml:2", "app/templates/web.yaml:9"},
		},
		{
			name: "a field that toYaml prints",
			hit:  rule.Hit{Object: web, Field: kube.ParsePath("spec.strategy.type")},
			want: []string{"app/values.yaml:4", "app/templates/web.yaml:11"},
		},
		{
			name: "a default of a subchart",
			hit:  rule.Hit{Object: cache, Field: kube.ParsePath("spec.type"), ByValue: true},
			want: []string{"app/charts/cache/values.yaml:1", "app/charts/cache/templates/service.yaml:6"},
		},
		{
			name: "another object that is involved",
			hit:  rule.Hit{Object: web, Others: []*plan.Object{cache}},
			want: []string{"app/templates/web.yaml:2", "app/charts/cache/templates/service.yaml:4"},
		},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			NewWithT(t).Expect(linesOf(site, test.hit)).To(Equal(test.want))
		})
	}
}

func TestAFieldOfPlainManifestsIsFoundInTheirFile(t *testing.T) {
	const manifests = `apiVersion: v1
kind: ConfigMap
metadata: {name: first}
data:
  colour: red
---
apiVersion: v1
kind: ConfigMap
metadata: {name: second}
data:
  colour: blue
`
	enter(t, "-- all.yaml --\n"+manifests)
	site, objects := open(t, &render.Source{Manifests: []byte(manifests)}, "all.yaml")

	hit := rule.Hit{Object: objects["ConfigMap/second"], Field: kube.ParsePath("data.colour")}

	NewWithT(t).Expect(linesOf(site, hit)).To(ConsistOf("all.yaml:11"))
}

func TestAnObjectThatCannotBeTracedIsFoundByItsKindAndName(t *testing.T) {
	const template = `{{- if .Values.enabled }}
apiVersion: v1
kind: Service
---
apiVersion: v1
kind: ConfigMap
metadata:
  name: first
---
kind: "ConfigMap"
metadata:
  name: 'second'
{{- end }}`
	tests := []struct {
		name string
		id   plan.ID
		want int
	}{
		{name: "the only one of its kind", id: plan.ID{Kind: "Service", Name: "any"}, want: 2},
		{name: "one of two, in quotes", id: plan.ID{Kind: "ConfigMap", Name: "second"}, want: 10},
		{name: "neither of two", id: plan.ID{Kind: "ConfigMap", Name: "third"}, want: 1},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			NewWithT(t).Expect(firstLineOf(&plan.Object{ID: test.id}, template)).To(Equal(test.want))
		})
	}
}

func TestADeclarationHasTheLastWordOnItsValues(t *testing.T) {
	g := NewWithT(t)
	enter(t, chartWithValues)
	declared := &graph.Release{
		Place: graph.Place{File: "release.yaml", Line: 6},
		Chart: graph.Chart{Path: "app"},
		Layers: []graph.Layer{
			{InChart: "production.yaml"},
			{File: "release.yaml"},
			{File: "mine.yaml"},
		},
	}

	site := OfRelease(declared, &source.Revision{Top: "."}, []string{"only-for-a-chart-by-itself.yaml"})

	g.Expect(site.Chart).To(Equal("app"))
	g.Expect(site.Values).To(Equal([]ValuesFile{
		{Name: "app/production.yaml"},
		{Name: "mine.yaml"},
		{Name: "release.yaml", Declaration: 6},
	}))
}
