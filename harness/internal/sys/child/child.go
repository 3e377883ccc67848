// Package child runs a function of this program in a process of its own, for work that must be killable: a Helm
// client that a scenario kills, and templates that may never end.
package child

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

const variable = "SHOAL_CHILD"

// Job is a function that runs in a child.
type Job[In, Out any] struct{ name string }

type answer[Out any] struct {
	Value Out
	Error string
}

// Crash is the error of a child that ended without an answer.
type Crash struct {
	ExitCode int // -1 for a signal
	Stderr   string
}

func (c *Crash) Error() string {
	return fmt.Sprintf("the child process ended with code %d: %s", c.ExitCode, plain.Cut(c.Stderr, 500))
}

// Serve takes over the process if it is this job's child, and otherwise returns. It is called from an init
// function, so that a user's test binary can be a child as well as the shoal command.
func (j Job[In, Out]) Serve(do func(In) (Out, error)) {
	if os.Getenv(variable) != j.name {
		return
	}
	var in In
	decoder := json.NewDecoder(os.Stdin)
	err := decoder.Decode(&in)
	// The parent keeps the input open for as long as it lives.
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin)
		os.Exit(1)
	}()
	var a answer[Out]
	if err == nil {
		a.Value, err = do(in)
	}
	if err != nil {
		a.Error = err.Error()
	}
	if json.NewEncoder(os.Stdout).Encode(a) != nil {
		os.Exit(1)
	}
	os.Exit(0)
}

// Named returns the job of that name.
func Named[In, Out any](name string) Job[In, Out] { return Job[In, Out]{name} }

// Run does the job in a child, which gets SIGKILL when ctx ends.
func (j Job[In, Out]) Run(ctx context.Context, in In) (Out, error) {
	var a answer[Out]
	self, err := os.Executable()
	if err != nil {
		return a.Value, err
	}
	var stdout, stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, self)
	cmd.Env, cmd.Stdout, cmd.Stderr = append(os.Environ(), variable+"="+j.name), &stdout, &limited{&stderr}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, err := cmd.StdinPipe()
	if err != nil {
		return a.Value, err
	}
	if err := cmd.Start(); err != nil {
		return a.Value, &Crash{-1, err.Error()}
	}
	sendErr := json.NewEncoder(input).Encode(in)
	if err := cmd.Wait(); ctx.Err() != nil {
		return a.Value, context.Cause(ctx)
	} else if err != nil {
		return a.Value, &Crash{cmd.ProcessState.ExitCode(), strings.TrimSpace(stderr.String())}
	}
	if err := errors.Join(sendErr, json.Unmarshal(stdout.Bytes(), &a)); err != nil {
		return a.Value, err
	}
	if a.Error != "" {
		return a.Value, errors.New(a.Error)
	}
	return a.Value, nil
}

// limited keeps the start of what a child prints.
type limited struct{ kept *bytes.Buffer }

func (l *limited) Write(p []byte) (int, error) {
	l.kept.Write(p[:min(len(p), max(0, 1<<16-l.kept.Len()))])
	return len(p), nil
}
