// Command bench measures Shoal beside a baseline, in turns and in one run, and writes the medians and their ratios.
// Its arguments are charts to measure beside the built-in ones.
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"syscall"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/proc"
	"github.com/helm-shoal/shoal/harness/internal/results"
	"github.com/helm-shoal/shoal/harness/internal/store"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
)

var (
	shoal  = flag.String("shoal", "bin/shoal", "the shoal command")
	helm   = flag.String("helm", "helm", "the helm command")
	rounds = flag.Int("rounds", 5, "measurements of each side")
	out    = flag.String("out", "results/bench.json", "where to write")
)

// comparison holds medians, in seconds unless it says otherwise.
type comparison struct {
	Name     string  `json:"name"`
	Ours     float64 `json:"ours"`
	Baseline float64 `json:"baseline"`
	Ratio    float64 `json:"ratio"`
	Unit     string  `json:"unit,omitempty"`
}

func compare(name string, ours, baseline []float64) comparison {
	a, b := median(ours), median(baseline)
	return comparison{Name: name, Ours: timeline.Round(a), Baseline: timeline.Round(b), Ratio: timeline.Round(a / b)}
}

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// samples are one command's measurements. Memory is the peak of the largest process.
type samples struct{ seconds, mebibytes []float64 }

// alternate runs the commands in turn, after a round that warms the caches.
func alternate(commands ...[]string) []samples {
	all := make([]samples, len(commands))
	for round := range *rounds + 1 {
		for i, words := range commands {
			ctx, cancel := context.WithTimeout(context.Background(), 10*time.Minute)
			cmd, start := proc.Command(ctx, words[0], words[1:]...), time.Now()
			_, err := proc.Output(cmd)
			if cancel(); err != nil {
				log.Fatal(err)
			}
			peak := float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / (1 << 10)
			if runtime.GOOS == "darwin" {
				peak /= 1 << 10 // it counts in bytes
			}
			if round > 0 {
				all[i] = samples{append(all[i].seconds, time.Since(start).Seconds()), append(all[i].mebibytes, peak)}
			}
		}
	}
	return all
}

func check(chart string) []string { return []string{*shoal, "check", chart, "--fail-on", "never"} }

// againstTemplate compares the median chart of each side, where a chart's time is the median of its rounds.
func againstTemplate(name string, charts []string) comparison {
	var ours, baseline []float64
	for _, chart := range charts {
		s := alternate(check(chart), []string{*helm, "template", "demo", chart, "--include-crds", "--kube-version", image.KubernetesVersion})
		ours, baseline = append(ours, median(s[0].seconds)), append(baseline, median(s[1].seconds))
		log.Printf("%-50s %.3f s against %.3f s", chart, median(s[0].seconds), median(s[1].seconds))
	}
	return compare(name, ours, baseline)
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
 spec: {template: {spec: {containers: [{name: c, envFrom: [{secretRef: {name: s{{ $i }} }}]}]}}}}
---
{apiVersion: apps/v1, kind: Deployment, metadata: {name: d{{ $i }} }, spec: {template: {spec: {
 containers: [{name: c, envFrom: [{configMapRef: {name: c{{ $i }} }}], volumeMounts: [{name: v}]}],
 volumes: [{name: v, csi: {volumeAttributes: {secretProviderClass: p{{ $i }} }}}]}}}}
{{- end }}
`

// growth compares 5,000 objects with 500.
func growth() []comparison {
	dir, err := os.MkdirTemp("", "shoal-bench-")
	for name, content := range map[string]string{"Chart.yaml": "{apiVersion: v2, name: big, version: 1.0.0}", "templates/all.yaml": growingChart} {
		if err == nil {
			err = store.WriteBytes(filepath.Join(dir, name), []byte(content))
		}
	}
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	s := alternate(append(check(dir), "--set", "groups=1000"), append(check(dir), "--set", "groups=100"))
	memory := compare("check-growth-memory", s[0].mebibytes, s[1].mebibytes)
	memory.Unit = "MiB"
	return []comparison{compare("check-growth-time", s[0].seconds, s[1].seconds), memory}
}

func main() {
	flag.Parse()
	builtIn, _ := filepath.Glob("charts/*/naive") // the pattern is well formed
	comparisons := append([]comparison{againstTemplate("check", builtIn)}, growth()...)
	if flag.NArg() > 0 {
		comparisons = append(comparisons, againstTemplate("check-given-charts", flag.Args()))
	}
	if err := store.Write(*out, func(w io.Writer) error {
		return results.WriteJSON(io.MultiWriter(w, os.Stdout), struct {
			FormatVersion int          `json:"formatVersion"`
			Host          string       `json:"host"`
			Comparisons   []comparison `json:"comparisons"`
		}{1, fmt.Sprintf("%s/%s, %d cores", runtime.GOOS, runtime.GOARCH, runtime.NumCPU()), comparisons})
	}); err != nil {
		log.Fatal(err)
	}
}
