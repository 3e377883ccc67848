package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// The figure's geometry, in the units of its viewBox.
const (
	plotLeft    = 150
	plotWidth   = 630
	plotTop     = 46
	laneHeight  = 28
	letterWidth = 8
	maxPodLanes = 12
)

// figure is a swimlane drawing of one timeline.
type figure struct {
	Height   int
	Bottom   int // of the lanes and the CPU chart
	Ticks    []label
	Lanes    []*lane
	CPU      *cpuChart
	Decisive *label

	scale, end float64
}

type label struct {
	X, Y   int
	Text   string
	Anchor string
}

type lane struct {
	Name  string
	Y     int
	Spans []span
	Marks []mark

	rank   int
	warned string // the reason of its last warning
	open   *span  // the state that it is in
}

// span is a state that lasted. Kind is work, good, wait, bad or hold, and each has a pattern as well as a colour.
type span struct {
	X, Width           int
	Kind, Label, Title string
}

// mark is a moment. Kind is request, log or warning, and each has a shape of its own.
type mark struct {
	X           int
	Kind, Title string
}

// The order of the lanes.
const (
	rankSteps = iota
	rankRequests
	rankHold
	rankFlux
	rankRelease
	rankPods
	rankEvents
)

func (f *figure) x(at float64) int { return plotLeft + int(at*f.scale) }

func (f *figure) lane(rank int, name string) *lane {
	if i := slices.IndexFunc(f.Lanes, func(l *lane) bool { return l.rank == rank && l.Name == name }); i >= 0 {
		return f.Lanes[i]
	}
	f.Lanes = append(f.Lanes, &lane{Name: name, rank: rank})
	return f.Lanes[len(f.Lanes)-1]
}

// enter ends the lane's state and begins the next, or none if kind is "".
func (l *lane) enter(x int, kind, text, title string) {
	if l.open != nil && l.open.Kind == kind && l.open.Label == text {
		return
	}
	if s := l.open; s != nil {
		s.Width = max(2, x-s.X)
		if room := int(float64(s.Width-8) / letterWidth); room < 4 {
			s.Label = ""
		} else {
			s.Label = plain.Cut(s.Label, room)
		}
		l.Spans = append(l.Spans, *s)
	}
	if l.open = nil; kind != "" {
		l.open = &span{X: x, Kind: kind, Label: text, Title: title}
	}
}

func (l *lane) stopping() bool { return l.open != nil && l.open.Label == "stopping" }

func (l *lane) mark(x int, kind, title string) {
	if last := len(l.Marks) - 1; last >= 0 && l.Marks[last].Kind == kind && x-l.Marks[last].X < 3 {
		l.Marks[last].Title = plain.Cut(l.Marks[last].Title+"\n"+title, 600)
		return
	}
	l.Marks = append(l.Marks, mark{x, kind, title})
}

// draw lays the entries out on an axis of that many seconds. decisive is the number of an entry, from 1, or 0.
func draw(entries []timeline.Entry, decisive int, seconds float64) figure {
	seconds = max(seconds, 0.1) * 1.02
	f := figure{scale: plotWidth / seconds, end: duration(entries)}
	for _, e := range entries {
		f.place(e)
	}
	slices.SortStableFunc(f.Lanes, func(a, b *lane) int { return a.rank - b.rank })
	for i, l := range f.Lanes {
		l.enter(f.x(f.end), "", "", "")
		l.Y, l.Name = plotTop+i*laneHeight, plain.Cut(l.Name, 19)
	}
	f.Bottom = plotTop + len(f.Lanes)*laneHeight
	if f.CPU = f.drawCPU(entries); f.CPU != nil {
		f.Bottom = f.CPU.Base
	}
	f.Height = f.Bottom + 8
	step := math.Pow(10, math.Floor(math.Log10(seconds/4)))
	for _, factor := range []float64{2, 2.5, 2} {
		if seconds/step > 8 {
			step *= factor
		}
	}
	for i := 0.0; i*step <= seconds; i++ {
		f.Ticks = append(f.Ticks, label{X: f.x(i * step), Text: fmt.Sprintf("%gs", timeline.Round(i*step))})
	}
	if decisive > 0 && decisive <= len(entries) {
		e := entries[decisive-1]
		text := e.Headline()
		if e.Type == timeline.Log {
			text = e.Text
		}
		f.Decisive = &label{X: f.x(e.At), Text: "▼ " + plain.Cut(plain.Line(text), 44), Anchor: "start"}
		if f.Decisive.X > plotLeft+plotWidth/2 {
			f.Decisive.Text, f.Decisive.Anchor = strings.TrimPrefix(f.Decisive.Text, "▼ ")+" ▼", "end"
		}
	}
	return f
}

func (f *figure) place(e timeline.Entry) {
	x, title := f.x(e.At), plain.Cut(plain.Line(fmt.Sprintf("%.2fs %s", e.At, e)), 300)
	kind, name, _ := strings.Cut(e.Object, "/")
	switch {
	case e.Type == timeline.Step && !slices.Contains([]string{"symptom", "expect", "never", "require"}, e.Object):
		f.lane(rankSteps, "steps").enter(x, map[string]string{timeline.Began: "work"}[e.Status], plain.Line(e.Text), title)
	case e.Type == timeline.Helm && e.Warning, e.Type == timeline.Fault:
		f.lane(rankSteps, "steps").mark(x, "warning", title)
	case e.Type == timeline.Request:
		f.lane(rankRequests, "requests").mark(x, map[bool]string{false: "request", true: "warning"}[e.Warning], title)
	case e.Type == timeline.Hold:
		f.lane(rankHold, "hold").enter(x, map[string]string{timeline.Began: "hold"}[e.Status], plain.Line(e.Object), title)
	case e.Type == timeline.Release && e.Status != "superseded":
		state := map[string]string{"deployed": "good", timeline.Failed: "bad", "removed": "", "uninstalled": ""}
		shade, known := state[e.Status]
		f.lane(rankRelease, "release "+name).enter(x, map[bool]string{true: shade, false: "wait"}[known], e.Status, title)
	case e.Type == timeline.Commit:
		f.lane(rankFlux, "Git commits").mark(x, "request", title)
	case e.Type == timeline.State && kind == "HelmRelease":
		f.fluxState(x, e, title)
	case e.Object == "Pod/ballast":
	case kind == "Pod":
		f.podEntry(x, e, title)
	case e.Type == timeline.Event && e.Notable():
		f.lane(rankEvents, "other events").mark(x, "warning", title)
	case e.Type == timeline.State && e.Notable() && e.Status == "Deleted":
		f.lane(rankEvents, "other events").mark(x, "log", title)
	}
}

func (f *figure) fluxState(x int, e timeline.Entry, title string) {
	if shade, shown := map[string]string{"Reconciling": "wait", "Ready": "good", "Stalled": "bad", "Deleting": "wait", "Deleted": ""}[e.Status]; shown {
		f.lane(rankFlux, "Flux HelmRelease").enter(x, shade, e.Status, title)
	}
}

func podName(e timeline.Entry) string {
	if _, owner, _ := strings.Cut(e.Owner, "/"); e.Pod > 0 {
		return fmt.Sprintf("%s #%d", plain.Cut(owner, 12), e.Pod)
	}
	return strings.TrimPrefix(e.Object, "Pod/")
}

func (f *figure) podEntry(x int, e timeline.Entry, title string) {
	name := "pod " + podName(e)
	pods := slices.DeleteFunc(slices.Clone(f.Lanes), func(l *lane) bool { return l.rank != rankPods })
	if len(pods) >= maxPodLanes && !slices.ContainsFunc(pods, func(l *lane) bool { return l.Name == name }) {
		if e.Warning {
			f.lane(rankEvents, "further pods").mark(x, "warning", title)
		}
		return
	}
	switch {
	case e.Type == timeline.Log:
		f.lane(rankPods, name).mark(x, "log", title)
	case e.Type == timeline.Event && e.Notable():
		l := f.lane(rankPods, name)
		if l.warned != e.Status { // Kubernetes repeats a warning for as long as it holds
			l.warned = e.Status
			l.mark(x, "warning", title)
		}
		if l.open != nil && l.open.Label == "starting" {
			l.enter(x, "bad", e.Status, title)
		}
	case e.Type == timeline.State && e.Status == "Ready" && f.lane(rankPods, name).stopping():
	case e.Type == timeline.State && e.Warning:
		f.lane(rankPods, name).enter(x, "bad", cmp.Or(map[string]string{"Exited": "crashed"}[e.Status], e.Status), title)
	case e.Type == timeline.State:
		if state, shown := map[string][2]string{
			"Created": {"wait", "starting"}, "Scheduled": {"wait", "starting"}, "Running": {"work", "running"}, "Ready": {"good", "ready"},
			"Succeeded": {"good", "done"}, "Deleting": {"wait", "stopping"}, "Deleted": {},
		}[e.Status]; shown {
			f.lane(rankPods, name).enter(x, state[0], state[1], title)
		}
	}
}
