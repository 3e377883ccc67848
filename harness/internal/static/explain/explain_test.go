package explain

import (
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
	"github.com/helm-shoal/shoal/harness/internal/model/timeline"
	"github.com/helm-shoal/shoal/harness/internal/model/verdict"
	"github.com/helm-shoal/shoal/harness/internal/static/rule"
)

// otherNames renames what the scenarios deploy, so that no sign can rest on their names.
var otherNames = strings.NewReplacer(
	"demo", "checkout-eu",
	`"app"`, `"web-7"`,
	"/app", "/web-7",
	"migrate", "db-schema",
	`"database"`, `"pg.main"`,
	"orders", "users",
	"secret-provider-class", "vault-sync",
	"shoal", "team",
	"settings", "cfg",
)

func scenariosOf(g *WithT, text string) (names []string) {
	a, err := Of(text)
	g.Expect(err).NotTo(HaveOccurred())
	for _, p := range a.Pitfalls {
		names = append(names, p.Scenario)
	}
	return names
}

// errorsOf lists what Helm, Kubernetes or the application said of a failure in the recorded run.
func errorsOf(entries []timeline.Entry) (texts []string) {
	for i, e := range entries {
		sawIt := func(step timeline.Entry) bool { return step.Object == "symptom" && step.Saw == i+1 }
		isSymptom := e.Text != "" && slices.ContainsFunc(entries, sawIt)
		isFailureOfHelm := e.Type == timeline.Helm && e.Status == timeline.Failed
		if isSymptom || isFailureOfHelm {
			texts = append(texts, e.Text)
		}
	}
	return texts
}

func TestTheErrorsOfEveryScenarioAreRecognised(t *testing.T) {
	g := NewWithT(t)
	recorded, err := results.Reference()
	g.Expect(err).NotTo(HaveOccurred())
	// These fail with no error, so there is only what people say of them.
	said := map[string][]string{
		"stale-config":        {"I changed the ConfigMap and the pods did not restart"},
		"ignored-value":       {"my values are ignored since the upgrade"},
		"lost-address":        {"dial tcp: lookup app on 10.96.0.10:53: no such host"},
		"argocd-never-synced": {"the Application is always OutOfSync"},
		"moved-into-hook":     {"the upgrade succeeded and deleted our claim", `persistentvolumeclaim "data" not found`},
	}
	for _, result := range recorded.Cases {
		if result.Verdict == verdict.Reproduced {
			entries, err := recorded.Entries(result)
			g.Expect(err).NotTo(HaveOccurred())
			said[result.Scenario] = append(said[result.Scenario], errorsOf(entries)...)
		}
	}
	for _, name := range scenario.BuiltInNames() {
		isRecognised := func(text string) bool {
			isMessage := strings.Contains(text, " ") // one word would be taken for a name
			return isMessage && slices.Contains(scenariosOf(g, otherNames.Replace(text)), name)
		}
		g.Expect(slices.Compact(said[name])).To(ContainElement(Satisfy(isRecognised)), name)
	}
}

func TestTheLikeliestComesFirst(t *testing.T) {
	tests := []struct{ text, want string }{
		{
			text: "Error: UPGRADE FAILED: another operation (install/upgrade/rollback)\r\n  is in progress",
			want: "pending-release",
		},
		{
			text: `Error: INSTALLATION FAILED: failed pre-install: timed out waiting for the condition`,
			want: "hook-needs-resource",
		},
		{
			text: `post-upgrade hooks failed: timed out waiting for the condition`,
			want: "hook-needs-resource",
		},
		{
			text: `Helm upgrade failed: pre-upgrade hooks failed: warning: Hook x failed: jobs.batch \"m\" already exists`,
			want: "leftover-hook",
		},
		{
			text: `Multi-Attach error for volume "pvc-1" Volume is already used by pod(s) wiki-1`,
			want: "blocked-rollout",
		},
		{
			text: `The CustomResourceDefinition "x" is invalid: metadata.annotations: Too long: must have at most 262144`,
			want: "too-large",
		},
	}
	for _, test := range tests {
		g := NewWithT(t)
		g.Expect(scenariosOf(g, test.text)[0]).To(Equal(test.want), test.text)
	}
}

func TestNames(t *testing.T) {
	g := NewWithT(t)
	for _, name := range rule.Names() {
		a, err := Of(string(name))
		g.Expect(a.Pitfalls, err).To(HaveExactElements(And(
			HaveField("Rule", name), HaveField("Cause", Not(BeEmpty())), HaveField("Fixes", Not(BeEmpty())))))
	}
	g.Expect(scenariosOf(g, "the disk is on fire")).To(BeEmpty())
	_, err := Of("leftover-hooks")
	g.Expect(err).To(MatchError(ContainSubstring("did you mean leftover-hook?")))
}

func TestATimeoutAloneNamesNoCause(t *testing.T) {
	g := NewWithT(t)
	g.Expect(Of("Error: UPGRADE FAILED: context deadline exceeded")).To(HaveField("Vague", true))
	g.Expect(Of(`jobs.batch "m" already exists`)).To(HaveField("Vague", false))
	g.Expect(scenariosOf(g, "Kubernetes cluster unreachable: context deadline exceeded")).To(BeEmpty())
}

func TestOnlyATextThatSettlesItNamesACause(t *testing.T) {
	for text, isVague := range map[string]bool{
		`Error: secret "database" not found`:                                     true,
		`0/3 nodes are available: 3 Insufficient cpu`:                            true,
		`another operation (install/upgrade/rollback) is in progress`:            true,
		`FATAL: password authentication failed for user "app"`:                   true,
		`Deployment.apps "app" is invalid: spec.selector: field is immutable`:    false,
		`Secret "s" exists and cannot be imported into the current release`:      false,
		`pods "a-1" is forbidden: failed quota: memory: must specify limits.cpu`: false,
	} {
		NewWithT(t).Expect(Of(text)).To(HaveField("Vague", isVague), text)
	}
}

func TestAnErrorLeadsToItsOwnPitfallOfAScenario(t *testing.T) {
	const imported = ` exists and cannot be imported into the current release: invalid ownership metadata; `
	const unmarked = imported + `label validation error: missing key "app.kubernetes.io/managed-by"`
	const taken = imported +
		`annotation validation error: key "meta.helm.sh/release-name" must equal "b": current value is "a"`
	for text, want := range map[string]string{
		`ServiceAccount "runner" in namespace "shop"` + unmarked:                          "naive",
		`Namespace "shop" in namespace ""` + unmarked:                                     "own-namespace",
		`CustomResourceDefinition "a.example.com" in namespace ""` + unmarked:             "crds-to-templates",
		`ClusterRole "reader" in namespace ""` + taken:                                    "second-release",
		`Secret "login" in namespace "shop"` + taken:                                      "two-owners",
		`no matches for kind "PodDisruptionBudget" in version "policy/v1beta1"`:           "removed-api",
		`Service "web" is invalid: spec.clusterIPs[0]: may not change once set`:           "more-fields",
		`pods "a-1" is forbidden: failed quota: memory: must specify limits.cpu`:          "hook-under-quota",
		`Secret "sh.helm.release.v1.shop.v7" is invalid: data: Too long: may not be more`: "release-too-large",
	} {
		a, err := Of(text)
		NewWithT(t).Expect(a.Pitfalls[0].Variant, err).To(Equal(want), text)
	}
}
