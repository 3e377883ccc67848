package runner

import (
	"bytes"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/lab"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
)

// Job is a case with its place in the run and what it takes from the cluster.
type Job struct {
	scenario.Case
	Position int

	images      []string
	requestsCPU bool // its pods may request CPU
	clusterWide bool // it may create objects that have no namespace
	webhook     bool
}

// Shard is the Index-th of Count equal parts of a run, from 1. The zero Shard is the whole.
type Shard struct{ Index, Count int }

// Plan lists the jobs of a run. Shards deal them out in turn, so that each gets a share of the slow scenarios.
func Plan(selected []scenario.Selected, matrix scenario.Matrix, repeat int, shard Shard) []Job {
	var jobs []Job
	position := 0
	for _, s := range selected {
		for _, c := range s.Cases(matrix) {
			job := describe(c)
			for job.Attempt = 1; job.Attempt <= max(1, repeat); job.Attempt++ {
				if job.Position = position; shard.Count == 0 || position%shard.Count == shard.Index-1 {
					jobs = append(jobs, job)
				}
				position++
			}
		}
	}
	return jobs
}

// These read the text of charts and not what they render, and so err towards keeping cases apart.
var (
	clusterWideKind = regexp.MustCompile(`kind"?: *["']?(CustomResourceDefinition|Cluster\w+|\w+WebhookConfiguration|\w+AdmissionPolicy\w*|` +
		`PriorityClass|StorageClass|IngressClass|RuntimeClass|PersistentVolume|Namespace|APIService|CSIDriver)\b`)
	webhookKind = regexp.MustCompile(`WebhookConfiguration\b`)
)

func describe(c scenario.Case) Job {
	job := Job{Case: c}
	var text []byte
	stubbed := false
	for _, part := range c.Parts {
		for _, step := range part.Steps {
			if step.Apply != nil {
				text = append(text, c.Scenario.Files[step.Apply.File]...)
			}
			source := step.Source()
			if source == nil {
				continue
			}
			stubbed = stubbed || step.Operation() != nil && step.Operation().StubImages
			text = append(text, strings.Join(source.Set.Assignments(), " ")...)
			for _, name := range source.Values {
				text = append(text, c.Scenario.Files[name]...)
			}
			for _, f := range c.Scenario.ChartFiles[source.Chart] {
				if strings.HasSuffix(f.Name, ".tgz") {
					job.requestsCPU, job.clusterWide, job.webhook = true, true, true
				}
				text = append(text, f.Data...)
			}
		}
	}
	job.images = image.Named(text)
	if stubbed || c.Scenario.FreeCPU > 0 {
		job.images = append(job.images, image.Busybox)
	}
	job.requestsCPU = job.requestsCPU || bytes.Contains(text, []byte("cpu"))
	job.clusterWide = job.clusterWide || clusterWideKind.Match(text)
	job.webhook = job.webhook || webhookKind.Match(text)
	return job
}

// needsLane reports whether the job needs a node to itself.
func (j Job) needsLane() bool { return j.Scenario.FreeCPU > 0 }

// fitsWorker reports whether the job can run on a worker, which has no CSI driver and no volumes.
func (j Job) fitsWorker() bool {
	return j.needsLane() && !slices.ContainsFunc(j.Addons(), func(a scenario.Addon) bool {
		return a == scenario.CSI || a == scenario.KeyVault || a == scenario.Storage
	})
}

// Needs sums up what the jobs ask of a cluster.
func Needs(jobs []Job) lab.Needs {
	var needs lab.Needs
	for _, job := range jobs {
		needs.Addons = union(needs.Addons, job.Addons())
		needs.Images = union(needs.Images, job.images)
		needs.LocalImages = union(needs.LocalImages, job.Scenario.Images)
		if job.fitsWorker() {
			needs.WorkerImages = union(needs.WorkerImages, job.images)
		}
	}
	return needs
}

func union[T comparable](set, more []T) []T {
	for _, item := range more {
		if !slices.Contains(set, item) {
			set = append(set, item)
		}
	}
	return set
}

// DefaultParallel is more than the cores, since a case spends most of its time waiting.
func DefaultParallel() int { return min(3*runtime.NumCPU(), 12) }

// Workers is the number of worker nodes that pay for their start. A case that needs a node to itself waits on
// timeouts for most of its time, and a worker costs about as long to start as one such case takes.
func Workers(jobs []Job, parallel int) int {
	lanes := 0
	for _, job := range jobs {
		if job.fitsWorker() {
			lanes++
		}
	}
	return max(0, min(lanes/3, parallel-1, 3))
}
