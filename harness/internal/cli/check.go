package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/helm-shoal/shoal/harness/internal/capacity"
	"github.com/helm-shoal/shoal/harness/internal/check"
	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/kube"
	"github.com/helm-shoal/shoal/harness/internal/results"
	"github.com/helm-shoal/shoal/harness/internal/rule"
	"github.com/helm-shoal/shoal/harness/internal/store"
)

// checkFlags are what `check` and `prove` share.
type checkFlags struct {
	chartFlags
	freeCPU, freeMemory, kubeconfig string
	config, baseline                string
	failOn, output                  *choice
}

func (c *checkFlags) add(cmd *cobra.Command, thresholds ...string) {
	c.chartFlags.add(cmd, 3, 4)
	flags := cmd.Flags()
	flags.StringVar(&c.freeCPU, "free-cpu", "", "the CPU that one node has free without the release, such as 314m")
	flags.StringVar(&c.freeMemory, "free-memory", "", "the memory that it has free, such as 2Gi")
	flags.StringVar(&c.config, "config", "", "`file` of suppressions (default "+check.DefaultConfig+", if it exists)")
	flags.StringVar(&c.baseline, "baseline", "", "suppress the findings listed in this `file`")
	c.failOn = addChoice(cmd, "fail-on", "", "exit 1 for a finding of at least this severity", thresholds...)
	c.output = addOutput(cmd, "sarif", "github")
}

func newCheck() *cobra.Command {
	c := &checkFlags{}
	cmd := &cobra.Command{
		Use:   "check CHART...",
		Short: "Find ordering and lifecycle pitfalls in charts, with no cluster",
		Long: `Find ordering and lifecycle pitfalls in charts, with no cluster. A chart is a folder, a .tgz, an oci://
reference, a file of rendered manifests, or - for manifests on standard input.`,
		Example: `  shoal check ./my-chart -f prod.yaml
  shoal check ./my-chart --from origin/main        # also the upgrade rules
  shoal check ./my-chart --free-cpu 314m           # also whether it fits
  helm template app ./my-chart --include-crds | shoal check -
  shoal check charts/* -o sarif > shoal.sarif`,
		Args: cobra.MinimumNArgs(1),
	}
	c.add(cmd, "error", "warning", "note", "never")
	cmd.Flags().StringVar(&c.kubeconfig, "kubeconfig", "", "read the nodes and quotas of this `file`'s cluster; nothing is written to it")
	writeBaseline := cmd.Flags().String("write-baseline", "", "save the findings to this `file`, and exit 0")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		defer func() { err = errors.Join(err, c.locator.Close()) }()
		if *writeBaseline != "" {
			c.baseline, c.failOn.value = "", string(rule.Never)
		}
		report, _, err := c.check(cmd, args)
		if report == nil {
			return err
		}
		if *writeBaseline != "" && err == nil {
			err = store.Write(*writeBaseline, func(w io.Writer) error { return results.WriteJSON(w, check.BaselineOf(report.Findings)) })
		}
		return cmp.Or(errors.Join(err, c.write(cmd, report)), c.verdict(report))
	}
	return cmd
}

// checked is one chart with what was found in it.
type checked struct {
	request  check.Request
	analysis *check.Analysis
}

// check goes on past a chart that cannot be read. The report is nil if none could.
func (c *checkFlags) check(cmd *cobra.Command, args []string) (*check.Report, []checked, error) {
	ctx := cmd.Context()
	config, configErr := check.LoadConfig(c.config)
	baseline, baselineErr := check.Baseline{}, error(nil)
	if c.baseline != "" {
		baseline, baselineErr = check.LoadBaseline(c.baseline)
	}
	if err := errors.Join(c.read(cmd, args), configErr, baselineErr); err != nil {
		return nil, nil, err
	}
	if err := c.readRoom(ctx); err != nil {
		return nil, nil, err
	}
	charts, problems := make([]checked, len(args)), make([]error, len(args))
	var group errgroup.Group
	group.SetLimit(runtime.NumCPU())
	for i, arg := range args {
		if charts[i].request, problems[i] = c.locate(ctx, arg); problems[i] == nil {
			group.Go(func() error {
				if charts[i].analysis, problems[i] = check.Run(ctx, charts[i].request); problems[i] == nil {
					problems[i] = charts[i].analysis.CheckAnnotations()
				}
				return nil
			})
		}
	}
	_ = group.Wait() // each chart's error is in problems
	var report *check.Report
	for i, chart := range charts {
		if problems[i] = about(args[i], problems[i]); problems[i] != nil {
			continue
		}
		report = cmp.Or(report, check.NewReport())
		report.Add(chart.analysis.Findings(check.Folder(args[i])), config, baseline)
		if c.from != "" && chart.request.Previous == nil {
			report.Unchecked = append(report.Unchecked, fmt.Sprintf("%s: the upgrade rules, as the chart is new since %s", args[i], c.from))
		}
		for _, what := range chart.analysis.Unchecked {
			if len(args) > 1 && !strings.Contains(what, ": give ") {
				what = args[i] + ": " + what
			}
			report.Unchecked = union(report.Unchecked, what)
		}
	}
	return report, charts, errors.Join(problems...)
}

func union(set []string, item string) []string {
	if slices.Contains(set, item) {
		return set
	}
	return append(set, item)
}

func (c *checkFlags) readRoom(ctx context.Context) error {
	if c.freeCPU+c.freeMemory == "" {
		return c.readCluster(ctx)
	}
	if c.kubeconfig != "" {
		return fault.Inputf("give either --kubeconfig or the free amounts")
	}
	cpu, cpuErr := freeAmount("free-cpu", c.freeCPU, "314m", (*resource.Quantity).MilliValue)
	memory, memoryErr := freeAmount("free-memory", c.freeMemory, "2Gi", (*resource.Quantity).Value)
	if memory > 0 && memory < 1<<20 {
		memoryErr = fault.Inputf("--free-memory %s is %d byte(s); mebibytes are written as in 512Mi", c.freeMemory, memory)
	}
	c.request.Room = rule.RoomOf(capacity.Amount{MilliCPU: cpu, Memory: memory})
	return errors.Join(cpuErr, memoryErr)
}

func freeAmount(flag, text, example string, value func(*resource.Quantity) int64) (int64, error) {
	if text == "" {
		return rule.Unlimited, nil
	}
	quantity, err := resource.ParseQuantity(text)
	if err != nil || quantity.Sign() < 0 || quantity.AsApproximateFloat64() > 1e15 {
		return 0, fault.Inputf("--%s takes an amount such as %s, not %q", flag, example, text)
	}
	return value(&quantity), nil
}

func connect(ctx context.Context, kubeconfig string) (context.Context, *kube.Client, context.CancelFunc, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	client, err := kube.Connect(kubeconfig)
	return ctx, client, cancel, fault.Input(err)
}

func (c *checkFlags) readCluster(ctx context.Context) error {
	if c.kubeconfig == "" {
		return nil
	}
	ctx, client, cancel, err := connect(ctx, c.kubeconfig)
	defer cancel()
	if err != nil {
		return err
	}
	if c.request.Room, err = rule.ReadRoom(ctx, client, c.request.Namespace); err != nil {
		return fmt.Errorf("read the cluster: %w", err)
	}
	c.request.KubeVersion = cmp.Or(c.request.KubeVersion, c.request.Room.Nodes[0].Object.Status.NodeInfo.KubeletVersion)
	return nil
}

func (c *checkFlags) write(cmd *cobra.Command, report *check.Report) error {
	switch w := cmd.OutOrStdout(); c.output.value {
	case "json":
		return results.WriteJSON(w, report)
	case "sarif":
		return report.SARIF(w)
	case "github":
		return report.GitHub(w)
	default:
		return report.Text(w, width())
	}
}

func (c *checkFlags) verdict(report *check.Report) error {
	if report.Fails(rule.Severity(c.failOn.value)) {
		return fault.Status(fault.ExitRegression)
	}
	return nil
}
