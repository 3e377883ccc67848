// Package child runs a function of this program in a process of its own, for work that must be killable: a Helm
// client that a scenario kills, and templates that may never end.
package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"

	"github.com/fxamacker/cbor/v2"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
)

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
	return fmt.Sprintf("the child process ended with code %d: %s", c.ExitCode, plain.Cut(secret.Hide(c.Stderr), 500))
}

// Serve takes over the process if it is this job's child, and otherwise returns. It is called from an init
// function, so that a user's test binary can be a child as well as the shoal command.
func (j Job[In, Out]) Serve(do func(In) (Out, error)) {
	if os.Getenv(jobVariable) != j.name {
		return
	}
	orders := make(chan In)
	// The parent keeps the input open for as long as it wants the child.
	go func() {
		for decoder := decoding.NewDecoder(os.Stdin); ; {
			var in In
			if decoder.Decode(&in) != nil {
				os.Exit(0)
			}
			orders <- in
		}
	}()
	// Whatever a library prints must not get among the answers.
	answers := cbor.NewEncoder(os.Stdout)
	os.Stdout = os.Stderr
	for in := range orders {
		value, err := do(in)
		a := answer[Out]{Value: value}
		if err != nil {
			a.Error = secret.Hide(err.Error()) // the parent has not seen all that the child has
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
	err = child.orders.Encode(in)
	if err == nil {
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
	p.idle = append(p.idle, child)
	if a.Error != "" {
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
