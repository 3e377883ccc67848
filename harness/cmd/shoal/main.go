// Command shoal reproduces Helm's ordering and lifecycle pitfalls on kind, and finds them in charts.
package main

import (
	"os"

	_ "github.com/helm-shoal/shoal/harness/cmd/shoal/heap"
	"github.com/helm-shoal/shoal/harness/internal/cli"
)

func main() {
	os.Exit(cli.Main())
}
