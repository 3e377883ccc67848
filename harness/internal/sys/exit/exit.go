// Package exit sorts errors by the exit code that they lead to.
package exit

import (
	"errors"
	"fmt"
)

// The exit codes of the shoal command.
const (
	OK          = 0
	Regression  = 1
	BadInput    = 2
	Environment = 3
	Interrupted = 130
)

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// Input marks err as bad usage or bad input. A nil error stays nil.
func Input(err error) error {
	if err == nil {
		return nil
	}
	return inputError{err}
}

// Inputf is Input with a formatted message.
func Inputf(format string, args ...any) error {
	return inputError{fmt.Errorf(format, args...)}
}

// Status is an exit code whose reason has been reported already.
type Status int

func (s Status) Error() string { return fmt.Sprintf("exit status %d", int(s)) }

// Unreported is err without the statuses that were joined into it.
func Unreported(err error) error {
	if !errors.As(err, new(Status)) {
		return err
	}
	var rest []error
	if joined, ok := err.(interface{ Unwrap() []error }); ok {
		for _, member := range joined.Unwrap() {
			rest = append(rest, Unreported(member))
		}
	}
	return errors.Join(rest...)
}

// Code gives the exit code for err. An unmarked error is the environment's.
func Code(err error) int {
	var status Status
	switch {
	case err == nil:
		return OK
	case errors.As(err, &status):
		return int(status)
	case errors.As(err, &inputError{}):
		return BadInput
	default:
		return Environment
	}
}
