package render

import (
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
)

// These tests render in their own process. Package check has those of the child and its limits.

func chartWith(files map[string]string) *Source {
	chart := chartfile.Chart{}
	files["Chart.yaml"] = "apiVersion: v2\nname: c\nversion: 1.0.0\n" + files["Chart.yaml"]
	for name, text := range files {
		chart = append(chart, chartfile.File{Name: name, Data: []byte(text)})
	}
	return &Source{Files: chart}
}

func request(major int, chart *Source) Request {
	return Request{Chart: chart, Major: major, Release: "demo", Namespace: "default", KubeVersion: "v1.37.0"}
}

func contents(result *Result, documents []Document) (all []string) {
	for _, d := range documents {
		all = append(all, string(result.Contents[d.Content]))
	}
	return all
}

const keptByLookup = `{{ $old := lookup "v1" "Secret" .Release.Namespace "s" -}}
kind: Secret
metadata: {name: s}
stringData:
  key: {{ if $old }}{{ $old.data.key | b64dec }}{{ else }}k{{ randAlpha 20 }}{{ end }}`

func TestLookupOnAnUpgradeFindsWhatTheInstallMade(t *testing.T) {
	for _, major := range []int{3, 4} {
		g, r := NewWithT(t), request(major, chartWith(map[string]string{"templates/s.yaml": keptByLookup}))
		result, err := Here(r)
		g.Expect(result, err).To(HaveField("Upgrade", result.Install))

		r.AsTemplate = true
		result, err = Here(r)
		g.Expect(result, err).To(And(HaveField("Upgrade", Not(Equal(result.Install))), HaveField("Again", Not(Equal(result.Upgrade)))))
	}
}

func TestTemplatesSeeWhatARealClusterWouldShow(t *testing.T) {
	g := NewWithT(t)
	r := request(3, chartWith(map[string]string{
		"crds/cog.yaml": "kind: CustomResourceDefinition\nspec: {group: example.com, names: {kind: Cog}, versions: [name: v1]}",
		"templates/a.yaml": `seen: [{{ .Capabilities.APIVersions.Has "example.com/v1/Cog" }}, {{ .Capabilities.APIVersions.Has "apps/v1/Deployment" }}]
secrets: {{ len ((lookup "v1" "Secret" "" "").items | default list) }}
---
# only a comment`,
		"templates/NOTES.txt": "not: [yaml",
	}))
	r.Previous = &Source{Manifests: []byte("# Source: c/templates/s.yaml\nkind: Secret\nmetadata: {name: s}")}
	result, err := Here(r)
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Previous).To(ConsistOf(HaveField("Template", "c/templates/s.yaml")))
	g.Expect(contents(result, result.Install)[1:]).To(ConsistOf(MatchJSON(`{"seen": [true, true], "secrets": 0}`)))
	g.Expect(contents(result, result.Upgrade)[1:]).To(ConsistOf(MatchJSON(`{"seen": [true, true], "secrets": 1}`)))
}

func TestAChartThatCannotBeRenderedComesWithTheNextStep(t *testing.T) {
	for want, files := range map[string]map[string]string{
		"check a chart that uses it":          {"Chart.yaml": "type: library"},
		"helm dependency build":               {"Chart.yaml": "dependencies: [{name: redis, version: 1.0.0}]"},
		"--kube-version":                      {"Chart.yaml": "kubeVersion: <1.20.0"},
		"--set host=VALUE":                    {"templates/a.yaml": `{{ required "give a host" .Values.host }}`},
		"c/templates/a.yaml renders bad YAML": {"templates/a.yaml": "a: [b"},
		"missing property 'host'":             {"values.schema.json": `{"required": ["host"]}`},
	} {
		NewWithT(t).Expect(Here(request(3, chartWith(files)))).Error().To(MatchError(ContainSubstring(want)))
	}
}
