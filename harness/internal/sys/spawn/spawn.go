// Package spawn starts this program once more, as a child that has a job to do.
//
// It imports next to nothing, so that Go initialises it before the large libraries. A child that Ahead starts at that
// time then initialises them side by side with its parent.
package spawn

import (
	"errors"
	"os"
	"sync"
	"syscall"
)

const variable = "SHOAL_CHILD"

// Job is the job that this process was started for, or "" if it is no child.
func Job() string { return os.Getenv(variable) }

// Process is a child in a process group of its own, with the parent's ends of its three streams.
type Process struct {
	*os.Process
	Stdin, Stdout, Stderr *os.File
}

var ahead sync.Map // of *Process, by job

// Ahead starts the child that the next call of Start for that job returns.
func Ahead(job string) {
	if p, err := Start(job); err == nil { // that call will report the error
		ahead.Store(job, p)
	}
}

// Start returns a new child for the job.
func Start(job string) (*Process, error) {
	if waiting, found := ahead.LoadAndDelete(job); found {
		return waiting.(*Process), nil
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	childIn, stdin, inErr := os.Pipe()
	stdout, childOut, outErr := os.Pipe()
	stderr, childErr, errErr := os.Pipe()
	defer closeAll(childIn, childOut, childErr)

	p := &Process{Stdin: stdin, Stdout: stdout, Stderr: stderr}
	if err = errors.Join(inErr, outErr, errErr); err == nil {
		p.Process, err = os.StartProcess(self, []string{self}, &os.ProcAttr{
			Env:   append([]string{variable + "=" + job}, os.Environ()...), // the first of two settings counts
			Files: []*os.File{childIn, childOut, childErr},
			Sys:   &syscall.SysProcAttr{Setpgid: true},
		})
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

// Close closes the parent's ends of the streams.
func (p *Process) Close() { closeAll(p.Stdin, p.Stdout, p.Stderr) }

func closeAll(pipes ...*os.File) {
	for _, pipe := range pipes {
		_ = pipe.Close() // a pipe has nothing to flush
	}
}
