package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/strvals"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helm-shoal/shoal/harness/internal/check"
	"github.com/helm-shoal/shoal/harness/internal/fault"
	"github.com/helm-shoal/shoal/harness/internal/helm"
	"github.com/helm-shoal/shoal/harness/internal/image"
	"github.com/helm-shoal/shoal/harness/internal/plain"
	"github.com/helm-shoal/shoal/harness/internal/render"
)

// chartFlags are the flags of the commands that read a user's chart.
type chartFlags struct {
	request              check.Request
	locator              check.Locator
	from                 string
	files, previousFiles []string
	previousSet          []string
}

func (c *chartFlags) add(cmd *cobra.Command, majors ...int) {
	flags, r := cmd.Flags(), &c.request
	flags.StringSliceVarP(&c.files, "values", "f", nil, "values `file`s, as for helm")
	flags.StringArrayVar(&r.Values.Set, "set", nil, "set values, as for helm")
	flags.StringArrayVar(&r.Values.SetString, "set-string", nil, "set strings, as for helm")
	flags.StringArrayVar(&r.Values.SetJSON, "set-json", nil, "set JSON values, as for helm")
	flags.StringArrayVar(&r.Values.SetFile, "set-file", nil, "set values from files, as for helm")
	flags.StringArrayVar(&r.Values.SetLiteral, "set-literal", nil, "set one literal string, as for helm")
	flags.StringVar(&r.Release, "release", helm.DefaultRelease, "the release's name")
	flags.StringVarP(&r.Namespace, "namespace", "n", "default", "the release's namespace")
	flags.StringVar(&r.KubeVersion, "kube-version", "", "the version of Kubernetes that templates see (default the cluster's, else "+image.KubernetesVersion+")")
	flags.StringSliceVarP(&r.APIVersions, "api-versions", "a", nil, "further API versions that templates see")
	flags.IntSliceVar(&r.Majors, "helm", majors, "majors of Helm")
	flags.DurationVar(&r.TimeLimit, "render-timeout", render.DefaultTimeLimit, "how long the templates of one chart may run")
	flags.StringVar(&c.from, "from", "", "the chart that is installed now: a folder, an archive, an OCI reference, manifests or a Git `ref`")
	flags.StringSliceVar(&c.previousFiles, "from-values", nil, "values `file`s of the installed release, if they differ")
	flags.StringArrayVar(&c.previousSet, "from-set", nil, "--set values of the installed release, if they differ")
	flags.StringVar(&c.locator.Version, "version", "", "the version of an OCI chart, or a constraint (default the latest)")
	flags.BoolVar(&c.locator.PlainHTTP, "plain-http", false, "reach an OCI registry without TLS")
	completeFlag(cmd, "helm", "3", "4", "3,4")
}

// read checks the flags, and reads the values files that they name.
func (c *chartFlags) read(cmd *cobra.Command, charts []string) error {
	c.locator.Stdin = cmd.InOrStdin()
	r := &c.request
	r.Majors = slices.Compact(slices.Sorted(slices.Values(r.Majors)))
	problems := []error{checkMajors(r.Majors...)}
	if err := chartutil.ValidateReleaseName(r.Release); err != nil {
		problems = append(problems, fault.Inputf("--release: %w", err))
	}
	if wrong := validation.IsDNS1123Label(r.Namespace); len(wrong) > 0 {
		problems = append(problems, fault.Inputf("--namespace %q: %s", r.Namespace, wrong[0]))
	}
	if r.TimeLimit <= 0 || r.TimeLimit > time.Hour {
		problems = append(problems, fault.Inputf("--render-timeout takes a positive time of at most 1h"))
	}
	inputs := slices.Concat(charts, c.files, c.previousFiles, []string{c.from})
	if len(slices.DeleteFunc(inputs, func(s string) bool { return s != "-" })) > 1 {
		return fault.Inputf("standard input can be read only once")
	}
	problems = append(problems, c.readValues(&r.Values, c.files))
	if r.PreviousValues = r.Values; len(c.previousFiles)+len(c.previousSet) > 0 {
		r.PreviousValues = helm.Values{Set: c.previousSet}
		problems = append(problems, c.readValues(&r.PreviousValues, c.previousFiles))
		if c.from == "" {
			problems = append(problems, fault.Inputf("--from-values and --from-set need --from"))
		}
	}
	return errors.Join(problems...)
}

func (c *chartFlags) readValues(values *helm.Values, files []string) error {
	var problems []error
	for _, name := range files {
		data, err := plain.ReadFile(name)
		if name == "-" {
			data, err = io.ReadAll(plain.Reader(c.locator.Stdin))
		}
		if err == nil {
			_, err = chartutil.ReadValues(data)
		}
		if values.Files = append(values.Files, data); err != nil {
			problems = append(problems, fault.Inputf("%s: %w", name, err))
		}
	}
	values.Contents = map[string]string{}
	for _, assignment := range values.SetFile {
		_, err := strvals.ParseFile(assignment, func(name []rune) (any, error) {
			data, err := os.ReadFile(string(name))
			values.Contents[string(name)] = string(data)
			return "", err
		})
		problems = append(problems, fault.Input(err))
	}
	if err := errors.Join(problems...); err != nil {
		return err
	}
	_, err := values.Merge()
	return fault.Input(err)
}

// locate returns the request for one chart.
func (c *chartFlags) locate(ctx context.Context, arg string) (r check.Request, err error) {
	r = c.request
	if r.Chart, err = c.locator.Chart(ctx, arg); err == nil && c.from != "" {
		r.Previous, err = c.locator.Previous(ctx, c.from, r.Chart)
	}
	return r, err
}

// about puts the chart's name before an error.
func about(chart string, err error) error {
	if err == nil {
		return nil
	}
	if chart == "-" {
		chart = "standard input"
	}
	return fmt.Errorf("%s: %w", chart, err)
}
