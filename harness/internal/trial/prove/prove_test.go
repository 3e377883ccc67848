package prove

import (
	"bytes"
	"io/fs"
	"path"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal"
	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/static/check"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
)

// generate returns the chart's findings, and the jobs that the written scenario gives when it is read back.
func generate(t *testing.T, chart chartfile.Chart) ([]check.Finding, []scenario.Case) {
	g := NewWithT(t)
	analysis, err := check.Run(t.Context(), check.Request{Majors: []int{3, 4}, Request: render.Request{
		Chart: &render.Source{Files: chart}, Release: "demo", Namespace: "default",
	}})
	g.Expect(err).NotTo(HaveOccurred())
	generator, findings := Generator{Chart: chart, Release: "demo", Analysis: analysis}, analysis.Findings("chart")
	generator.Plan(findings)
	jobs, err := generator.Jobs(t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	return findings, jobs
}

func builtIn(t *testing.T, dir string) chartfile.Chart {
	chart, err := chartfile.ReadFS(shoal.Files, dir)
	NewWithT(t).Expect(err).NotTo(HaveOccurred())
	return chart
}

func TestEveryFindingOfTheCatalogueGetsAValidVariantOrAReason(t *testing.T) {
	dirs, _ := fs.Glob(shoal.Files, "charts/*/naive")
	for _, dir := range dirs {
		t.Run(path.Dir(dir), func(t *testing.T) {
			t.Parallel()
			findings, jobs := generate(t, builtIn(t, dir))
			tried := 0
			for _, f := range findings {
				if f.Evidence == "" {
					tried++
				}
			}
			NewWithT(t).Expect(jobs).To(HaveLen(tried + 1))
		})
	}
}

func TestALateSecretThatIsReadIntoTheEnvironment(t *testing.T) {
	_, jobs := generate(t, chartfile.Chart{
		{Name: "Chart.yaml", Data: []byte("{apiVersion: v2, name: c, version: 1.0.0}")},
		{Name: "templates/list.yaml", Data: []byte("apiVersion: v1\nkind: List\nitems: [{apiVersion: v1, kind: Secret, metadata: {name: s}}]")},
		{Name: "templates/pod.yaml", Data: []byte("apiVersion: v1\nkind: Pod\nmetadata: {name: p}\nspec: {containers: [{envFrom: [secretRef: {name: s}]}]}")},
	})
	NewWithT(t).Expect(jobs[0].Hold).To(And(HaveField("Object", "Secret/s"), HaveField("Until", ContainElement(HaveField("Event", "Failed")))))
}

func TestAPodThatIsNotFoundYetConfirmsNothing(t *testing.T) {
	g := NewWithT(t)
	_, jobs := generate(t, builtIn(t, "charts/mount-race/naive"))
	failed := func(text string) timeline.Entry {
		return timeline.Entry{Type: timeline.Event, Status: "FailedMount", Owner: "Deployment/app", Text: text, Warning: true}
	}
	symptom := jobs[0].Hold.Until[0]
	g.Expect(symptom.Matches(failed(`SecretProviderClass.secrets-store.csi.x-k8s.io "secret-provider-class" not found`))).To(BeTrue())
	g.Expect(symptom.Matches(failed(`failed to fetch token: pod "secret-provider-class-6rdtm" not found`))).To(BeFalse())
}

// Helm 3 sends a Gadget before the webhook, by the alphabet.
func TestAFindingOfOneMajorIsTriedUnderIt(t *testing.T) {
	findings, jobs := generate(t, builtIn(t, "charts/webhook-not-ready/naive").Map(func(data []byte) []byte {
		return bytes.ReplaceAll(data, []byte("Widget"), []byte("Gadget"))
	}))
	g := NewWithT(t)
	g.Expect(findings).To(HaveExactElements(HaveField("Helm", []int{4})))
	g.Expect(jobs).To(HaveExactElements(HaveField("Stages", ConsistOf(HaveField("Helm", 4))), HaveField("Stages", ConsistOf(HaveField("Helm", 3)))))
}
