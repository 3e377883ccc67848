package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/model/lesson"
	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/present/page"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

func newLesson() *cobra.Command {
	return &cobra.Command{
		Use:               "lesson NAME",
		Short:             "Print the lesson of a built-in scenario, with the commands to do it by hand",
		Example:           "  shoal lesson mount-race | less",
		Args:              cobra.ExactArgs(1),
		ValidArgsFunction: completeScenarios,
		RunE: func(cmd *cobra.Command, args []string) error {
			manual, err := scenario.Manual(args[0])
			if err != nil {
				return err
			}
			return write(cmd, string(manual))
		},
	}
}

func newExport() *cobra.Command {
	return &cobra.Command{
		Use:   "export NAME DIR",
		Short: "Copy a built-in scenario and its charts into a folder, for an exercise",
		Long: `Copy a built-in scenario, its lesson and its charts into DIR/scenarios/NAME and DIR/charts/NAME. The lesson's
commands work from DIR. Change a chart there, and run the copy to see whether it still fails.`,
		Example:           "  shoal export mount-race exercise\n  shoal run exercise/scenarios/mount-race/naive",
		Args:              cobra.ExactArgs(2),
		ValidArgsFunction: completeScenarios,
		RunE: func(cmd *cobra.Command, args []string) error {
			folder, err := scenario.Export(args[0], args[1])
			if err != nil {
				return err
			}
			if !filepath.IsAbs(folder) {
				folder = "./" + folder
			}
			return write(cmd, fmt.Sprintf("The charts are in %s. Run the copy with:\n  %s\n",
				filepath.Join(args[1], "charts", args[0]), plain.Shell("shoal", "run", folder)))
		},
	}
}

func newSite() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "site DIR",
		Short: "Write the catalogue as a static site",
		Long: "Write a static site into DIR: " +
			"a page for each pitfall, an index that finds one by its error, and the report of the\n" +
			"run that they come from. That is the recorded run, unless --from names another.",
		Example: "  shoal site public\n  shoal site public --from results/merged",
		Args:    cobra.ExactArgs(1),
	}
	from := cmd.Flags().String("from", "", "take the lessons from the run in this `folder`")
	cmd.RunE = interruptible(func(cmd *cobra.Command, args []string) error {
		load := recordedRun
		if *from != "" {
			load = func() (*results.Run, error) { return results.Load(*from) }
		}
		run, err := load()
		if err == nil {
			err = page.WriteSite(args[0], run)
		}
		if err != nil {
			return err
		}
		return write(cmd, filepath.Join(args[0], "index.html")+"\n")
	})
	return cmd
}

// recordedRun has the lessons as they are now, since their words may have changed without a new recording.
func recordedRun() (*results.Run, error) {
	run, err := results.Reference()
	if err != nil {
		return nil, err
	}
	run.Lessons, err = lesson.BuiltIn()
	return run, err
}
