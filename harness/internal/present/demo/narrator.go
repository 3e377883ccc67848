package demo

import (
	"cmp"
	"context"
	"strings"
	"sync"

	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
	"github.com/helm-shoal/shoal/harness/internal/present/account"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

// detail is how much of a case is told.
type detail int

const (
	inBrief detail = iota // what is done and deleted, and what the scenario looks for
	inFull                // the whole account, with a pause at the moment of failure
)

// play tells the last stage of a case while it runs.
func (d *Demo) play(ctx context.Context, c scenario.Case, detail detail) error {
	stage := c.Stages[len(c.Stages)-1]
	n := &narrator{screen: d.Screen, detail: detail, stage: stage, teller: account.Teller{OneNode: c.FillsNode()}}
	result, err := d.player.Play(ctx, c, n.tell, func(commands []string) {
		if detail == inFull {
			n.failing(ctx, commands)
		}
	})
	if err != nil {
		return err
	}
	n.print(n.teller.Finish())

	if rooms := account.Rooms(n.entries); detail == inFull && result.Verdict == verdict.Reproduced && len(rooms) > 0 {
		d.Screen.Say("Meanwhile, the node's CPU:")
		for _, room := range rooms {
			d.Screen.Fact(room.At, room.String(), false)
		}
	}
	if detail == inFull || !result.Verdict.AsExpected() {
		d.Screen.Verdict(string(result.Verdict), n.teller.Plainly(result.Cause), result.Verdict.AsExpected())
	}
	if c.Variant.Differs != nil {
		d.Screen.Say("The majors differ here. " + c.Variant.Differs.Note)
	}
	if result.Wrong() {
		return exit.Status(result.ExitCode())
	}
	return nil
}

// narrator tells the moments of one stage.
type narrator struct {
	screen *Screen
	detail detail
	stage  scenario.Stage

	mu      sync.Mutex // held during the pause, so that nothing scrolls the commands away
	teller  account.Teller
	entries []timeline.Entry
	action  int          // the position of the step that was done last
	met     map[int]bool // the expectations that have had their entry, by position
}

func (n *narrator) tell(e timeline.Entry) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if e.BeginsAction() {
		n.action = e.Step - 1
	}
	n.entries = append(n.entries, e)
	n.print(n.teller.Tell(e, n.markOf(e)))
}

// markOf finds the expectation that the entry meets. The timeline says that only later, when the step ends.
func (n *narrator) markOf(e timeline.Entry) (mark account.Mark) {
	if n.met == nil {
		n.met = map[int]bool{}
	}
	pastNextAction := false
	for i := n.action + 1; i < len(n.stage.Steps); i++ {
		step := n.stage.Steps[i]
		check := cmp.Or(step.Symptom, step.Expect)
		pastNextAction = pastNextAction || step.Check() == nil
		if check == nil || n.met[i] || pastNextAction && check.Since == "" || check.Probes() && e.Step != i+1 {
			continue
		}
		if check.Loosely().Matches(e) {
			n.met[i], mark = true, cmp.Or(mark, account.Fact)
			if step.Symptom != nil {
				mark = account.Symptom
			}
		}
	}
	return mark
}

func (n *narrator) print(moments []account.Moment) {
	for _, m := range moments {
		switch {
		case m.Mark == account.Action:
			n.screen.Command(m.At, m.Text)
		case n.detail == inFull || m.Mark == account.Symptom || m.Mark == account.Fact || m.Deletes:
			n.screen.Fact(m.At, m.Text, m.Mark == account.Symptom || m.Mark == account.Warning)
		}
	}
}

func (n *narrator) failing(ctx context.Context, commands []string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.screen.Marked("This is the moment of failure.")
	if len(commands) > 0 && n.screen.Pauses() {
		n.screen.Say("The state is kept until you go on. Try these in another terminal:")
		n.screen.Verbatim(strings.Join(commands, "\n"))
	}
	n.screen.Pause(ctx)
	n.screen.Verbatim("")
}
