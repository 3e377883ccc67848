package page

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
	"github.com/helm-shoal/shoal/harness/internal/model/resultstest"
	"github.com/helm-shoal/shoal/harness/internal/model/scenario"
)

func TestTheSiteLeadsFromAnErrorMessageToItsPitfall(t *testing.T) {
	b, dir := newBrowser(t), t.TempDir()
	b.Expect(WriteSite(dir, resultstest.Reference(t))).To(Succeed())
	b.Expect(os.ReadDir(filepath.Join(dir, "pitfalls"))).To(HaveLen(len(scenario.BuiltInNames())))

	b.open("file://" + filepath.Join(dir, "index.html"))
	b.expectReadable("site")
	for pasted, pitfall := range map[string]string{
		`Error: UPGRADE FAILED: cannot patch "web" with kind Deployment: Deployment.apps "web" is invalid: ` +
			`spec.selector: Invalid value: {"matchLabels":{"a":"b"}}: field is immutable`: "#lesson/immutable-field",
		`resource mapping not found for name: "web" namespace: "" from "": no matches for kind "PodDisruptionBudget" ` +
			`in version "policy/v1beta1"`: "#lesson/refused-manifest/removed-api",
		`Error: UPGRADE FAILED: another operation (install/upgrade/rollback) is in progress`: "",
		"FailedMount":             "",
		"pending-upgrade":         "#lesson/pending-release",
		"may not change once set": "",
	} {
		b.run(fmt.Sprintf(`{ const box = document.getElementById("filter"); box.value = %q; `+
			`box.dispatchEvent(new Event("input")) }`, pasted))
		matching := shown("#pitfalls li:not([hidden])")
		b.Expect(evaluate[int](b, matching+".length")).To(And(BeNumerically(">", 0), BeNumerically("<", 15)), pasted)
		topmost := matching + `.sort((a, b) => a.offsetTop - b.offsetTop)[0].querySelector("a").href`
		b.Expect(evaluate[string](b, "decodeURIComponent("+topmost+")")).To(HaveSuffix(pitfall), pasted)
	}
	b.open("file://" + filepath.Join(dir, "index.html") + "?again")
	b.run(shown("#pitfalls a[href$='removed-api']") + `[0].click()`)
	b.Eventually(b.texts).WithArguments("p.faint").Should(ContainElement(HavePrefix("The pitfall refused-manifest/rem")))
	b.expectReadable("pitfall")
	b.run(`document.getElementById("home").click()`)
	b.expectHeading(Equal("Helm's pitfalls, reproduced"))
}

func TestASiteIsNotWrittenOutsideItsFolder(t *testing.T) {
	run := &results.Run{Cases: []results.Result{{Scenario: "../../elsewhere"}}}
	NewWithT(t).Expect(WriteSite(t.TempDir(), run)).To(MatchError(ContainSubstring("no page can be named after")))
}
