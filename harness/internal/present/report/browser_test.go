package report

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/model/results"
)

// browse opens a page in headless Chromium. The returned function lists the requests that the page has made.
func browse(t *testing.T, path string) (context.Context, func() []string) {
	if !slices.ContainsFunc([]string{"chromium", "chromium-browser", "google-chrome"}, func(name string) bool {
		_, err := exec.LookPath(name)
		return err == nil
	}) && os.Getenv("CI") == "" {
		t.Skip("Chromium is not installed")
	}
	ctx, cancel := context.WithTimeout(context.Background(), 4*time.Minute)
	t.Cleanup(cancel)
	// chromedp turns the sandbox off for root, and only for root.
	ctx, cancel = chromedp.NewExecAllocator(ctx, append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.WSURLReadTimeout(2*time.Minute))...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	var mu sync.Mutex
	var requests []string
	NewWithT(t).Expect(chromedp.Listen(ctx, func(event any) {
		if sent, ok := event.(*network.EventRequestWillBeSent); ok && !strings.HasPrefix(sent.Request.URL, "data:") {
			mu.Lock()
			defer mu.Unlock()
			requests = append(requests, sent.Request.URL)
		}
	})).To(Succeed())
	NewWithT(t).Expect(chromedp.Do(ctx, chromedp.EmulateViewport(1400, 900), chromedp.Navigate("file://"+path))).To(Succeed())
	return ctx, func() []string {
		mu.Lock()
		defer mu.Unlock()
		return slices.Clone(requests)
	}
}

func evaluate[T any](ctx context.Context, script string) (T, error) {
	return chromedp.Run(ctx, chromedp.Evaluate[T](script))
}

func TestThePageOfTheRecordedRun(t *testing.T) {
	g, dir := NewWithT(t), t.TempDir()
	run, err := results.Reference()
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(WriteFiles(dir, run)).To(Succeed())
	page := filepath.Join(dir, "report.html")
	ctx, requests := browse(t, page)
	texts := func(selector string) ([]string, error) {
		return evaluate[[]string](ctx, `[...document.querySelectorAll("`+selector+`")].map(e => e.textContent)`)
	}

	g.Expect(texts("#fixes td:first-child")).To(ContainElement("mount-race/split *"))
	g.Expect(texts("#scenario-mount-race .pair .moment")).To(HaveExactElements(ContainSubstring("FailedMount"), ContainSubstring("read the secret")))
	g.Expect(texts("#scenario-mount-race .pair text")).To(ContainElements("hold", "requests", "pod app #1", "release demo"))
	g.Expect(texts("#scenario-cpu-deadlock .pair .cpu title")).To(ContainElements("free 14m", "free 64m"))
	naive, err := texts("#scenario-job-ordering .pair > :first-child .axis")
	g.Expect(err).NotTo(HaveOccurred())
	g.Expect(texts("#scenario-job-ordering .pair > :last-child .axis")).To(And(Not(BeEmpty()), Equal(naive)), "one time scale")

	g.Expect(chromedp.Do(ctx, chromedp.Focus("details.case > summary"), chromedp.KeyEvent(kb.Enter), chromedp.KeyEvent(kb.Tab), chromedp.KeyEvent(kb.Enter))).To(Succeed())
	g.Expect(texts("details[open] > details[open] .decisive-row")).To(HaveLen(1), "the keyboard reaches a case's entries")

	const background = `getComputedStyle(document.body).backgroundColor`
	g.Expect(evaluate[string](ctx, `light.click(), `+background)).To(Equal("rgb(255, 255, 255)"))
	g.Expect(evaluate[string](ctx, `dark.click(), `+background)).To(Equal("rgb(20, 23, 28)"))
	g.Expect(requests()).To(ConsistOf("file://" + page))
}

func TestClusterTextStaysTextOnThePage(t *testing.T) {
	g := NewWithT(t)
	_, dir := hostileRun(t)
	ctx, requests := browse(t, filepath.Join(dir, "report.html"))
	g.Expect(evaluate[int](ctx, `document.querySelectorAll("img, script").length`)).To(BeZero())
	g.Expect(evaluate[string](ctx, `document.body.innerText`)).To(ContainSubstring(`<img id=injected src=x onerror=alert(1)> **bold**`))
	g.Expect(requests()).To(HaveLen(1))
}
