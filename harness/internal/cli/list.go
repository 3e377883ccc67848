package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/model/finding"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
)

type listedScenario struct {
	Name        string         `json:"name"`
	Title       string         `json:"title"`
	Variants    []string       `json:"variants"`
	Recommended string         `json:"recommended,omitempty"`
	Rules       []finding.Rule `json:"rules"`
	Labels      []string       `json:"labels"`
}

func newList() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "list [NAME | DIR]...",
		Short: "List scenarios, their variants and the rules that they prove",
		Long: "List scenarios, their variants and the rules that they prove. " +
			"Given a folder, this also checks its files.",
		Example:           "  shoal list\n  shoal list ./my-scenario\n  shoal list --label incident -o json",
		ValidArgsFunction: completeScenarios,
	}
	labels := cmd.Flags().StringSlice("label", nil, "list only the variants with any of these labels, roles or add-ons")
	output := addOutput(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		selected, err := selectScenarios(cmd, args, *labels)
		if err != nil {
			return err
		}
		var list []listedScenario
		for _, pick := range selected {
			if s := pick.Scenario; len(list) == 0 || list[len(list)-1].Name != s.Name {
				list = append(list, listedScenario{
					Name: s.Name, Title: s.Title, Rules: append([]finding.Rule{}, s.Rules...),
					Labels: append([]string{}, s.Labels...),
				})
			}
			last := &list[len(list)-1]
			last.Variants = append(last.Variants, pick.Variant.Name)
			if pick.Variant.Recommended {
				last.Recommended = pick.Variant.Name
			}
		}
		return output.write(cmd, listText(list), struct {
			FormatVersion int              `json:"formatVersion"`
			Scenarios     []listedScenario `json:"scenarios"`
		}{1, list})
	}
	return cmd
}

func listText(list []listedScenario) string {
	var b strings.Builder
	for _, s := range list {
		b.WriteString(plain.Wrap(s.Name+"  ", s.Title, width()))
		for _, line := range [][2]string{
			{"variants", strings.Join(s.Variants, ", ")}, {"use", s.Recommended},
			{"rules", cmp.Or(plain.List(s.Rules), "none")}, {"labels", strings.Join(s.Labels, ", ")},
		} {
			if line[1] != "" {
				b.WriteString(plain.Wrap(fmt.Sprintf("    %-10s", line[0]+":"), line[1], width()))
			}
		}
	}
	return b.String()
}
