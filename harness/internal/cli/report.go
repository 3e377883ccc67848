package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/present/report"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

func newReport() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "report DIR...",
		Short: "Render a saved run again, merge several, or compare two",
		Long: `Render a saved run again. Several folders, such as shards or runs on different versions of Kubernetes,
are merged into one. The exit code is the run's own, or 3 if that was interrupted.`,
		Example: `  shoal report results/latest -o markdown
  shoal report shard-1 shard-2 --out results/merged
  shoal report results/latest --against results/reference`,
		Args: cobra.MinimumNArgs(1),
	}
	against := cmd.Flags().String("against", "", "name each verdict that differs from the run in this `folder`")
	strict := cmd.Flags().Bool("fail-on-change", false, "with --against, exit 1 if a verdict changed or a result is missing")
	out := cmd.Flags().String("out", "", "also save the merged run, with all its reports, in this `folder`")
	output := addOutput(cmd, "markdown", "junit", "html")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *strict && *against == "" {
			return exit.Inputf("--fail-on-change needs --against")
		}
		if *against != "" && (output.value == "junit" || output.value == "html") {
			return exit.Inputf("a comparison comes as text, json or markdown")
		}
		runs, problems := make([]*results.Run, len(args)), make([]error, len(args))
		for i, dir := range args {
			runs[i], problems[i] = results.Load(dir)
		}
		if err := errors.Join(problems...); err != nil {
			return err
		}
		run, err := results.Merge(runs...)
		var comparison report.Comparison
		if err == nil && *against != "" {
			// This comes first, since --out may replace the other run.
			comparison, err = compare(*against, run)
		}
		if err == nil && *out != "" {
			run, err = saveRun(cmd, run, *out)
		}
		if err == nil && *against != "" {
			err = writeComparison(cmd, comparison, output.value)
		} else if err == nil {
			err = writeRun(cmd, run, output.value)
		}
		if err != nil {
			return err
		}
		if run.Interrupted && run.ExitCode() == exit.Interrupted {
			return status(exit.Environment) // this command was not interrupted, but the answer is unknown
		}
		if *strict && comparison.Differs() && run.ExitCode() == exit.OK {
			return status(exit.Regression)
		}
		return status(run.ExitCode())
	}
	return cmd
}

func writeRun(cmd *cobra.Command, run *results.Run, format string) error {
	switch w := cmd.OutOrStdout(); format {
	case "json":
		return plain.WriteJSON(w, run)
	case "markdown":
		return report.Markdown(w, run)
	case "junit":
		return report.JUnit(w, run)
	case "html":
		return report.HTML(w, run)
	default:
		return report.Text(w, run, width())
	}
}

func compare(against string, run *results.Run) (report.Comparison, error) {
	before, err := results.Load(against)
	if err != nil {
		return report.Comparison{}, err
	}
	return report.Compare(before, run), nil
}

func writeComparison(cmd *cobra.Command, comparison report.Comparison, format string) error {
	switch format {
	case "json":
		return plain.WriteJSON(cmd.OutOrStdout(), comparison)
	case "markdown":
		return comparison.Markdown(cmd.OutOrStdout())
	default:
		return comparison.Text(cmd.OutOrStdout(), width())
	}
}

func saveRun(cmd *cobra.Command, run *results.Run, dir string) (*results.Run, error) {
	lost := func(err error) { warn(cmd, err.Error()) }
	return results.Copy(cmd.Context(), run, dir, lost, func(saved *results.Run) error { return report.WriteFiles(dir, saved) })
}
