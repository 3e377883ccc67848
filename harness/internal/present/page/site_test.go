package page

import (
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
	b.run(shown("#errors li") + `.find(e => e.textContent.includes("field is immutable")).querySelector("a").click()`)
	b.Eventually(b.texts).WithArguments("p.faint").Should(ContainElement(HavePrefix("The scenario immutable-field.")))
	b.run(`document.getElementById("home").click()`)
	b.expectHeading(Equal("Helm's pitfalls, reproduced"))
}

func TestASiteIsNotWrittenOutsideItsFolder(t *testing.T) {
	run := &results.Run{Cases: []results.Result{{Scenario: "../../elsewhere"}}}
	NewWithT(t).Expect(WriteSite(t.TempDir(), run)).To(MatchError(ContainSubstring("no page can be named after")))
}
