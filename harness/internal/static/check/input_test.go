package check

import (
	"bytes"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	ociregistry "github.com/google/go-containerregistry/pkg/registry"
	. "github.com/onsi/gomega"
	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
	"helm.sh/helm/v3/pkg/chartutil"
	"helm.sh/helm/v3/pkg/registry"

	"github.com/helm-shoal/shoal/harness/internal/model/chartfile"
	"github.com/helm-shoal/shoal/harness/internal/static/render"
	"github.com/helm-shoal/shoal/harness/internal/sys/exit"
)

func plainRequest(chart *render.Source) Request {
	return Request{Majors: []int{3}, Request: render.Request{Chart: chart, Release: "demo", Namespace: "default"}}
}

func TestTemplatesThatNeverEndAreStopped(t *testing.T) {
	g := NewWithT(t)
	endless := plainRequest(chartOf(`{{ range until 100000 }}{{ range 100000000 }}{{ end }}{{ end }}`))
	endless.TimeLimit = time.Second
	growing := plainRequest(chartOf(`{{ $s := "x" }}{{ range until 60 }}{{ $s = print $s $s }}{{ end }}`))
	growing.TimeLimit = 5 * time.Minute
	for want, r := range map[string]Request{"limit of 1s": endless, "limit of 1 GiB": growing} {
		_, err := Run(t.Context(), r)
		g.Expect(err).To(MatchError(ContainSubstring(want)))
		g.Expect(exit.Code(err)).To(Equal(exit.BadInput))
	}
}

func TestALocalChartMakesNoRequest(t *testing.T) {
	g := NewWithT(t)
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	chart := chartOf(object("Secret/s"))
	chart.Files = append(chart.Files, chartfile.File{Name: "values.yaml", Data: []byte("a: 1")},
		chartfile.File{Name: "values.schema.json", Data: []byte(`{"properties": {"a": {"$ref": "` + server.URL + `/s.json#/definitions/a"}}}`)})
	for _, major := range []int{3, 4} {
		r := plainRequest(chart)
		r.Majors = []int{major}
		g.Expect(Run(t.Context(), r)).To(HaveField("Unchecked", ContainElement(ContainSubstring(server.URL))))
	}
	g.Expect(requests.Load()).To(BeZero())
}

func TestAChartInAnOCIRegistry(t *testing.T) {
	g := NewWithT(t)
	server := httptest.NewServer(ociregistry.New(ociregistry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	loaded, err := chartOf(object("PersistentVolumeClaim/d")).Files.Load()
	g.Expect(err).NotTo(HaveOccurred())
	path, err := chartutil.Save(loaded, t.TempDir())
	g.Expect(err).NotTo(HaveOccurred())
	archive, err := os.ReadFile(path)
	g.Expect(err).NotTo(HaveOccurred())
	client, err := registry.NewClient(registry.ClientOptPlainHTTP())
	g.Expect(err).NotTo(HaveOccurred())
	reference := strings.TrimPrefix(server.URL, "http://") + "/charts/c"
	g.Expect(client.Push(archive, reference+":1.0.0")).Error().NotTo(HaveOccurred())

	locator := &Locator{PlainHTTP: true}
	defer locator.Close()
	for _, arg := range []string{"oci://" + reference, "oci://" + reference + ":1.0.0", path} {
		source, err := locator.Chart(t.Context(), arg)
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(outline(t, plainRequest(source))).To(Equal("misleading-wait:warning"))
	}
}

func TestSARIFIsValidAndAnnotationsStayOneLine(t *testing.T) {
	g := NewWithT(t)
	a, err := Run(t.Context(), plainRequest(chartOf(object("PersistentVolumeClaim/d"), object("PersistentVolumeClaim/e"))))
	g.Expect(err).NotTo(HaveOccurred())
	findings := a.Findings("my chart, v2")
	findings[0].Message = "100%\n::error::forged"
	report := NewReport()
	report.Unchecked = a.Unchecked
	report.Add(findings, Config{Ignore: []Ignore{{Rule: "misleading-wait", Object: "*/e", Reason: "bound by hand"}}}, Baseline{})

	for _, r := range []*Report{report, NewReport()} {
		var out bytes.Buffer
		g.Expect(r.SARIF(&out)).To(Succeed())
		g.Expect(out.String()).To(ContainSubstring(`"results": [`))
		parsed, err := sarif.FromBytes(out.Bytes())
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(parsed.Validate()).To(Succeed()) // against the schema of OASIS, which the library embeds
		g.Expect(parsed.Runs[0].Results).To(HaveLen(len(r.Findings) + len(r.Suppressed)))
	}
	var out bytes.Buffer
	g.Expect(report.GitHub(&out)).To(Succeed())
	g.Expect(out.String()).To(HavePrefix("::warning file=my chart%2C v2,line=1,title=misleading-wait in PersistentVolumeClaim/d::100%25 ::error::forged Remedy:"))
	g.Expect(strings.Count("\n"+out.String(), "\n::")).To(Equal(1))
}
