// Package render renders a chart with no cluster and no network, within limits of time and memory.
package render

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"log"
	"log/slog"
	"sync"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/sys/child"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

// DefaultTimeLimit is the limit on the processor time of rendering one chart.
const DefaultTimeLimit = 20 * time.Second

// clockFactor is how many times that limit may pass on the clock. It ends a child that waits, as for a named pipe.
const clockFactor = 15

// Request is one chart to render.
type Request struct {
	Chart, Previous        *Source // Previous is nil unless an upgrade is in question
	Values, PreviousValues chartfile.Values
	Release, Namespace     string
	KubeVersion            string
	APIVersions            []string
	Major                  int // the major version of Helm
	// Declared says that the values come from a repository, and not from flags.
	Declared bool
	// Verbatim asks for Result.Texts and Result.Values, in place of Result.Contents.
	Verbatim bool
	// OnlyFiles asks for Result.Files, and for no rendering.
	OnlyFiles bool
	Manner
	Narrowing
	TimeLimit time.Duration
}

// Manner is how a deployer renders, where that is not as `helm install` and `helm upgrade` do.
type Manner struct {
	// AsTemplate renders as `helm template --include-crds`: always as an install, with no lookup, and with the crds
	// folder like any template.
	AsTemplate bool
	SkipCRDs   bool
	SkipSchema bool
}

// Document is one rendered manifest.
type Document struct {
	Template string // such as app/templates/job.yaml; "" if unknown
	Line     int    // where it starts in a stream of manifests; 0 in a chart
	InCRDs   bool   // from a crds folder, and so not a template
	Content  int    // its index in Result.Contents
}

// Result holds each rendering that the rules compare. They share most of their documents.
type Result struct {
	Name     string // the chart's; "" for manifests
	Contents []json.RawMessage
	Install  []Document
	// Upgrade is the chart as an upgrade renders it, with lookup answered from Previous, or else from Install.
	Upgrade []Document
	// Again is Upgrade rendered once more, where the two might differ. What differs is random.
	Again    []Document
	Previous []Document // nil too if the previous chart does not render

	// RepeatedKeys goes by the document's index in Contents.
	RepeatedKeys map[int]RepeatedKey
	// Texts are the documents as the templates have printed them, and Values what the templates were given.
	Texts  []string
	Values json.RawMessage
	Files  chartfile.Chart
	Facts
}

// Facts are what a rendering shows beside its documents.
type Facts struct {
	Gaps []finding.Gap
	// Lacks names the dependencies that the values turn on and that could not be had.
	Lacks []string
	// LookedUp lists, as Kind/name, the chart's own objects that its templates have found with lookup.
	LookedUp []string
	// OversizeRecord is the size of Helm's record of the install, if that is more than a Secret holds, or 0.
	OversizeRecord int
	// ValuesDiffer says that the other major of Helm would read other values from the same files.
	ValuesDiffer bool
	// HasNulls says that a value is null. The majors of Helm differ in which such keys they give to the templates.
	HasNulls bool
	// UpgradeFailure is the error of a chart that renders for an install, and not for an upgrade, or "".
	UpgradeFailure string
	// MissedOutsideObject says that lookup has asked in vain for an object which the chart does not render. A real
	// cluster may have it.
	MissedOutsideObject bool
}

// job is the rendering that a child process does. The child is this same program, which init then turns into a server.
var job = child.Named[Request, *Result]("render")

func init() {
	prepare := sync.OnceFunc(func() {
		Silence()
		child.LimitMemory()
	})
	remembered := newMemory()
	job.Serve(func(r Request) (*Result, error) {
		prepare()
		defer child.LimitProcessor(r.TimeLimit)()
		if remembered.size > mostRemembered {
			remembered = newMemory()
		}
		return remembered.render(r)
	})
}

// Silence drops what Helm's packages log, for the rest of the process.
func Silence() {
	log.SetOutput(io.Discard)
	slog.SetDefault(slog.New(slog.DiscardHandler))
}

// Pool renders many charts in a few processes. A nil Pool starts a process for each. A process reads each chart
// once, so the charts on disk must not change while a Pool is open.
type Pool struct{ children *child.Pool[Request, *Result] }

// NewPool returns one that the caller must close.
func NewPool() *Pool { return &Pool{children: job.Pool()} }

// Close ends the processes.
func (p *Pool) Close() { p.children.Close() }

// Files is Source.Read for a chart that the pool has rendered, and so need not load again.
func (p *Pool) Files(ctx context.Context, chart *Source) (chartfile.Chart, error) {
	if p == nil {
		return chart.Read()
	}
	result, err := p.Run(ctx, Request{Chart: chart, OnlyFiles: true})
	if err != nil {
		return nil, err
	}
	result.Files.NoticeSecrets()
	return result.Files, nil
}

// Run renders in a child process, since a template that is running cannot be cancelled.
func (p *Pool) Run(ctx context.Context, r Request) (*Result, error) {
	const advice = "look for a range, an until or an include that never ends"
	r.TimeLimit = cmp.Or(r.TimeLimit, DefaultTimeLimit)
	limited, cancel := context.WithTimeout(ctx, clockFactor*r.TimeLimit)
	defer cancel()
	run := job.Run
	if p != nil {
		run = p.children.Run
	}
	result, err := run(limited, r)
	_, hasCrashed := errors.AsType[*child.Crash](err)
	isCancelled := ctx.Err() != nil
	hasTimedOut := limited.Err() != nil || child.OutOfTime(err)
	switch {
	case err == nil || isCancelled:
		return result, err
	case hasTimedOut:
		return nil, exit.Inputf("rendering passed the limit of %s; %s, or raise --render-timeout", r.TimeLimit, advice)
	case child.OutOfMemory(err):
		return nil, exit.Inputf("rendering passed the limit of 1 GiB of memory; %s", advice)
	case hasCrashed:
		return nil, err // unlike the other errors, a crash is not blamed on the user's input
	}
	return nil, exit.Input(err)
}
