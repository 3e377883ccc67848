package cli

import (
	"net/http"
	"os/exec"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/live/apitest"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

// diagnoseOn runs the command against a server, and gives its output and its exit code.
func diagnoseOn(t *testing.T, s *apitest.Server, args ...string) (string, int) {
	args = append([]string{"diagnose", "--kubeconfig", s.Kubeconfig()}, args...)
	cmd := exec.CommandContext(t.Context(), "shoal", args...)
	output, _ := cmd.CombinedOutput() // the code says how it has ended
	return string(output), cmd.ProcessState.ExitCode()
}

func TestDiagnoseTellsHealthByItsExitCode(t *testing.T) {
	g, s := NewWithT(t), apitest.Start(t)
	settings, claim := apitest.Manifest("ConfigMap/settings"), apitest.Manifest("PersistentVolumeClaim/data")
	s.Put(settings)
	s.Put(claim)
	s.PutRevision(apitest.Revision{Release: "well", Number: 1, Status: "deployed", Manifest: settings})
	s.PutRevision(apitest.Revision{Release: "shop", Number: 1, Status: "deployed", Manifest: settings})
	s.PutRevision(apitest.Revision{Release: "shop", Number: 2, Status: "pending-upgrade", Manifest: claim})

	output, code := diagnoseOn(t, s, "well")
	g.Expect(code).To(Equal(exit.OK), output)

	for _, format := range []string{"text", "markdown", "json"} {
		output, code = diagnoseOn(t, s, "-o", format)
		g.Expect(code).To(Equal(exit.Regression), output)
		g.Expect(output).To(And(
			ContainSubstring("helm rollback shop 1 --wait --namespace default --kubeconfig "),
			MatchRegexp(`DELETES\s+PersistentVolumeClaim\\?/data`),
		))
	}

	output, code = diagnoseOn(t, s, "absent")
	g.Expect(code).To(Equal(exit.BadInput), output)

	s.Refuse("GET */secrets", http.StatusForbidden)
	output, code = diagnoseOn(t, s, "well")
	g.Expect(code).To(Equal(exit.Environment), output)
	g.Expect(output).To(ContainSubstring("You lack permission to read the secrets"))
}

func TestDiagnoseJoinsAnErrorThatLeftNoTraceWithTheCluster(t *testing.T) {
	s := apitest.Start(t)
	s.PutRevision(apitest.Revision{Release: "shop", Number: 1, Status: "superseded"})
	s.PutRevision(apitest.Revision{Release: "shop", Number: 2, Status: "deployed"})
	s.Put("{apiVersion: v1, kind: ConfigMap, metadata: {name: left, annotations: {helm.sh/hook: pre-install}}}")
	s.Put("{apiVersion: v1, kind: ConfigMap, metadata: {name: theirs, annotations: " +
		"{meta.helm.sh/release-name: blog, meta.helm.sh/release-namespace: default}}}")
	inTheWay := func(name string) string {
		return `Error: UPGRADE FAILED: ConfigMap "` + name + "\" in namespace \"default\" exists and\r\n cannot be imported"
	}
	tests := map[string]struct{ release, text, says, lacks string }{
		"a hook's object may be adopted": {"shop", inTheWay("left"), "kubectl annotate configmap/left", "helm rollback"},
		"another release's may not":      {"shop", inTheWay("theirs"), "belongs to the release blog", "kubectl"},
		"a first install has no record": {
			"new", `no matches for kind "Deployment" in version "apps/v1beta2"`, "apiVersion: apps/v1 ", "helm rollback",
		},
		"a timeout that was rolled back": {"shop", "Error: context deadline exceeded", "taken the evidence", "helm rollback"},
	}
	for name, test := range tests {
		g := NewWithT(t)
		output, code := diagnoseOn(t, s, test.release, "--error", test.text)
		g.Expect(code).To(Equal(exit.Regression), "%s: %s", name, output)
		output = strings.Join(strings.Fields(output), " ")
		g.Expect(output).To(And(ContainSubstring(test.says), Not(ContainSubstring(test.lacks))), name)
	}

	output, code := diagnoseOn(t, s, "shop", "--error", "NAME: shop\nSTATUS: deployed")
	NewWithT(t).Expect(code).To(Equal(exit.OK), output)
}
