package cli

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/lab"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/rig"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
	"github.com/helm-shoal/shoal/harness/internal/store"
	"github.com/helm-shoal/shoal/harness/internal/timeline"
)

type holdCommand struct {
	lab                  lab.Options
	hold                 scenario.Hold
	addons               func() ([]scenario.Addon, error)
	events, logs, states []string
	limit                time.Duration
	pods                 int
	namespace, timeline  string
}

func newHold() *cobra.Command {
	c := &holdCommand{}
	cmd := &cobra.Command{
		Use:   "hold --object KIND/NAME [flags] -- COMMAND [ARG]...",
		Short: "Run a command of your own, with one of its requests delayed",
		Long: `Run a command with KUBECONFIG pointing at a proxy, which delays the first request that creates or changes the
object until a symptom appears in the namespace or the limit passes. The exit code is the command's, or 3 if it
succeeded and no request matched.

A kept cluster is used if there is one. Otherwise a cluster is created for the command and deleted after it.`,
		Example: `  shoal up mount-race
  shoal hold --object 'SecretProviderClass/*' --until-event FailedMount -- \
    helm install demo charts/mount-race/naive --wait
  shoal hold --object Job/migrate --limit 5s -- helm install app ./my-chart`,
		Args: cobra.MinimumNArgs(1),
		RunE: c.run,
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVar(&c.hold.Object, "object", "", "the `KIND/NAME` to hold; * stands for any text")
	flags.StringArrayVar(&c.events, "until-event", nil, "let go at an event with this `reason`")
	flags.StringArrayVar(&c.logs, "until-log", nil, "let go when a pod logs this `text`")
	flags.StringArrayVar(&c.states, "until-state", nil, "let go when an object reaches this `state`, such as CrashLoopBackOff")
	flags.DurationVar(&c.limit, "limit", 30*time.Second, "the longest delay")
	flags.IntVar(&c.pods, "pods-meanwhile", -1, "admit only this many pods to the namespace until the request is through")
	flags.StringVarP(&c.namespace, "namespace", "n", "default", "the namespace to watch, and the command's default")
	flags.StringVar(&c.timeline, "timeline", "", "save what happened to this `file`, as JSON Lines")
	c.addons = addAddonFlag(cmd, "add-ons to start first")
	addClusterFlags(cmd, &c.lab)
	return cmd
}

func (c *holdCommand) check(program string) error {
	var problems []error
	if err := scenario.CheckObject(c.hold.Object); err != nil {
		problems = append(problems, fault.Inputf("--object: %w", err))
	}
	if c.limit <= 0 || c.limit > time.Hour {
		problems = append(problems, fault.Inputf("--limit takes a positive time of at most 1h"))
	}
	_, err := exec.LookPath(program)
	c.hold.Limit = scenario.Duration(c.limit)
	if c.pods >= 0 {
		c.hold.PodsMeanwhile = &c.pods
	}
	for _, reason := range c.events {
		c.hold.Until = append(c.hold.Until, timeline.Pattern{Event: reason})
	}
	for _, text := range c.logs {
		c.hold.Until = append(c.hold.Until, timeline.Pattern{Log: text})
	}
	for _, state := range c.states {
		c.hold.Until = append(c.hold.Until, timeline.Pattern{State: state})
	}
	for _, until := range c.hold.Until {
		problems = append(problems, fault.Input(scenario.CheckPattern(until)))
	}
	return errors.Join(append(problems, fault.Input(err))...)
}

func (c *holdCommand) run(cmd *cobra.Command, args []string) (err error) {
	ctx := cmd.Context()
	addons, err := c.addons()
	if err := errors.Join(err, c.check(args[0])); err != nil {
		return err
	}
	c.lab.Log, c.lab.Shared = logOf(cmd), true
	l, err := lab.Open(ctx, c.lab, lab.Needs{Addons: addons})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, l.Close(ctx, false)) }()
	if err := l.Addons.Admit(ctx, addons, c.namespace); err != nil {
		return err
	}
	r, err := rig.Open(ctx, l.Client, c.namespace)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.Close(ctx)) }()
	if err := r.Arm(ctx, c.hold, nil); err != nil {
		return err
	}

	telling, stop := context.WithCancel(ctx)
	var teller sync.WaitGroup
	teller.Go(func() { c.tell(telling, r) })
	err = c.runCommand(cmd, r, args)
	stop()
	teller.Wait()

	entries := r.Secrets.Entries(r.Timeline().Entries())
	if c.timeline != "" {
		err = errors.Join(err, store.Write(c.timeline, func(w io.Writer) error { return timeline.Encode(w, entries) }))
	}
	if err == nil && !slices.ContainsFunc(entries, func(e timeline.Entry) bool { return e.Type == timeline.Hold }) {
		return errors.New("no request matched " + c.hold.Object + ", so nothing was held")
	}
	return err
}

// tell prints the requests, the hold and whatever goes wrong, as they happen.
func (c *holdCommand) tell(ctx context.Context, r *rig.Rig) {
	told := 0
	say := func(entries []timeline.Entry) bool {
		for _, e := range entries[told:] {
			ends := slices.ContainsFunc(c.hold.Until, func(p timeline.Pattern) bool { return p.Matches(e) })
			if e.Type == timeline.Hold || e.Type == timeline.Request || e.Warning && e.Notable() || ends {
				c.lab.Log.Printf("%s", plain.Line(r.Secrets.Text(e.String())))
			}
		}
		told = len(entries)
		return false
	}
	r.Timeline().Await(ctx, say)
	say(r.Timeline().Entries())
}

func (c *holdCommand) runCommand(cmd *cobra.Command, r *rig.Rig, args []string) error {
	dir, err := os.MkdirTemp("", "shoal-hold-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	kubeconfig := filepath.Join(dir, "kubeconfig")
	if err := clientcmd.WriteToFile(r.Endpoint().Kubeconfig(c.namespace), kubeconfig); err != nil {
		return err
	}
	command := exec.CommandContext(cmd.Context(), args[0], args[1:]...)
	command.Stdin, command.Stdout, command.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	command.WaitDelay = 10 * time.Second
	// Helm's own variables would send it past the proxy, perhaps to a cluster that matters.
	command.Env = append(slices.DeleteFunc(os.Environ(), func(v string) bool {
		return strings.HasPrefix(v, "HELM_KUBE") || strings.HasPrefix(v, "HELM_NAMESPACE=")
	}), "KUBECONFIG="+kubeconfig, "KUBECACHEDIR="+filepath.Join(dir, "cache"))
	err = command.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		if wait := exit.Sys().(syscall.WaitStatus); wait.Signaled() {
			return fault.Status(128 + int(wait.Signal()))
		}
		return fault.Status(exit.ExitCode())
	}
	return err
}
