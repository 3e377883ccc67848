// Package headstart starts the renderer of `shoal check` while the command itself is still starting. On a small chart,
// the start of the two processes is most of the time. The command imports it for that effect alone.
//
// It must import nothing large, since Go initialises a package only after all that it imports.
package headstart

import (
	"os"

	"github.com/helm-shoal/shoal/harness/internal/sys/spawn"
)

// job is render.Job.
const job = "render"

func init() {
	if len(os.Args) > 1 && os.Args[1] == "check" {
		spawn.Ahead(job) // one that is never used ends with this process
	}
}
