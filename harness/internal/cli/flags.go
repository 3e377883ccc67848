package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/lab"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/scenario"
)

// addImageFlags adds the flags that say what a cluster is made from.
func addImageFlags(cmd *cobra.Command, o *lab.Options) {
	flags := cmd.Flags()
	flags.StringVar(&o.Images, "images", "", "where images come from: published or source (default $SHOAL_IMAGES, else published)")
	flags.StringVar(&o.NodeImage, "node-image", "", "a kind node image to use, for another version of Kubernetes")
	flags.StringVar(&o.KubeBinaries, "kube-binaries", "", "with source images, build the node from this `folder` of Kubernetes programs")
	completeFlag(cmd, "images", string(image.Published), string(image.FromSource))
}

// addClusterFlags also lets the user name a cluster of their own.
func addClusterFlags(cmd *cobra.Command, o *lab.Options) {
	addImageFlags(cmd, o)
	cmd.Flags().StringVar(&o.Kubeconfig, "kubeconfig", "", "use the cluster of this `file` in place of kind")
	cmd.Flags().StringVar(&o.Registry, "registry", "", "pull every image from this `prefix`, which 'shoal images push' has filled")
}

func addAddonFlag(cmd *cobra.Command, usage string) func() ([]scenario.Addon, error) {
	names := cmd.Flags().StringSlice("addon", nil, usage+": "+plain.List(scenario.Addons))
	completeFlag(cmd, "addon", plain.Words(scenario.Addons)...)
	return func() ([]scenario.Addon, error) { return among("addon", *names, scenario.Addons) }
}

func checkMajors(majors ...int) error {
	if len(majors) == 0 || slices.ContainsFunc(majors, func(m int) bool { return m != 3 && m != 4 }) {
		return fault.Inputf("--helm takes the majors 3 and 4, not %q", plain.List(majors))
	}
	return nil
}

// completeScenarios offers built-in names, and their variants after the slash.
func completeScenarios(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
	name, _, slash := strings.Cut(typed, "/")
	if !slash {
		return scenario.BuiltInNames(), cobra.ShellCompDirectiveNoFileComp
	}
	s, err := scenario.BuiltIn(name)
	if err != nil {
		return nil, cobra.ShellCompDirectiveFilterDirs
	}
	var words []string
	for _, variant := range s.VariantNames() {
		words = append(words, name+"/"+variant)
	}
	return words, cobra.ShellCompDirectiveNoFileComp
}
