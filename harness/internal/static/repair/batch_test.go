package repair_test

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/static/check"
	"github.com/helm-shoal/shoal/harness/internal/static/repair"
)

// unquoted is a Deployment with a number where a text must be.
func unquoted(number int) string {
	return fmt.Sprintf(`-- templates/d%[1]d.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: d%[1]d}
spec:
  selector: {matchLabels: {app: d%[1]d}}
  template:
    metadata: {labels: {app: d%[1]d}}
    spec:
      containers:
        - name: c
          image: busybox:1.37.0
          env:
            - name: PORT
              value: 80
`, number)
}

func chartOfMany(t *testing.T, count int, more string) string {
	var archive strings.Builder
	archive.WriteString("-- Chart.yaml --\n{apiVersion: v2, name: many, version: 1.0.0}\n")
	archive.WriteString("-- values.yaml --\n" + more)
	for i := range count {
		archive.WriteString(unquoted(i))
	}
	return unpack(t, archive.String())
}

func repairedObjects(findings []finding.Finding) (objects []string) {
	for _, f := range findings {
		if f.Fixable {
			objects = append(objects, f.Object)
		}
	}
	return objects
}

func TestMoreRepairsThanAChartHasTriesAreFoundInOneCheck(t *testing.T) {
	g := NewWithT(t)

	findings := findingsOf(t, chartOfMany(t, 60, ""))

	g.Expect(repairedObjects(findings)).To(HaveLen(60))
	for _, f := range findings {
		g.Expect(f.Restarts).To(Equal([]string{f.Object}), "each restarts only its own")
	}
}

func TestOneUnsafeRepairAmongManyIsLeftOut(t *testing.T) {
	// Another object holds the text of one template, so the repair of that would change more than it claims.
	const copier = `-- templates/copy.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: copy}
data: {sum: {{ include (print $.Template.BasePath "/d5.yaml") . | sha256sum | quote }} }
`
	repaired := repairedObjects(findingsOf(t, chartOfMany(t, 12, copier)))

	NewWithT(t).Expect(repaired).To(And(HaveLen(11), Not(ContainElement("Deployment/d5"))))
}

func TestABriefSearchSaysWhatItLeavesOutOfALargeChart(t *testing.T) {
	g := NewWithT(t)
	brief := newChecker()
	brief.Effort = repair.Brief
	large := chartOfMany(t, 1, strings.Repeat("# a comment that makes the chart large\n", 10_000))

	g.Expect(repairedObjects(resultOf(t, brief, chartOfMany(t, 1, "")).Report.Findings)).To(HaveLen(1))
	g.Expect(repairedObjects(findingsOf(t, large))).To(HaveLen(1))
	report := resultOf(t, brief, large).Report
	g.Expect(repairedObjects(report.Findings)).To(BeEmpty())
	g.Expect(fmt.Sprint(report)).To(ContainSubstring("give --thorough"))
}

const hooksInALoop = `
-- Chart.yaml --
{apiVersion: v2, name: loop, version: 1.0.0}
-- templates/jobs.yaml --
{{- range list "one" "two" }}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: {{ . }}
  annotations:
    helm.sh/hook: pre-upgrade
    helm.sh/hook-delete-policy: hook-succeeded
spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: "busybox:1.37.0"}]}}}
{{- end }}
-- .shoal.yaml --
formatVersion: 1
ignore: [{rule: leftover-hook, object: Job/two, reason: its logs are wanted}]
`

func TestALineThatPrintsSeveralObjectsIsRepairedForAllOrForNone(t *testing.T) {
	g, chart, c := NewWithT(t), unpack(t, hooksInALoop), newChecker()
	g.Expect(repairedObjects(patchOf(t, c, chart).Made)).To(Equal([]string{"Job/one", "Job/two"}))

	var err error
	c.Config, err = check.LoadConfig(chart + "/.shoal.yaml")
	g.Expect(err).NotTo(HaveOccurred())
	patch := patchOf(t, c, chart)
	g.Expect(patch.Files).To(BeEmpty())
	g.Expect(patch.Withheld).To(ConsistOf(ContainSubstring("Job/two would change too")))
}

func TestATemplateIsTracedWithTheValuesThatAnotherHasChanged(t *testing.T) {
	findings := findingsOf(t, unpack(t, `
-- Chart.yaml --
{apiVersion: v2, name: changes, version: 1.0.0}
-- templates/z.yaml --
{{ $_ := set .Values "large" true }}
-- templates/job.yaml --
apiVersion: batch/v1
kind: Job
metadata:
  name: migrate
  annotations:
    helm.sh/hook: pre-upgrade
    {{- if .Values.large }}
    helm.sh/hook-delete-policy: hook-succeeded
    {{- else }}
    helm.sh/hook-delete-policy: hook-succeeded
    {{- end }}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: "busybox:1.37.0"}]}}}
`))
	NewWithT(t).Expect(findings).To(ConsistOf(HaveField("Line", 8)))
}
