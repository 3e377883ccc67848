package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	. "github.com/onsi/gomega"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/change"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
)

func newChecker() *Checker {
	release := render.Request{Release: "demo", Namespace: "default"}
	return &Checker{Request: change.Request{Deployers: change.Helms(3, 4), Request: release}}
}

// findingsOn checks the folder chart of an archive.
func findingsOn(t *testing.T, archive *txtar.Archive) (findings []finding.Finding, chart string) {
	g, root := NewWithT(t), t.TempDir()
	g.Expect(txtar.Write(archive, root)).To(Succeed())
	chart = filepath.Join(root, "chart")
	result, err := newChecker().Check(t.Context(), []string{chart})
	g.Expect(err).NotTo(HaveOccurred())
	return result.Report.Findings, chart
}

// Each archive of testdata/places begins with the place of its one finding.
func TestAFindingStandsAtTheLineThatMadeItsField(t *testing.T) {
	files, err := filepath.Glob("testdata/places/*.txtar")
	NewWithT(t).Expect(files, err).NotTo(BeEmpty())
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			t.Parallel()
			g := NewWithT(t)
			archive, err := txtar.ParseFile(file)
			g.Expect(err).NotTo(HaveOccurred())
			findings, chart := findingsOn(t, archive)
			g.Expect(findings).To(HaveLen(1))
			found := findings[0]
			want := filepath.Join(chart, strings.TrimSpace(string(archive.Comment)))
			g.Expect(fmt.Sprintf("%s:%d", found.File, found.Line)).To(Equal(want))
			text, err := os.ReadFile(found.File)
			g.Expect(strings.Split(string(text), "\n")[found.Line-1], err).To(Equal(found.Excerpt))
		})
	}
}

func TestAnExcerptOfASecretShowsAnActionAndNoValue(t *testing.T) {
	const chart = `
-- chart/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0}
-- chart/templates/a.yaml --
{{- $pin := add 700 31 }}
apiVersion: v1
kind: Secret
metadata: {name: s}
stringData:
`
	for line, want := range map[string]string{
		"  pin: 731":        "  pin: [redacted]",
		"  pin: {{ $pin }}": "  pin: {{ $pin }}",
	} {
		g := NewWithT(t)
		found, folder := findingsOn(t, txtar.Parse([]byte(chart+line)))
		g.Expect(found).To(HaveExactElements(HaveField("Excerpt", want)))
		shown := strings.ReplaceAll(fmt.Sprint(found[0].Repair, found[0].Message), folder, "") // its name has random digits
		g.Expect(shown).NotTo(ContainSubstring("731"))
	}
}

func TestAFaultThatAPostRendererMakesStandsAtIt(t *testing.T) {
	const repository = `
-- chart/Chart.yaml --
{apiVersion: v2, name: app, version: 1.0.0}
-- chart/templates/a.yaml --
apiVersion: v1
kind: Service
metadata: {name: patched}
spec:
  ports: [{port: 80}]
---
apiVersion: v1
kind: Service
metadata: {name: broken}
spec:
  ports: [{port: 70000}]
-- clusters/prod/app.yaml --
apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {url: "https://example.com/fleet", interval: 1m}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: app, namespace: flux-system}
spec:
  interval: 1m
  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system}}}
  postRenderers:
    - kustomize:
        patches:
          - target: {name: patched}
            patch: '[{"op": "replace", "path": "/spec/ports/0/port", "value": 70000}]'
`
	g, root := NewWithT(t), t.TempDir()
	g.Expect(txtar.Write(txtar.Parse([]byte(repository)), root)).To(Succeed())
	result, err := newChecker().Check(t.Context(), []string{root})
	g.Expect(err).NotTo(HaveOccurred())
	places := map[string]string{}
	for _, f := range result.Report.Findings {
		places[f.Object] = fmt.Sprintf("%s:%d", filepath.Base(f.File), f.Line)
	}
	g.Expect(places).To(Equal(map[string]string{"Service/patched": "app.yaml:12", "Service/broken": "a.yaml:11"}))
}
