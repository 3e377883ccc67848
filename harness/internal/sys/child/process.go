package child

import (
	"encoding/json"
	"io"
	"strings"

	"github.com/helm-shoal/shoal/harness/internal/sys/spawn"
)

// keptOfStderr is how many bytes are kept of what a child prints.
const keptOfStderr = 1 << 16

// process is a running child, which outlives any one job.
type process struct {
	spawned *spawn.Process
	orders  *json.Encoder
	answers *json.Decoder
	stderr  chan string // gets the start of what it has printed, once it has ended
}

func start(job string) (*process, error) {
	spawned, err := spawn.Start(job)
	if err != nil {
		return nil, err
	}
	p := &process{spawned, json.NewEncoder(spawned.Stdin), json.NewDecoder(spawned.Stdout), make(chan string, 1)}
	go func() {
		kept, _ := io.ReadAll(io.LimitReader(spawned.Stderr, keptOfStderr)) // an error only ends the text
		_, _ = io.Copy(io.Discard, spawned.Stderr)
		p.stderr <- strings.TrimSpace(string(kept))
	}()
	return p, nil
}

func (p *process) kill() { _ = p.spawned.Kill() } // it may have ended

// end kills the process unless it has ended, and says how it did.
func (p *process) end() *Crash {
	defer p.spawned.Close()
	p.kill()
	state, _ := p.spawned.Wait() // without a state, the code is -1
	return &Crash{state.ExitCode(), <-p.stderr}
}
