// Package child runs a function of this program in a process of its own, for work that must be killable: a Helm
// client that a scenario kills, and templates that may never end.
package child

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"sync"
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
	orders := make(chan In)
	// The parent keeps the input open for as long as it wants the child.
	go func() {
		for decoder := json.NewDecoder(os.Stdin); ; {
			var in In
			if decoder.Decode(&in) != nil {
				os.Exit(0)
			}
			orders <- in
		}
	}()
	// Whatever a library prints must not get among the answers.
	answers := json.NewEncoder(os.Stdout)
	os.Stdout = os.Stderr
	for in := range orders {
		value, err := do(in)
		a := answer[Out]{Value: value}
		if err != nil {
			a.Error = err.Error()
		}
		if answers.Encode(a) != nil {
			os.Exit(1)
		}
	}
}

// Named returns the job of that name.
func Named[In, Out any](name string) Job[In, Out] { return Job[In, Out]{name} }

// Run does the job in a new child, which gets SIGKILL when ctx ends.
func (j Job[In, Out]) Run(ctx context.Context, in In) (Out, error) {
	pool := j.Pool()
	defer pool.Close()
	return pool.Run(ctx, in)
}

// Pool keeps the children that have done a job for the next one, which saves the start of a process.
type Pool[In, Out any] struct {
	job  Job[In, Out]
	mu   sync.Mutex
	idle []*process
}

// Pool returns an empty one.
func (j Job[In, Out]) Pool() *Pool[In, Out] { return &Pool[In, Out]{job: j} }

// Run does the job in a child that has no other, and which gets SIGKILL when ctx ends.
func (p *Pool[In, Out]) Run(ctx context.Context, in In) (Out, error) {
	var a answer[Out]
	child, err := p.take()
	if err != nil {
		return a.Value, &Crash{-1, err.Error()}
	}
	spare := context.AfterFunc(ctx, child.kill)
	if err = child.orders.Encode(in); err == nil {
		err = child.answers.Decode(&a)
	}
	switch {
	case !spare():
		_ = child.end()
		return a.Value, context.Cause(ctx)
	case err != nil:
		return a.Value, child.end()
	}

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.idle = append(p.idle, child); a.Error != "" {
		return a.Value, errors.New(a.Error)
	}
	return a.Value, nil
}

func (p *Pool[In, Out]) take() (*process, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return start(p.job.name)
	}
	child := p.idle[0]
	p.idle = p.idle[1:]
	return child, nil
}

// Close ends the children that are idle.
func (p *Pool[In, Out]) Close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, child := range p.idle {
		_ = child.end()
	}
	p.idle = nil
}

type process struct {
	cmd     *exec.Cmd
	orders  *json.Encoder
	answers *json.Decoder
	stderr  bytes.Buffer
}

func start(job string) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{cmd: exec.CommandContext(context.Background(), self)} // it outlives any one job's context
	p.cmd.Env, p.cmd.Stderr = append(os.Environ(), variable+"="+job), &limited{&p.stderr}
	p.cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	input, inputErr := p.cmd.StdinPipe()
	output, outputErr := p.cmd.StdoutPipe()
	if err := errors.Join(inputErr, outputErr); err != nil {
		return nil, err
	}
	p.orders, p.answers = json.NewEncoder(input), json.NewDecoder(output)
	return p, p.cmd.Start()
}

func (p *process) kill() { _ = p.cmd.Process.Kill() } // it may have ended

// end kills the process unless it has ended, and says how it did.
func (p *process) end() *Crash {
	p.kill()
	_ = p.cmd.Wait() // the exit code says it
	return &Crash{p.cmd.ProcessState.ExitCode(), strings.TrimSpace(p.stderr.String())}
}

// limited keeps the start of what a child prints.
type limited struct{ kept *bytes.Buffer }

func (l *limited) Write(p []byte) (int, error) {
	l.kept.Write(p[:min(len(p), max(0, 1<<16-l.kept.Len()))])
	return len(p), nil
}
