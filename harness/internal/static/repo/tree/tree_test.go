package tree_test

import (
	"os"
	"path/filepath"
	"testing"

	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/static/repo/repotest"
	"github.com/helm-shoal/shoal/harness/internal/static/repo/tree"
)

func TestNothingOutsideTheRepositoryIsRead(t *testing.T) {
	g, repository := NewWithT(t), repotest.Tree(t, "-- kustomization.yaml --\nresources: [link.yaml]\n")
	outside := filepath.Join(t.TempDir(), "secret.yaml")
	g.Expect(os.WriteFile(outside, []byte("{apiVersion: v1, kind: Secret, metadata: {name: s}}"), 0o600)).To(Succeed())
	g.Expect(os.Symlink(outside, filepath.Join(repository.Root, "link.yaml"))).To(Succeed())

	g.Expect(repository.Text("link.yaml")).Error().To(HaveOccurred())
	g.Expect(repository.Text("../secret.yaml")).Error().To(MatchError(ContainSubstring("outside the repository")))
	objects, _, err := repository.Walk(".").Kustomize(".", nil)
	g.Expect(objects).To(BeEmpty())
	g.Expect(err).To(HaveOccurred())
}

func TestKustomizeLeavesOutWhatTakesTheNetworkOrAProgram(t *testing.T) {
	objects, dropped, err := repotest.Tree(t, `
-- kustomization.yaml --
resources: [own.yaml, "https://user:password@git.example.com/base"]
helmCharts: [{name: redis}]
-- own.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: own}}
`).Walk(".").Kustomize(".", nil)
	g := NewWithT(t)
	g.Expect(objects, err).To(ConsistOf(HaveField("File", "own.yaml")))
	g.Expect(dropped).To(ConsistOf(ContainSubstring("includes https://git.example.com/base,"), ContainSubstring("chart redis")))
}

func TestChartsAreFoundButNotTheirSubcharts(t *testing.T) {
	NewWithT(t).Expect(repotest.Tree(t, `
-- apps/shop/Chart.yaml --
-- apps/shop/charts/db/Chart.yaml --
-- node_modules/other/Chart.yaml --
`).Charts).To(ConsistOf("apps/shop"))
}

func TestAnotherRepositoryIsNotThisOneForHavingTheSameFolder(t *testing.T) {
	g, repository := NewWithT(t), repotest.Tree(t, "-- charts/app/Chart.yaml --\n")
	g.Expect(repository.Is("git@mirror.example.com:other/Fleet.git", ".")).To(BeTrue())
	g.Expect(repository.Is("https://git.example.com/vendor/other", "charts/app")).To(BeFalse())
	repository.Remotes = nil
	g.Expect(repository.Is("https://git.example.com/vendor/other", "charts/app")).To(BeTrue())
}

func TestADeclarationIsSeenHoweverItIsSaved(t *testing.T) {
	for _, text := range []string{
		"apiVersion: argoproj.io/v1alpha1\rkind: Application\r", "kind: 'Application'\r\napiVersion: argoproj.io/v1alpha1",
		`{"apiVersion": "argoproj.io/v1alpha1", "kind": "Application"}`,
	} {
		NewWithT(t).Expect(tree.Declares([]byte(text), "argoproj.io", "Application")).To(BeTrue(), text)
	}
}
