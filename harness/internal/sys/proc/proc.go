// Package proc runs the few programs that Shoal does not link: go, docker, podman, git, apt-get and mmdebstrap.
package proc

import (
	"bytes"
	"context"
	"fmt"
	"os/exec"
	"strings"
	"syscall"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// Command is a program in a process group of its own. When ctx ends, the whole group gets SIGTERM, so that
// compilers and package scripts end with their parent.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, name, args...)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGTERM) }
	cmd.WaitDelay = 10 * time.Second
	return cmd
}

// Output runs cmd and returns its standard output. An error carries the command and the end of what it said.
func Output(cmd *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil {
		said := plain.LastLines(stdout.String()+stderr.String(), 15)
		return "", fmt.Errorf("%s: %w\n%s", plain.Cut(plain.Shell(cmd.Args...), 200), err, said)
	}
	return stdout.String(), nil
}

// Run is Output of Command, with the output trimmed.
func Run(ctx context.Context, name string, args ...string) (string, error) {
	out, err := Output(Command(ctx, name, args...))
	return strings.TrimSpace(out), err
}
