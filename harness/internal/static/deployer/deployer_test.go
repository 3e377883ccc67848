package deployer

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/static/plan"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
)

func phases(t *testing.T, d Deployer, operation Operation) (lines []string) {
	g, result := NewWithT(t), &render.Result{}
	for i, object := range []string{
		`"kind": "Gadget", "metadata": {"name": "g"}`,
		`"kind": "ValidatingWebhookConfiguration", "metadata": {"name": "w"}`,
		`"kind": "Job", "metadata": {"name": "j", "annotations": {"helm.sh/hook": "pre-install,pre-delete"}}`,
	} {
		result.Contents = append(result.Contents, []byte("{"+object+"}"))
		result.Install = append(result.Install, render.Document{Content: i})
	}
	release, err := (&plan.Decoder{Result: result}).Release(result.Install, d)
	g.Expect(err).NotTo(HaveOccurred())
	batches, err := d.Phases(operation, release, nil)
	g.Expect(err).NotTo(HaveOccurred())
	for _, b := range batches {
		lines = append(lines, strings.TrimSpace(fmt.Sprintln(b.Phase, b.Verb, b.Objects, b.Waits)))
	}
	return lines
}

func TestDeployersDifferInOrderAndInWaiting(t *testing.T) {
	g := NewWithT(t)
	g.Expect(phases(t, Helm(3), Install)).To(HaveExactElements(
		"pre-install create [Job/j] until it has finished",
		"resources create [Gadget/g]",
		HavePrefix("resources create [ValidatingWebhookConfiguration/w] with --wait")))
	g.Expect(phases(t, Helm(4), Upgrade)).To(HaveExactElements(
		"resources update [ValidatingWebhookConfiguration/w]",
		HavePrefix("resources update [Gadget/g] with --wait")))
	g.Expect(phases(t, Of(scenario.ViaFlux, 3), Uninstall)).To(HaveExactElements(
		HavePrefix("pre-delete create [Job/j]"), HavePrefix("resources delete"), HaveSuffix("] until all of them are gone")))
}
