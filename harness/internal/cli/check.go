package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/model/capacity"
	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/present/findings"
	"github.com/helm-shoal/shoal/harness/internal/static/check"
	"github.com/helm-shoal/shoal/harness/internal/static/repair"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/patience"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

// checkFlags are what `check` shares with the commands that try a chart.
type checkFlags struct {
	chartFlags
	freeCPU, freeMemory, kubeconfig string
	config, baseline                string
	failOn, output                  *choice
	requireAll                      bool
}

func (c *checkFlags) add(cmd *cobra.Command, thresholds ...string) {
	c.chartFlags.add(cmd, 3, 4)
	c.addSetting(cmd)
	flags := cmd.Flags()
	flags.StringVar(&c.config, "config", "", "`file` of suppressions (default "+check.DefaultConfig+", if it exists)")
	flags.StringVar(&c.baseline, "baseline", "", "suppress the findings listed in this `file`")
	flags.BoolVar(&c.NewOnly, "new-only", false, "report only the findings that were not there at --from")
	c.failOn = addChoice(cmd, "fail-on", "", "exit 1 for a finding of at least this severity", thresholds...)
	c.output = addOutput(cmd, "sarif", "github", "markdown")
}

// addSetting adds the flags that say which cluster the chart is for.
func (c *checkFlags) addSetting(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&c.freeCPU, "free-cpu", "", "the CPU that each node has free without the release, such as 314m")
	flags.StringVar(&c.freeMemory, "free-memory", "", "the memory that it has free, such as 2Gi")
}

type checkCommand struct {
	checkFlags
	writeBaseline string
	diff, fix     bool
	thorough      bool
}

func newCheck() *cobra.Command {
	c := &checkCommand{}
	cmd := &cobra.Command{
		Use:   "check CHART|REPOSITORY...",
		Short: "Find ordering and lifecycle pitfalls in charts and repositories, with no cluster",
		Long: `Find ordering and lifecycle pitfalls, with no cluster. ` +
			`A chart is a folder, a .tgz, an oci:// reference, a file of
rendered manifests, or - for manifests on standard input. A folder with no Chart.yaml is a repository: each release
that Flux, Argo CD or helmfile deploys from it is checked as they would deploy it, and so is every other chart in it.`,
		Example: `  shoal check ./my-chart -f prod.yaml
  shoal check ./my-chart --from origin/main        # also the upgrade rules
  shoal check ./my-chart --free-cpu 314m           # also whether it fits
  shoal check ./my-chart --diff                    # the repairs, as a patch
  helm template app ./my-chart --include-crds | shoal check -
  shoal check .                                    # a whole repository
  shoal check . --from origin/main --new-only -o markdown`,
		Args: cobra.MinimumNArgs(1),
		RunE: c.run,
	}
	c.add(cmd, "error", "warning", "note", "never")
	cmd.Flags().StringVar(&c.kubeconfig, "kubeconfig", "",
		"read the nodes, the quotas and the chart's objects from this `file`'s cluster; nothing is written to it")
	cmd.Flags().StringVar(&c.writeBaseline, "write-baseline", "", "save the findings to this `file`, and exit 0")
	cmd.Flags().BoolVar(&c.requireAll, "require-all", false, "exit 1 if a release could not be checked in full")
	cmd.Flags().BoolVar(&c.diff, "diff", false, "print the repairs as a patch for 'git apply', in place of the findings")
	cmd.Flags().BoolVar(&c.fix, "fix", false, "make the repairs, and report the findings that are left")
	cmd.Flags().BoolVar(&c.thorough, "thorough", false,
		"look for repairs in a large chart too, as --diff, --fix and every other --output do")
	cmd.MarkFlagsMutuallyExclusive("diff", "fix", "write-baseline")
	cmd.MarkFlagsMutuallyExclusive("diff", "output")
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, args []string) (err error) {
	defer func() { err = errors.Join(err, c.Locator.Close()) }()
	if c.writeBaseline != "" {
		c.baseline = ""
		c.failOn.value = string(finding.Never)
	}
	if (c.diff || c.fix) && (slices.Contains(args, "-") || c.From == "-") {
		return exit.Inputf("--diff and --fix read the charts more than once, and so not from standard input")
	}
	if onlyTellsOfRepairs := c.output.value == "text" && !c.diff && !c.fix; onlyTellsOfRepairs && !c.thorough {
		c.Effort = repair.Brief
	}
	result, err := c.check(cmd, args)
	switch {
	case result.Report == nil:
		return err
	case c.diff || c.fix:
		return errors.Join(err, c.repair(cmd, args, result, err == nil))
	case c.writeBaseline != "" && err == nil:
		err = check.BaselineOf(result.Report.Findings).Write(c.writeBaseline)
	}
	return cmp.Or(errors.Join(err, c.write(cmd, result.Report)), c.verdict(result.Report))
}

// repair is --diff or --fix. The findings decide the exit code, unless a chart could not be read.
func (c *checkCommand) repair(cmd *cobra.Command, args []string, result check.Result, allRead bool) error {
	gather := func() (*repair.Patch, error) { return c.Patch(cmd.Context(), args, result) }
	patch, err := patience.Abandon(cmd.Context(), gather)
	if err != nil {
		return err
	}
	warn(cmd, patch.Withheld...)

	deciding := result.Report
	verb := "the patch repairs"
	if c.diff {
		err = c.printPatch(cmd, patch)
	} else {
		deciding = patch.Remaining
		verb = "--fix repairs"
		err = c.applyPatch(cmd, patch)
	}
	if err != nil {
		return err
	}
	fmt.Fprintf(cmd.ErrOrStderr(), "shoal: %s %s in %s, and leaves %d\n", verb, plain.Count(patch.Removed, "finding"),
		plain.Count(len(patch.Files), "file"), len(patch.Remaining.Findings))
	if !allRead {
		return nil
	}
	return c.verdict(deciding)
}

func (c *checkCommand) printPatch(cmd *cobra.Command, patch *repair.Patch) error {
	elsewhere, err := findings.Diff(cmd.OutOrStdout(), patch)
	if elsewhere != "" {
		warn(cmd, "the patch reaches outside the working folder, so apply it in "+elsewhere)
	}
	return err
}

func (c *checkCommand) applyPatch(cmd *cobra.Command, patch *repair.Patch) error {
	if err := patch.Apply(cmd.Context()); err != nil {
		return err
	}
	for _, effect := range findings.Effects(patch) {
		fmt.Fprintln(cmd.ErrOrStderr(), "shoal: "+effect)
	}
	return c.write(cmd, patch.Remaining)
}

// check has no report if the flags are wrong. It ends at once when the command is interrupted, even in a read or a
// rule.
func (c *checkFlags) check(cmd *cobra.Command, args []string) (check.Result, error) {
	return patience.Abandon(cmd.Context(), func() (check.Result, error) {
		var configErr, baselineErr error
		if !c.NoRules {
			c.Config, configErr = check.LoadConfig(c.config)
		}
		if c.baseline != "" {
			c.Known, baselineErr = check.LoadBaseline(c.baseline)
		}
		if err := errors.Join(c.read(cmd, args), configErr, baselineErr); err != nil {
			return check.Result{}, err
		}
		if c.NewOnly && c.From == "" {
			return check.Result{}, exit.Inputf("--new-only needs --from, such as --from origin/main")
		}
		if err := c.readCapacity(cmd.Context()); err != nil {
			return check.Result{}, err
		}
		warn(cmd, c.Config.Warnings...)
		result, err := c.Check(cmd.Context(), args)
		warn(cmd, result.Report.UnusedIgnores...)
		return result, err
	})
}

func (c *checkFlags) readCapacity(ctx context.Context) error {
	given := c.freeCPU != "" || c.freeMemory != ""
	switch {
	case given && c.kubeconfig != "":
		return exit.Inputf("give either --kubeconfig or the free amounts")
	case given:
		free, err := capacity.ParseFree(c.freeCPU, c.freeMemory)
		return exit.Input(errors.Join(err, c.Request.SetCapacity(&free)))
	case c.kubeconfig == "":
		return nil
	}
	c.Request.Look = func(ctx context.Context, manifests []*kube.Object) (found kube.Inventory, err error) {
		err = readCluster(ctx, c.kubeconfig, func(ctx context.Context, client *apiserver.Client) (err error) {
			found, err = client.Inventory(ctx, manifests, c.Request.Namespace)
			return err
		})
		return found, err
	}
	return readCluster(ctx, c.kubeconfig, func(ctx context.Context, client *apiserver.Client) (err error) {
		c.Request.Capacity, err = client.Capacity(ctx, c.Request.Namespace)
		if err != nil {
			return err
		}
		kubeletVersion := c.Request.Capacity.Nodes[0].Object.Status.NodeInfo.KubeletVersion
		c.Request.KubeVersion = cmp.Or(c.Request.KubeVersion, kubeletVersion)
		return nil
	})
}

// readCluster gives read the cluster of a kubeconfig, for a limited time.
func readCluster(ctx context.Context, kubeconfig string, read func(context.Context, *apiserver.Client) error) error {
	client, err := apiserver.Connect(kubeconfig, 1)
	if err != nil {
		return exit.Input(err)
	}
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	if err := read(ctx, client); err != nil {
		return fmt.Errorf("read the cluster: %w", err)
	}
	return nil
}

func (c *checkFlags) write(cmd *cobra.Command, report *finding.Report) error {
	switch w := cmd.OutOrStdout(); {
	case c.output.value == "json":
		return plain.WriteJSON(w, report)
	case c.output.value == "sarif":
		return findings.SARIF(w, report)
	case c.output.value == "markdown":
		return findings.Markdown(w, report)
	case report.Objects == 0 && len(report.Unreadable) > 0 && !report.OfRepository:
		return nil // the errors say all that there is
	case c.output.value == "github":
		return findings.GitHub(w, report)
	default:
		return findings.Text(w, report, width())
	}
}

func (c *checkFlags) verdict(report *finding.Report) error {
	if report.Fails(finding.Severity(c.failOn.value)) || c.requireAll && report.Incomplete {
		return exit.Status(exit.Regression)
	}
	return nil
}
