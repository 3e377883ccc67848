package demo

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// narrator tells the entries of one run that a learner needs, each once.
type narrator struct {
	screen  *Screen
	variant *scenario.Variant

	mu   sync.Mutex // held during the pause, so that nothing scrolls the commands away
	told []string
}

func (n *narrator) tell(e timeline.Entry) {
	n.mu.Lock()
	defer n.mu.Unlock()
	text, gist := e.String(), e.String()
	if e.Type == timeline.Event {
		gist = e.Headline() // a controller that tries again repeats its event with small changes
	}
	switch {
	case e.Type == timeline.Step && (e.Status == timeline.Ended || slices.Contains([]string{"symptom", "expect", "never", "require"}, e.Object)):
		return
	case e.Type == timeline.Step:
		n.told = nil
		n.screen.Command(e.At, text)
		return
	case !e.Notable() && !n.expected(e) || slices.Contains(n.told, gist) && !n.expected(e) || slices.Contains(n.told, text):
		return
	}
	n.told = append(n.told, text, gist)
	n.screen.Fact(e.At, plain.Cut(plain.Line(text), 400), e.Warning || n.matches(e, func(s scenario.Step) *scenario.Check { return s.Symptom }))
}

func (n *narrator) expected(e timeline.Entry) bool {
	return e.Type != timeline.State && n.matches(e, scenario.Step.Check)
}

func (n *narrator) matches(e timeline.Entry, of func(scenario.Step) *scenario.Check) bool {
	return slices.ContainsFunc(n.variant.Steps, func(s scenario.Step) bool { return of(s) != nil && of(s).Loosely().Matches(e) })
}

func (n *narrator) failing(ctx context.Context, commands []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.screen.Marked("This is the moment of failure.")
	if len(commands) > 0 {
		n.screen.Say(fmt.Sprintf("The state is kept%s. Try these in another terminal:", map[bool]string{true: " until you go on"}[n.screen.Pauses()]))
		n.screen.Verbatim(strings.Join(commands, "\n"))
	}
	n.screen.Pause(ctx, true)
	n.screen.Verbatim("")
}
