package cli

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/cluster"
	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/lab"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/proc"
	"github.com/helm-shoal/shoal/harness/internal/results"
	"github.com/helm-shoal/shoal/harness/internal/store"
)

type diagnosis struct {
	Name   string `json:"name"`
	Status string `json:"status"` // ok, warning or failed
	Detail string `json:"detail"`
}

type diagnoses []diagnosis

// add records a check. If it does not hold, it gets the given status and the advice.
func (d *diagnoses) add(name string, holds bool, otherwise, detail, advice string) {
	if holds {
		*d = append(*d, diagnosis{name, "ok", detail})
	} else {
		*d = append(*d, diagnosis{name, otherwise, strings.TrimPrefix(detail+"; "+advice, "; ")})
	}
}

func newDoctor() *cobra.Command {
	var o lab.Options
	cmd := &cobra.Command{
		Use: "doctor", Short: "Say whether this host can run scenarios", Args: cobra.NoArgs, Example: "  shoal doctor\n  shoal doctor -o json",
	}
	addImageFlags(cmd, &o)
	output := addOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		images, err := o.Builder(runtime.GOARCH)
		if err != nil {
			return err
		}
		var checks diagnoses
		checks.engine(cmd.Context())
		checks.host(cmd.Context(), images.Source)
		text, code := "", fault.ExitOK
		for _, c := range checks {
			if text += plain.Wrap(fmt.Sprintf("%-8s %-8s ", c.Status, c.Name), plain.Line(c.Detail), width()); c.Status == "failed" {
				code = fault.ExitEnvironment
			}
		}
		if output.value == "text" {
			err = write(cmd, text)
		} else {
			err = results.WriteJSON(cmd.OutOrStdout(), struct {
				FormatVersion int       `json:"formatVersion"`
				Checks        diagnoses `json:"checks"`
			}{1, checks})
		}
		if err != nil {
			return err
		}
		return status(code)
	}
	return cmd
}

func (d *diagnoses) engine(ctx context.Context) {
	engine, err := cluster.FindEngine(ctx)
	if err != nil {
		d.add("engine", false, "failed", "", err.Error())
		return
	}
	d.add("engine", true, "", fmt.Sprintf("Docker %s, %s, cgroup v%s", engine.ServerVersion, engine.Arch(), engine.CgroupVersion), "")
	d.add("cpu", engine.NCPU >= 2, "failed", fmt.Sprintf("%d cores", engine.NCPU), "a node of 1900m needs 2")
	d.add("memory", engine.MemTotal >= 4<<30, "warning", fmt.Sprintf("%.1f GiB", float64(engine.MemTotal)/(1<<30)), "give the engine 4 GiB for the whole catalogue")
}

func (d *diagnoses) host(ctx context.Context, source image.Source) {
	const whyGo = "running scenarios takes Go, which builds Shoal's helper image and fetches the add-ons' files"
	if goVersion, err := proc.Run(ctx, "go", "env", "GOVERSION"); err != nil {
		d.add("go", false, "failed", "not found", whyGo)
	} else {
		d.add("go", true, "", goVersion+"; "+whyGo, "")
	}
	_, err := exec.LookPath("mmdebstrap")
	d.add("images", source == image.Published || err == nil && os.Geteuid() == 0, "failed", string(source), "building them takes root on Debian, and mmdebstrap")

	var disk syscall.Statfs_t
	dir, err := store.Dir("")
	if err == nil {
		err = syscall.Statfs(dir, &disk)
	}
	if free := float64(disk.Bavail) * float64(disk.Bsize) / (1 << 30); err != nil {
		d.add("cache", false, "failed", "", err.Error())
	} else {
		d.add("cache", free >= 15, "warning", fmt.Sprintf("%s, %.0f GiB free", dir, free), "a first build from source can take 15 GiB with Go's own caches")
	}
	// Every followed log takes an inotify instance in the node, and nodes share the host's limit.
	if text, err := os.ReadFile("/proc/sys/fs/inotify/max_user_instances"); err == nil {
		instances, _ := strconv.Atoi(strings.TrimSpace(string(text))) // the kernel writes a number
		d.add("inotify", instances >= 512, "warning", fmt.Sprintf("%d instances", instances), "run: sysctl fs.inotify.max_user_instances=512")
	}
}
