package render

import (
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"testing"

	. "github.com/onsi/gomega"
	"helm.sh/helm/v3/pkg/chart"
	"helm.sh/helm/v3/pkg/releaseutil"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/model/kube"
	"github.com/helm-shoal/shoal/harness/internal/sys/secret"
)

const changesItsValues = `
-- Chart.yaml --
dependencies: [{name: sub, version: 1.0.0, alias: other, condition: other.enabled}]
-- values.yaml --
count: {times: ""}
other: {enabled: true}
-- templates/a.yaml --
{{ $_ := set .Values.count "times" (print .Values.count.times "x") -}}
{kind: ConfigMap, metadata: {name: a}, data: {times: {{ .Values.count.times }}, at: {{ randAlpha 3 | len | quote }} }}
-- charts/sub/Chart.yaml --
{apiVersion: v2, name: sub, version: 1.0.0}
-- charts/sub/templates/b.yaml --
{kind: ConfigMap, metadata: {name: {{ .Chart.Name }} }}`

func TestARenderingIsNotChangedByThoseBeforeIt(t *testing.T) {
	folder := t.TempDir()
	NewWithT(t).Expect(chartOf(changesItsValues).Files.Write(folder)).To(Succeed())
	for _, major := range []int{3, 4} {
		g := NewWithT(t)
		whole := request(major, &Source{Path: folder})
		narrow := whole
		narrow.Narrowing = Narrowing{Steady: true, Only: []string{"b.yaml"}}
		withoutSubchart := whole
		withoutSubchart.Values = chartfile.Values{Set: []string{"other.enabled=false"}}

		remembered := newMemory()
		for _, r := range []Request{withoutSubchart, narrow, whole, withoutSubchart, whole} {
			fresh, err := Here(r)
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(remembered.render(r)).To(Equal(fresh))
		}
		g.Expect(remembered.charts).To(HaveLen(1))
	}
}

func FuzzSplit(f *testing.F) {
	for _, seed := range []string{"", "a\n---\nb", "---\n---\na\n--- \n\n---b\n---", " ---a \r\n---\r\n\v\n---\nb"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		asHelm := map[string]string{}
		for i, document := range split(file) {
			asHelm[fmt.Sprintf("manifest-%d", i)] = document
		}
		NewWithT(t).Expect(asHelm).To(Equal(releaseutil.SplitManifests(file)))
	})
}

const certificates = `
-- templates/s.yaml --
{{ $ca := genCA "ca" 365 -}}
{{ $again := buildCustomCert (b64enc $ca.Cert) (b64enc $ca.Key) -}}
{{ $signed := genSignedCert "app" nil (list "app") 365 $again -}}
kind: Secret
metadata: {name: s}
stringData:
  cert: {{ quote $signed.Cert }}
  key: {{ quote $signed.Key }}
  own: {{ (genSelfSignedCert "app" nil nil 1).Key | quote }}
  plain: {{ genPrivateKey "rsa" | quote }}
  piped: {{ (1 | genCA "ca").Key | quote }}`

func TestQuickKeysAreRealAndRandom(t *testing.T) {
	g := NewWithT(t)
	r := request(4, chartOf(certificates))
	r.QuickKeys = true

	result, err := Here(r)

	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(result.Again).NotTo(Equal(result.Upgrade))
	secrets, err := kube.DecodeJSON(result.Contents[result.Install[0].Content])
	g.Expect(err).NotTo(HaveOccurred())
	values := kube.SecretValues(secrets[0])
	g.Expect(tls.X509KeyPair([]byte(values["cert"]), []byte(values["key"]))).Error().NotTo(HaveOccurred())
	g.Expect([]string{values["key"], values["own"], values["plain"]}).To(HaveEach(ContainSubstring("BEGIN EC PRIVATE")))
	g.Expect(values["piped"]).To(ContainSubstring("BEGIN RSA PRIVATE"))
}

func TestAChartThatInsistsOnItsSortOfKeyGetsIt(t *testing.T) {
	r := request(3, chartOf(`
-- templates/a.yaml --
{{ if not (contains "RSA PRIVATE KEY" (genCA "ca" 1).Key) }}{{ fail "it is no key of RSA" }}{{ end }}`))
	r.Narrowing = Narrowing{QuickKeys: true, InstallOnly: true}
	NewWithT(t).Expect(Here(r)).Error().NotTo(HaveOccurred())
}

func TestAPoolGivesTheFilesThatTheSourceHas(t *testing.T) {
	g, folder, pool := NewWithT(t), t.TempDir(), NewPool()
	defer pool.Close()
	g.Expect(chartOf(changesItsValues).Files.Write(folder)).To(Succeed())
	const password = "only-the-child-has-read-it-7"
	withDefaults := &Source{Path: folder, Defaults: []byte("password: " + password)}

	for _, source := range []*Source{{Path: folder}, withDefaults} {
		files, err := pool.Files(t.Context(), source)
		g.Expect(err).NotTo(HaveOccurred())
		if source == withDefaults {
			g.Expect(secret.Hide(password)).To(Equal(secret.Mask))
		}
		g.Expect(source.Read()).To(Equal(files))
	}
}

func TestContentThatSurelyFitsDoesSoWhenItIsRandom(t *testing.T) {
	g := NewWithT(t)
	loaded := &chart.Chart{Metadata: &chart.Metadata{Name: "c"}, Files: []*chart.File{{Name: "noise"}}}
	noise := make([]byte, surelyFits-contentSize(loaded, nil, nil)+1) // one more, so that the record is built
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise)
	loaded.Files[0].Data = noise
	g.Expect(oversizeRecord(loaded, nil, nil)).To(BeZero())
}
