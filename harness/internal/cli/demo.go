package cli

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/helm-shoal/shoal/harness/internal/live/lab"
	"github.com/helm-shoal/shoal/harness/internal/live/runner"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/present/demo"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

type demoCommand struct {
	lab          lab.Options
	lesson       demo.Lesson
	replay, auto bool
}

func newDemo() *cobra.Command {
	c := &demoCommand{}
	cmd := &cobra.Command{
		Use:   "demo [NAME[/VARIANT] | DIR]",
		Short: "Teach one scenario, live or from the recorded run",
		Long: `Walk through a scenario: the story, the chart, Helm's order, the failure, the cause, the fix and its cost.
A variant takes the place of the naive chart or of the recommended fix. With no name, choose from a list.`,
		Example:           "  shoal demo mount-race --replay   # needs no Docker and no network\n  shoal demo mount-race/hook\n  shoal demo",
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeScenarios,
		RunE:              c.run,
	}
	cmd.Flags().BoolVar(&c.replay, "replay", false, "play the recorded run in place of a cluster")
	cmd.Flags().BoolVar(&c.auto, "auto", false, "do not pause; the default when input is not a terminal")
	cmd.Flags().IntVar(&c.lesson.Major, "helm", 3, "the major of Helm")
	addImageFlags(cmd, &c.lab)
	return cmd
}

func (c *demoCommand) run(cmd *cobra.Command, args []string) (err error) {
	screen := &demo.Screen{
		Out: cmd.OutOrStdout(), Width: min(width(), 100),
		Colour: term.IsTerminal(int(os.Stdout.Fd())) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb",
	}
	if !term.IsTerminal(int(os.Stdout.Fd())) {
		screen.Width = 80
	}
	if !c.auto && term.IsTerminal(int(os.Stdin.Fd())) {
		screen.In = bufio.NewReader(cmd.InOrStdin())
	}
	c.lesson.Screen = screen
	if err := checkMajors(c.lesson.Major); err != nil {
		return err
	}
	if len(args) == 0 {
		if args, err = offer(cmd, screen); len(args) == 0 {
			return err
		}
	}
	variants, err := c.cast(args[0])
	if err != nil {
		return err
	}
	if c.replay {
		err = c.record(args[0], variants)
	} else {
		c.lab.Log = logOf(cmd)
		var l *lab.Lab
		if l, err = lab.Open(cmd.Context(), c.lab, runner.Needs(demo.Jobs(c.lesson.Major, variants...))); err == nil {
			defer func() { err = errors.Join(err, l.Close(cmd.Context(), false)) }()
			c.lesson.Stage, l.Log = demo.Live{Lab: l, Major: c.lesson.Major}, nil
		}
	}
	if err != nil {
		return err
	}
	code, err := c.lesson.Teach(cmd.Context())
	return errors.Join(err, status(code))
}

// cast chooses the variant that fails and the one that works.
func (c *demoCommand) cast(arg string) ([]scenario.Selected, error) {
	selected, err := scenario.Select([]string{arg}, nil)
	if err != nil {
		return nil, err
	}
	l, s := &c.lesson, selected[0].Scenario
	l.Scenario, l.Naive, l.Fix = s, s.First(scenario.Naive), s.Recommended()
	if v := selected[0].Variant; len(selected) == 1 && (v.Role.MustFail()) {
		l.Naive = v
	} else if len(selected) == 1 {
		l.Fix = v
	}
	if l.Naive == nil {
		return nil, exit.Inputf("%s has no naive variant, so there is no failure to show", s.Name)
	}
	if !l.Naive.MustFail(l.Major) {
		l.Major = 3 + 4 - l.Major
		l.Screen.Say(fmt.Sprintf("This fails only under Helm %d, which the lesson therefore uses.", l.Major))
	}
	variants := []scenario.Selected{{Scenario: s, Variant: l.Naive}, {Scenario: s, Variant: l.Fix}}
	return slices.DeleteFunc(variants, func(v scenario.Selected) bool { return v.Variant == nil }), nil
}

func (c *demoCommand) record(arg string, variants []scenario.Selected) error {
	if name, _, _ := strings.Cut(arg, "/"); !slices.Contains(scenario.BuiltInNames(), name) {
		return exit.Inputf("only built-in scenarios have a recording; leave out --replay to run %s", arg)
	}
	run, err := results.Reference()
	if err != nil {
		return err
	}
	recording := demo.Recording{Run: run, Major: c.lesson.Major, Paced: c.lesson.Screen.Pauses()}
	c.lesson.Stage = recording
	for _, v := range variants {
		if _, err := recording.Find(v); err != nil {
			return err
		}
	}
	return nil
}

// offer lists the scenarios and, in a terminal, asks for one.
func offer(cmd *cobra.Command, screen *demo.Screen) ([]string, error) {
	names := scenario.BuiltInNames()
	for i, name := range names {
		s, err := scenario.BuiltIn(name)
		if err != nil {
			return nil, err
		}
		screen.Item(fmt.Sprintf("%2d  %-20s ", i+1, name), s.Title)
	}
	if !screen.Pauses() {
		screen.Say("Choose one with: shoal demo NAME")
		return nil, screen.Err()
	}
	answer := screen.Ask(cmd.Context(), "Which one? ")
	if n, err := strconv.Atoi(answer); err == nil && n >= 1 && n <= len(names) {
		answer = names[n-1]
	}
	return slices.DeleteFunc([]string{answer}, func(s string) bool { return s == "" }), cmd.Context().Err()
}
