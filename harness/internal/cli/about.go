package cli

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/sys/version"
)

func newSchema() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of scenario.yaml, for editors", Args: cobra.NoArgs,
		Example: "  shoal schema > scenario.schema.json",
		RunE: func(cmd *cobra.Command, _ []string) error {
			return plain.WriteJSON(cmd.OutOrStdout(), scenario.Schema())
		},
	}
}

func newVersion() *cobra.Command {
	cmd := &cobra.Command{
		Use: "version", Short: "Print the versions of Shoal and of what it is built on", Args: cobra.NoArgs,
		Example: "  shoal version -o json",
	}
	output := addOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		rows := [][]string{
			{"shoal", version.Shoal()}, {"helm3", version.Helm3()}, {"helm4", version.Helm4()},
			{"kind", version.Of("sigs.k8s.io/kind")},
			{"kubernetes", version.Kubernetes}, {"go", runtime.Version()},
		}

		versions := map[string]string{}
		for _, row := range rows {
			versions[row[0]] = row[1]
		}
		return output.write(cmd, plain.Table(rows), struct {
			FormatVersion int               `json:"formatVersion"`
			Versions      map[string]string `json:"versions"`
		}{1, versions})
	}
	return cmd
}
