package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/proc"
)

// Engine describes the container engine. On Docker Desktop its figures are the virtual machine's, not the host's.
type Engine struct {
	ID            string
	ServerVersion string
	Architecture  string
	CgroupVersion string
	NCPU          int
	MemTotal      int64
	ServerErrors  []string
}

// FindEngine asks Docker about itself. Its error says what to do when none answers.
func FindEngine(ctx context.Context) (Engine, error) {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	var e Engine
	out, err := proc.Run(ctx, "docker", "info", "--format", "{{json .}}")
	if err == nil {
		err = json.Unmarshal([]byte(out), &e)
	}
	if err != nil || e.ServerVersion == "" {
		return e, fmt.Errorf("no container engine answers `docker info`: %s.\n"+
			"Install and start Docker (https://docs.docker.com/get-docker/), or, as root on Debian, run the command behind\n"+
			"harness/hack/with-engine from a checkout. `shoal check`, `order` and `demo --replay` need no engine",
			strings.TrimRight(plain.Line(cmp.Or(strings.Join(e.ServerErrors, "; "), lastLine(err))), ".?"))
	}
	return e, nil
}

// lastLine is where docker gives its reason, after the empty description that it prints all the same.
func lastLine(err error) string {
	text := strings.TrimSpace(fmt.Sprint(cmp.Or(err, errors.New("it names no server"))))
	return text[strings.LastIndex(text, "\n")+1:]
}

// Arch is the nodes' architecture, as Go names it.
func (e Engine) Arch() string {
	if e.Architecture == "aarch64" || e.Architecture == "arm64" {
		return "arm64"
	}
	return "amd64"
}

// UserCommand is a command for the user to paste. Under with-engine it includes that wrapper, outside of which
// the cluster cannot be reached.
func UserCommand(words ...string) string {
	if wrapper := os.Getenv("SHOAL_WRAPPER"); wrapper != "" {
		words = append([]string{wrapper}, words...)
	}
	return plain.Shell(words...)
}
