// Package render renders a chart with no cluster and no network, within limits of time and memory.
package render

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"log/slog"
	"os"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/sys/child"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

// Limits on rendering one chart.
const (
	DefaultTimeLimit = 20 * time.Second
	memoryLimit      = 1 << 30
)

// Source is a chart, or manifests that were rendered elsewhere. One field is set.
type Source struct {
	Path      string // a folder or an archive
	Files     chartfile.Chart
	Manifests []byte
}

// Request is one chart to render.
type Request struct {
	Chart, Previous        *Source // Previous is nil unless an upgrade is in question
	Values, PreviousValues chartfile.Values
	Release, Namespace     string
	KubeVersion            string
	APIVersions            []string
	Major                  int
	NoLookup               bool // lookup finds nothing, even on an upgrade
	TimeLimit              time.Duration
}

// Document is one rendered manifest.
type Document struct {
	Template string // such as app/templates/job.yaml; "" if unknown
	Line     int    // where it starts in a stream of manifests; 0 in a chart
	InCRDs   bool   // from a crds folder, and so not a template
	Content  int    // its place in Result.Contents
}

// Result holds each rendering that the rules compare. They share most of their documents.
type Result struct {
	Name     string // the chart's; "" for manifests
	Contents []json.RawMessage
	Install  []Document
	// Upgrade is the chart as an upgrade renders it, with lookup answered from Previous, or else from Install.
	Upgrade []Document
	// Again is Upgrade rendered once more, where the two might differ. What differs is random.
	Again     []Document
	Previous  []Document
	Unchecked []string

	// RepeatedKeys has, by its place in Contents, a key that a mapping of a chart's document has twice.
	RepeatedKeys map[int]string
	// LookedUp lists, as Kind/name, the chart's own objects that its templates have found with lookup.
	LookedUp []string
	// OversizeRecord is the size of Helm's record of the install, if that is more than a Secret holds, or 0.
	OversizeRecord int
	// ValuesDiffer says that the other major of Helm would read other values from the same files.
	ValuesDiffer bool
}

const exitOutOfMemory = 86

var job = child.Named[Request, *Result]("render")

func init() {
	job.Serve(func(r Request) (*Result, error) {
		log.SetOutput(io.Discard)
		slog.SetDefault(slog.New(slog.DiscardHandler))
		debug.SetGCPercent(400) // the process is short-lived
		debug.SetMemoryLimit(memoryLimit / 2)
		debug.SetMaxStack(memoryLimit / 4)
		go watchMemory()
		return renderAll(r)
	})
}

func watchMemory() {
	sample := []metrics.Sample{{Name: "/memory/classes/total:bytes"}}
	for range time.Tick(10 * time.Millisecond) {
		if metrics.Read(sample); sample[0].Value.Uint64() > memoryLimit {
			os.Exit(exitOutOfMemory)
		}
	}
}

// Run renders in a child process, since a template that is running cannot be cancelled.
func Run(ctx context.Context, r Request) (*Result, error) {
	const advice = "; look for a range, an until or an include that never ends"
	if r.TimeLimit == 0 {
		r.TimeLimit = DefaultTimeLimit
	}
	limited, cancel := context.WithTimeout(ctx, r.TimeLimit)
	defer cancel()
	result, err := job.Run(limited, r)
	crash, crashed := errors.AsType[*child.Crash](err)
	switch {
	case err == nil || ctx.Err() != nil:
		return result, err
	case limited.Err() != nil:
		return nil, exit.Inputf("rendering passed the limit of %s%s, or raise --render-timeout", r.TimeLimit, advice)
	case crashed && (crash.ExitCode == exitOutOfMemory || strings.Contains(crash.Stderr, "out of memory") ||
		strings.Contains(crash.Stderr, "stack overflow")):
		return nil, exit.Inputf("rendering passed the limit of 1 GiB of memory%s", advice)
	case crashed:
		return nil, err
	}
	return nil, exit.Input(err)
}
