package runner

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
	"github.com/helm-shoal/shoal/harness/internal/verdict"
)

const (
	defaultWithin = 90 * time.Second
	probeInterval = 200 * time.Millisecond
)

// stage is one part of a case while it runs.
type stage struct {
	*session
	scenario.Part
	timeline   *timeline.Timeline
	held       bool
	background sync.WaitGroup
	killers    map[string]func() // by release
	telling    sync.Mutex
	told       int
}

// runPart does the steps until the verdict is certain. It returns the timeline with secrets hidden.
func (c *session) runPart(ctx context.Context, part scenario.Part) (verdict.Outcome, []timeline.Entry) {
	start := time.Now()
	s := &stage{session: c, Part: part, timeline: c.rig.NextStage(), killers: map[string]func(){}}
	work, stop := context.WithCancel(ctx)
	if err := s.prepare(work); err != nil {
		c.rig.Faultf("the stage could not be set up: %v", err)
	}

	// The judge reads along, so that a missing image or a forbidden fact cuts a long wait short.
	var entries []timeline.Entry
	s.background.Go(func() {
		defer stop()
		s.timeline.Await(work, func(now []timeline.Entry) bool {
			s.tell(now)
			entries = now
			return verdict.Judge(s.Part, s.held, now).Verdict != ""
		})
	})
	for i := 0; i < len(s.Steps) && work.Err() == nil && verdict.Judge(s.Part, s.held, s.timeline.Entries()).Verdict == ""; i++ {
		s.runStep(work, i)
	}
	<-work.Done()
	s.background.Wait()
	if err := c.rig.Disarm(ctx); err != nil {
		c.runner.Lab.Log.Printf("%s: %v", c, err)
	}

	outcome := verdict.Judge(s.Part, s.held, entries)
	// A log that a dead node no longer sends is as silent as a clean one.
	reliesOnSilence := slices.ContainsFunc(s.Steps, func(step scenario.Step) bool { return step.Never != nil && step.Never.Log != "" })
	if outcome.Verdict == verdict.Failed || outcome.Verdict == verdict.NotReproduced || outcome.Verdict.AsExpected() && reliesOnSilence && ctx.Err() == nil {
		if err := c.runner.Lab.Sound(ctx, start, c.Addons()); err != nil {
			entries = append(entries, timeline.Entry{At: entries[len(entries)-1].At, Type: timeline.Fault, Text: err.Error(), Warning: true})
			outcome = verdict.Judge(s.Part, s.held, entries)
		}
	}
	hidden := c.rig.Secrets.Entries(entries)
	// A cause quotes entries in short, and half a secret would no longer be recognised.
	if shown := verdict.Judge(s.Part, s.held, hidden); shown.Verdict == outcome.Verdict {
		outcome.Cause = shown.Cause
	}
	return outcome, hidden
}

func (s *stage) prepare(ctx context.Context) (err error) {
	if s.Steps, err = expand(s.variables, s.Steps); err != nil {
		s.Steps = nil
		return err
	}
	if err := s.watchNamedKinds(); err != nil {
		return err
	}
	if s.needsLane() {
		s.background.Go(func() { s.sampleCPU(ctx) })
	}
	if s.Hold == nil || s.Stage != scenario.Install {
		return nil
	}
	hold, err := expand(s.variables, *s.Hold)
	if err != nil {
		return err
	}
	s.held = true
	return s.rig.Arm(ctx, hold, func(seen timeline.Entry) {
		if last := s.lastSymptom(); last >= 0 && s.Steps[last].Symptom.Matches(seen) {
			s.pause()
		}
	})
}

// watchNamedKinds records the kinds that expectations speak of, even if a controller and not Helm creates their objects.
func (s *stage) watchNamedKinds() error {
	var patterns []timeline.Pattern
	if s.Hold != nil {
		patterns = slices.Clone(s.Hold.Until)
	}
	for _, step := range s.Steps {
		if check := step.Check(); check != nil {
			if patterns = append(patterns, check.Pattern); check.Before != nil {
				patterns = append(patterns, *check.Before)
			}
		}
	}
	for _, p := range patterns {
		if kind, _, _ := strings.Cut(p.Of, "/"); p.State != "" && kind != "" && !strings.Contains(kind, "*") {
			if err := s.watchKind(kind); err != nil {
				return err
			}
		}
	}
	return nil
}

// watchKind leaves to the proxy a kind that is cluster-wide, or whose CRD is not there yet.
func (s *stage) watchKind(kind string) error {
	t, err := s.rig.TypeNamed(kind)
	if err == nil && t.Namespaced {
		err = s.rig.Watch(kube.Ref{Type: t, Namespace: s.rig.Namespace})
	}
	if errors.Is(err, kube.ErrUnknownType) {
		return nil
	}
	return kube.IgnoreMissing(err)
}

func (s *stage) lastSymptom() int {
	for i, step := range slices.Backward(s.Steps) {
		if step.Symptom != nil {
			return i
		}
	}
	return -1
}

func (s *stage) pause() {
	if s.runner.Pause != nil && s.MustFail {
		s.paused.Do(func() {
			s.tell(s.timeline.Entries())
			s.runner.Pause(s.rig.Namespace)
		})
	}
}

// tell passes the watcher the entries that it has not had.
func (s *stage) tell(entries []timeline.Entry) {
	s.telling.Lock()
	defer s.telling.Unlock()
	for ; s.runner.Watch != nil && s.told < len(entries); s.told++ {
		s.runner.Watch(s.rig.Secrets.Entries(entries[s.told : s.told+1])[0])
	}
}

// runStep marks the step's end only if it ran its course. A step that could not be done is the environment's fault.
func (s *stage) runStep(ctx context.Context, i int) {
	step := s.Steps[i]
	marker := timeline.Entry{Type: timeline.Step, Status: timeline.Began, Object: step.Verb(), Step: i + 1, Text: step.String()}
	s.timeline.Add(marker)
	var err error
	if step.Check() != nil {
		err = s.check(ctx, i)
	} else {
		err = s.act(ctx, i)
	}
	switch marker.Status = timeline.Ended; {
	case ctx.Err() != nil:
	case err != nil:
		s.rig.Faultf("could not %s: %v", step, err)
	default:
		s.timeline.Add(marker)
	}
}

// check waits until the expectation is settled or its time is up. The judge says what that means.
func (s *stage) check(ctx context.Context, i int) error {
	check, never := s.Steps[i].Check(), s.Steps[i].Never != nil
	limit := check.Within.Or(defaultWithin)
	if never {
		limit = time.Duration(check.For)
	}
	waiting, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	settled := func(entries []timeline.Entry) bool { return verdict.Settled(s.Part, i, entries) }
	if check.Probes() {
		if err := s.probeUntil(ctx, waiting.Done(), i, settled); err != nil {
			return err
		}
	} else if !s.timeline.Await(waiting, settled) {
		// What was not seen may be missing only because the watch is behind.
		return s.rig.Flush(ctx, check.Pattern)
	}
	if i == s.lastSymptom() && slices.ContainsFunc(s.timeline.Entries(), check.Matches) {
		s.pause()
	}
	return nil
}

// probeUntil looks at least once, and records each answer that differs from the one before.
func (s *stage) probeUntil(ctx context.Context, timeUp <-chan struct{}, i int, settled func([]timeline.Entry) bool) error {
	for last := ""; ; {
		e, err := s.probe(ctx, s.Steps[i].Check())
		if errors.Is(err, errNoPod) {
			e = timeline.Entry{Type: timeline.Exec, Object: s.Steps[i].Check().Of, Status: "did not run", Text: err.Error()}
		} else if err != nil {
			return err
		}
		if e.Step = i + 1; e.String() != last {
			last = e.String()
			s.timeline.Add(e)
		}
		entries, changed := s.timeline.Snapshot()
		if settled(entries) {
			return nil
		}
		// Most answers change along with something that is watched.
		select {
		case <-changed:
		case <-timeUp:
		case <-time.After(4 * probeInterval):
		}
		select {
		case <-timeUp:
			if s.Steps[i].Never != nil {
				return err // a command that never ran shows nothing
			}
			return nil
		case <-time.After(probeInterval):
		}
	}
}
