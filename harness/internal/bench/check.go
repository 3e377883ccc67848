package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/sys/store"
	"github.com/helm-shoal/shoal/harness/internal/sys/version"
)

func check(chart string, more ...string) side {
	return side{command: append([]string{"shoal", "check", chart, "--fail-on", "never"}, more...)}
}

// checks compares processor time with that of `helm template`, on the given charts or else on the built-in naive ones.
// It gives the chart whose ratio is the median, and the worst.
func checks(ctx context.Context) ([]comparison, error) {
	charts := flag.Args()
	if len(charts) == 0 {
		charts, _ = filepath.Glob("charts/*/naive") // the pattern is well formed
	}
	var each []comparison
	for _, chart := range charts {
		template := side{
			command: []string{"helm", "template", "demo", chart, "--include-crds", "--kube-version", version.Kubernetes},
		}
		ours, theirs, err := alternate(ctx, *rounds, check(chart), template)
		if err != nil {
			return nil, err
		}
		each = append(each, compare("check", ours.cpuSeconds, theirs.cpuSeconds))
	}
	slices.SortFunc(each, func(a, b comparison) int { return cmp.Compare(a.Ratio, b.Ratio) })
	worst := each[len(each)-1]
	worst.Name = "check-worst"
	return []comparison{each[len(each)/2], worst}, nil
}

// growingChart has five objects for each of .Values.groups, which need each other and give findings.
const growingChart = `{{- range $i := until (int .Values.groups) }}
---
{apiVersion: v1, kind: Secret, metadata: {name: s{{ $i }} }, stringData: {p: "{{ randAlphaNum 8 }}"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: c{{ $i }} }, data: {a: b}}
---
{apiVersion: secrets-store.csi.x-k8s.io/v1, kind: SecretProviderClass, metadata: {name: p{{ $i }} }}
---
{apiVersion: batch/v1, kind: Job, metadata: {name: j{{ $i }}, annotations: {helm.sh/hook: pre-install}},
 spec: {template: {spec: {restartPolicy: Never,
 containers: [{name: c, image: a, envFrom: [{secretRef: {name: s{{ $i }} }}]}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: d{{ $i }} }, spec: {selector: {matchLabels: {app: d}},
 template: {metadata: {labels: {app: d}}, spec: {
 containers: [{name: c, image: a, envFrom: [{configMapRef: {name: c{{ $i }} }}],
 volumeMounts: [{name: v, mountPath: /v}]}],
 volumes: [{name: v, csi: {driver: secrets-store.csi.k8s.io,
 volumeAttributes: {secretProviderClass: p{{ $i }} }}}]}}}}
{{- end }}
`

// writeChart returns the folder of a new chart with one template.
func writeChart(name, template string) (string, error) {
	dir := filepath.Join(work, name)
	return dir, errors.Join(
		store.WriteBytes(filepath.Join(dir, "Chart.yaml"), []byte("{apiVersion: v2, name: "+name+", version: 1.0.0}")),
		store.WriteBytes(filepath.Join(dir, "templates", "all.yaml"), []byte(template)))
}

// growth compares 5,000 objects with 500.
func growth(ctx context.Context) ([]comparison, error) {
	dir, err := writeChart("big", growingChart)
	if err != nil {
		return nil, err
	}
	large, small, err := alternate(ctx, *rounds, check(dir, "--set", "groups=1000"), check(dir, "--set", "groups=100"))
	if err != nil {
		return nil, err
	}
	return []comparison{
		compare("check-growth-time", large.seconds, small.seconds), compareMemory("check-growth-memory", large, small),
	}, nil
}

// repairable is a Job, as a hook whose policy of deletion has a repair.
const repairable = `---
apiVersion: batch/v1
kind: Job
metadata:
  name: j%d
  annotations:
    helm.sh/hook: pre-install
    helm.sh/hook-delete-policy: hook-succeeded
spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: a}]}}}
`

// repairs compares --diff for 1,000 repairs with that for 100.
func repairs(ctx context.Context) ([]comparison, error) {
	var sides []side
	for _, count := range []int{1000, 100} {
		var template strings.Builder
		for i := range count {
			fmt.Fprintf(&template, repairable, i)
		}
		dir, err := writeChart(fmt.Sprint("repairs-", count), template.String())
		if err != nil {
			return nil, err
		}
		sides = append(sides, check(dir, "--diff"))
	}
	many, few, err := alternate(ctx, *rounds, sides[0], sides[1])
	return inSeconds("repair-growth", many, few, err)
}
