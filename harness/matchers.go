package harness

import (
	"errors"
	"fmt"

	"github.com/onsi/gomega"
	"github.com/onsi/gomega/gcustom"
	"github.com/onsi/gomega/types"

	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
)

// Fact describes something that can happen, as an expectation of a scenario does. Exactly one of the first five
// fields is set, and * stands for any text.
type Fact struct {
	Event   string // the reason of a Kubernetes event
	State   string // Created, Updated, Deleted, Running, Ready, Complete and the like
	Log     string // text in a line of a container's log
	Release string // a status in Helm's record
	Request string // create, update or delete

	Of   string // Kind/name; a workload stands for its pods too
	Pod  int    // the workload's nth pod, from 1
	Text string // text in the message
}

func (f Fact) pattern() (timeline.Pattern, error) {
	p := timeline.Pattern{Event: f.Event, State: f.State, Log: f.Log, Release: f.Release, Request: f.Request, Of: f.Of,
		Pod: f.Pod, Text: f.Text}
	if len(p.Facts()) != 1 {
		return p, errors.New("a Fact sets exactly one of Event, State, Log, Release and Request")
	}
	return p, scenario.CheckPattern(p)
}

// HaveSeen matches a Timeline in which the fact has happened, however things stand now. A timeline with a gap is
// an error under To and NotTo alike, since it cannot show that something never happened.
func HaveSeen(fact Fact) types.GomegaMatcher { return HaveSeenInOrder(fact) }

// HaveSeenInOrder matches a Timeline in which every fact has happened, and first happened in this order.
func HaveSeenInOrder(facts ...Fact) types.GomegaMatcher {
	patterns := make([]timeline.Pattern, len(facts))
	var invalid error
	for i, f := range facts {
		var err error
		patterns[i], err = f.pattern()
		invalid = errors.Join(invalid, err)
	}
	return gcustom.MakeMatcher(func(t Timeline) (bool, error) {
		if invalid != nil {
			return false, gomega.StopTrying(invalid.Error())
		}
		for _, e := range t.entries {
			if e.Type == timeline.Fault {
				return false, gomega.StopTrying("the timeline cannot be trusted: " + e.Text)
			}
		}
		last := -1
		for _, p := range patterns {
			first := p.Index(t.entries)
			if first <= last {
				return false, t.behind // a later timeline may be whole, so Eventually goes on
			}
			last = first
		}
		return true, nil
	}).WithTemplate("Expected this timeline {{.To}} have seen {{.Data}}:\n{{.Actual}}", fmt.Sprint(patterns))
}
