//go:build e2e

package e2e

import (
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/live/apiserver"
)

func TestASignalDuringClusterCreation(t *testing.T) {
	for name, stop := range map[string]func(*process){
		"Ctrl-C":  func(p *process) { p.signal(syscall.SIGINT) },
		"SIGTERM": func(p *process) { p.Expect(p.cmd.Process.Signal(syscall.SIGTERM)).To(Succeed()) },
	} {
		t.Run(name, func(t *testing.T) {
			p := start(t, "run", "mount-race/naive")
			containers := containersOf(t, p.cluster())
			p.Eventually(containers, longestWait, "200ms").ShouldNot(BeEmpty())
			stop(p)
			p.Expect(p.exits(130).results()).To(And(HaveField("Interrupted", true), HaveField("Cases", BeEmpty())))
			p.Expect(containers()).To(BeEmpty())
		})
	}
}

func TestDownClearsWhatSIGKILLLeft(t *testing.T) {
	p := start(t, "run", "mount-race/naive")
	containers := containersOf(t, p.cluster())
	p.Eventually(containers, longestWait, "200ms").ShouldNot(BeEmpty())
	p.signal(syscall.SIGKILL).wait()
	p.Expect(containers()).NotTo(BeEmpty())
	start(t, "down").exits(0)
	p.Expect(containers()).To(BeEmpty())
}

// Shoal learns from the wording of kind's progress when it may load images, so a new release of kind can undo this.
// kind writes the kubeconfig as its last step.
func TestImagesLoadBeforeKindHasFinished(t *testing.T) {
	t.Cleanup(func() { NewWithT(t).Expect(command("down").Run()).To(Succeed()) })
	up := start(t, "up", "hook-needs-resource").says(`loading \S+ into `)
	loading := time.Now()
	kubeconfig := strings.TrimSpace(string(up.exits(0).stdout.Contents()))
	up.Expect(os.Stat(kubeconfig)).To(HaveField("ModTime()", BeTemporally(">", loading)))
}

// kept is a cluster of `shoal up`.
type kept struct {
	node, kubeconfig string
	client           *apiserver.Client
}

// newKept starts a cluster with the add-ons of those scenarios. `shoal down` must remove it at the end of the test.
func newKept(t *testing.T, scenarios ...string) kept {
	up := start(t, append([]string{"up"}, scenarios...)...).exits(0)
	k := kept{node: up.cluster() + "-control-plane", kubeconfig: strings.TrimSpace(string(up.stdout.Contents()))}
	var err error
	k.client, err = apiserver.Connect(k.kubeconfig, 1)
	up.Expect(err).NotTo(HaveOccurred())
	t.Cleanup(func() {
		up.Expect(command("down").Run()).To(Succeed())
		up.Expect(containersOf(t, k.node)()).To(BeEmpty())
	})
	return k
}

// These share a cluster, to save time. The last destroys it.
func TestOnOneCluster(t *testing.T) {
	k := newKept(t)
	t.Run("the fixed chart in the naive slot", fixedChartInTheNaiveSlot)
	t.Run("the naive chart in a fix's slot", naiveChartInAFixSlot)
	t.Run("an image that does not exist", missingImage)
	t.Run("no Secret's value is in the results", secretsAreHidden)
	t.Run("two shards are one run", shards)
	t.Run("--fail-fast", failFast)
	t.Run("--keep=on-failure", k.keepOnFailure)
	t.Run("--no-hold", noHold)
	t.Run("hold delays a command of the user's", k.hold)
	t.Run("check and capacity read it", k.preflight)
	t.Run("prove", proofs)
	t.Run("what Flux leaves behind", leftoversUnderFlux)
	t.Run("a full disk", fullDisk)
	t.Run("Ctrl-C in mid-case", k.interrupted)
	t.Run("the next run clears what SIGKILL left", k.killed)
	t.Run("two runs at once", twoRuns)
	t.Run("the API server restarts in mid-case", k.apiServerRestarts)
	t.Run("the node is killed in mid-case", k.nodeKilled)
}
