package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
	"github.com/helm-shoal/shoal/harness/internal/live/inspect"
	"github.com/helm-shoal/shoal/harness/internal/model/snapshot"
	"github.com/helm-shoal/shoal/harness/internal/present/findings"
	"github.com/helm-shoal/shoal/harness/internal/static/diagnose"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
	"github.com/helm-shoal/shoal/harness/internal/sys/plain"
	"github.com/helm-shoal/shoal/harness/internal/trial/incident"
)

// diagnosisLimit bounds the reading of the cluster.
const diagnosisLimit = 5 * time.Minute

type diagnoseCommand struct {
	diagnose.Options
	release       string
	namespace     string
	allNamespaces bool
	save          string
	errorText     string
	output        *choice
}

func newDiagnose() *cobra.Command {
	c := &diagnoseCommand{}
	cmd := &cobra.Command{
		Use:   "diagnose [RELEASE] --kubeconfig FILE",
		Short: "Tell why a release in your cluster is broken, and how to rescue it",
		Long: `Tell why a release is broken, with the evidence and the commands that rescue it. It reads Helm's records, the
HelmRelease or Application, the objects, their events and their last log lines. It needs no chart, and changes nothing.
With no name it goes over every release. Much of what Helm refuses leaves no trace in the cluster, so give its error
with --error if you have that.

Exit codes: 0 healthy, 1 not healthy, 2 no such release, 3 the cluster cannot be read.`,
		Example: `  shoal diagnose shop -n production --kubeconfig ~/.kube/config
  helm upgrade shop ./chart -n production 2>&1 | shoal diagnose shop -n production --kubeconfig ~/.kube/config --error -
  shoal diagnose -A --kubeconfig ~/.kube/config -o markdown
  shoal diagnose shop -n production --kubeconfig ~/.kube/config --save tests/incident`,
		Args: cobra.MaximumNArgs(1),
		RunE: interruptible(c.run),
	}
	flags := cmd.Flags()
	flags.StringVar(&c.Kubeconfig, "kubeconfig", "", "the cluster's `file`, or a list of files as in $KUBECONFIG")
	flags.StringVar(&c.Context, "context", "", "the kubeconfig's context (default its current one)")
	flags.StringVarP(&c.namespace, "namespace", "n", "", "the release's namespace (default the context's)")
	flags.BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	flags.StringVar(&c.save, "save", "", "write a scenario that reproduces the first cause into this new `folder`")
	flags.StringVar(&c.errorText, "error", "", "the `text` of the error that Helm has given, or - for standard input")
	c.output = addOutput(cmd, "markdown")
	return cmd
}

func (c *diagnoseCommand) run(cmd *cobra.Command, args []string) error {
	if err := c.readArguments(args); err != nil {
		return err
	}
	// Helm may still be running at the other end of a pipe, so the cluster is read only after that has ended.
	if c.errorText == "-" {
		piped, err := readMessage(cmd, nil)
		if err != nil {
			return err
		}
		c.errorText = piped
	}
	client, used, err := apiserver.ConnectAs(filepath.SplitList(c.Kubeconfig), c.Context)
	if err != nil {
		return exit.Input(err)
	}
	c.Context = used.Name // another may be the current one by the time that a rescue is typed
	scope := inspect.Scope{Release: c.release, Namespace: cmp.Or(c.namespace, used.Namespace)}
	scope.Error = errorIn(c.errorText)
	if c.allNamespaces {
		scope.Namespace = ""
	}
	ctx, cancel := context.WithTimeout(cmd.Context(), diagnosisLimit)
	defer cancel()
	seen, err := inspect.Take(ctx, client, scope)
	if err != nil {
		return fmt.Errorf("read the cluster: %w", err)
	}
	diagnosis, err := diagnose.Of(ctx, seen, c.Options)
	if err != nil {
		return err
	}
	if len(diagnosis.Releases) == 0 {
		return nothingFound(scope, seen)
	}
	if err := errors.Join(c.show(cmd, diagnosis), c.saveScenario(cmd, seen, diagnosis)); err != nil {
		return err
	}
	if !diagnosis.Healthy() {
		return exit.Status(exit.Regression)
	}
	if seen.IsBlind {
		return errors.New("nothing that could be read is amiss, but too much could not be read to call it healthy")
	}
	return nil
}

func (c *diagnoseCommand) readArguments(args []string) error {
	if c.Kubeconfig == "" {
		return exit.Inputf("name the cluster with --kubeconfig; Shoal never reads the default one")
	}
	if len(args) > 0 {
		c.release = args[0]
		if problems := validation.IsDNS1123Subdomain(c.release); len(problems) > 0 {
			return exit.Inputf("%q cannot be the name of a release", c.release)
		}
	}
	if c.errorText != "" && (c.release == "" || c.allNamespaces) {
		return exit.Inputf("--error needs the name of a release, in one namespace")
	}
	if c.save != "" && c.release == "" {
		return exit.Inputf("--save needs the name of a release")
	}
	if entries, _ := os.ReadDir(c.save); len(entries) > 0 {
		return exit.Inputf("--save %s: the folder is not empty", c.save)
	}
	return nil
}

// errorIn leaves out the warnings before Helm's error. It is "" for the output of a Helm that has succeeded.
func errorIn(output string) string {
	if _, failure, hasFailed := strings.Cut("\n"+output, "\nError: "); hasFailed {
		return failure
	}
	if strings.Contains(output, "STATUS: deployed") {
		return ""
	}
	return output
}

func nothingFound(scope inspect.Scope, seen *snapshot.Snapshot) error {
	what := strings.TrimSpace("release " + scope.Release)
	where := "the cluster"
	if scope.Namespace != "" {
		where = "the namespace " + scope.Namespace
	}
	if seen.IsBlind {
		return fmt.Errorf("no %s is to be seen in %s. %s", what, where, strings.Join(seen.Unseen, " "))
	}
	return exit.Inputf("there is no %s in %s. If Helm has refused a first install before it stored anything, give its "+
		"error with --error", what, where)
}

func (c *diagnoseCommand) show(cmd *cobra.Command, diagnosis diagnose.Report) error {
	if c.output.value == "markdown" {
		return write(cmd, findings.DiagnosisMarkdown(diagnosis))
	}
	return c.output.write(cmd, findings.Diagnosis(diagnosis, width()), diagnosis)
}

func (c *diagnoseCommand) saveScenario(cmd *cobra.Command, seen *snapshot.Snapshot, diagnosis diagnose.Report) error {
	if c.save == "" {
		return nil
	}
	if len(diagnosis.Releases) > 1 {
		return exit.Inputf("--save takes one release, and several namespaces have one of that name")
	}
	if err := incident.Save(cmd.Context(), c.save, seen, diagnosis.Releases[0]); err != nil {
		return err
	}
	logOf(cmd).Printf("saved; reproduce it with: %s", plain.Shell("shoal", "run", c.save))
	return nil
}
