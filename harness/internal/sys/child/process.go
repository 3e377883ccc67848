package child

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"syscall"

	"github.com/fxamacker/cbor/v2"
)

const (
	// jobVariable tells a process which job it was started for.
	jobVariable = "SHOAL_CHILD"
	// keptOfStderr is how many bytes are kept of what a child prints.
	keptOfStderr = 1 << 16
)

// process is a running child, which outlives any one job. It is this program once more, in a process group of its own.
type process struct {
	command *exec.Cmd
	orders  *cbor.Encoder
	answers *cbor.Decoder
	stderr  *beginning
}

// beginning keeps the start of what is written to it.
type beginning struct{ kept []byte }

func (b *beginning) Write(p []byte) (int, error) {
	room := keptOfStderr - len(b.kept)
	b.kept = append(b.kept, p[:min(len(p), room)]...)
	return len(p), nil
}

func start(job string) (*process, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	p := &process{command: exec.CommandContext(context.Background(), self), stderr: &beginning{}}
	p.command.Env = append(os.Environ(), jobVariable+"="+job)
	p.command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	p.command.Stderr = p.stderr
	stdin, inErr := p.command.StdinPipe()
	stdout, outErr := p.command.StdoutPipe()
	if err := errors.Join(inErr, outErr); err != nil {
		return nil, err
	}
	p.orders = cbor.NewEncoder(stdin)
	p.answers = decoding.NewDecoder(stdout)
	return p, p.command.Start()
}

func (p *process) kill() { _ = p.command.Process.Kill() } // it may have ended

// end kills the process unless it has ended, and says how it did.
func (p *process) end() *Crash {
	p.kill()
	_ = p.command.Wait() // the state says how
	return &Crash{ExitCode: p.command.ProcessState.ExitCode(), Stderr: strings.TrimSpace(string(p.stderr.kept))}
}
