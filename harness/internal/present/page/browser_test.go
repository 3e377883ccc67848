package page

import (
	"context"
	"flag"
	"fmt"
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
	. "github.com/onsi/gomega"

	"github.com/helm-shoal/shoal/harness/internal/sys/store"
)

var screenshots = flag.String("screenshots", "", "save a picture of each view that is measured into this `folder`")

// browser is a tab of headless Chromium.
type browser struct {
	*WithT
	ctx context.Context

	mu       sync.Mutex
	requests []string
}

// findBrowser prefers Google's build. On Ubuntu, as on GitHub's runners, only that one may use its sandbox.
func findBrowser(t testing.TB) string {
	for _, name := range []string{"google-chrome", "chromium", "chromium-browser"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	if os.Getenv("CI") == "" {
		t.Skip("Chromium is not installed")
	}
	return "" // chromedp looks further, and fails if it finds none
}

func newBrowser(t testing.TB) *browser {
	// chromedp turns the sandbox off for root, and only for root.
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(findBrowser(t)),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.WSURLReadTimeout(2*time.Minute))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)

	b := &browser{WithT: NewWithT(t), ctx: ctx}
	b.SetDefaultEventuallyTimeout(time.Minute)
	b.Expect(chromedp.Listen(ctx, b.noteRequest)).To(Succeed())
	b.Expect(chromedp.Do(ctx, chromedp.EmulateViewport(laptop.width, laptop.height))).To(Succeed())
	return b
}

func (b *browser) noteRequest(event any) {
	if sent, ok := event.(*network.EventRequestWillBeSent); ok && !strings.HasPrefix(sent.Request.URL, "data:") {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.requests = append(b.requests, sent.Request.URL)
	}
}

func (b *browser) requested() []string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.requests)
}

// address writes a report's page, and returns its URL.
func address(t testing.TB, r Report) string {
	dir := t.TempDir()
	NewWithT(t).Expect(r.WriteFiles(t.Context(), dir)).To(Succeed())
	return "file://" + filepath.Join(dir, "report.html")
}

// open loads a page afresh, even where only its fragment differs from the last.
func (b *browser) open(url string) {
	b.Expect(chromedp.Do(b.ctx, chromedp.Navigate("about:blank"), chromedp.Navigate(url))).To(Succeed())
}

func evaluate[T any](b *browser, script string) (T, error) {
	return chromedp.Run(b.ctx, chromedp.Evaluate[T](script))
}

func (b *browser) run(script string) {
	b.Expect(evaluate[bool](b, script+"; true")).To(BeTrue())
}

// shown is the script for the elements of the open view that a selector matches.
func shown(selector string) string {
	return fmt.Sprintf(`[...document.querySelector("main > section:not([hidden])").querySelectorAll(%q)]`, selector)
}

func (b *browser) texts(selector string) ([]string, error) {
	return evaluate[[]string](b, shown(selector)+`.map(e => e.textContent.replace(/\s+/g, " ").trim())`)
}

func (b *browser) expectHeading(heading OmegaMatcher) {
	b.Eventually(b.texts).WithArguments("h1").Should(ConsistOf(heading))
}

func (b *browser) press(key string) {
	b.Expect(chromedp.Do(b.ctx, chromedp.KeyEvent(key))).To(Succeed())
}

type screen struct {
	name          string
	width, height int64
}

var (
	laptop = screen{"laptop", 1280, 720}
	phone  = screen{"phone", 375, 667}
)

// expectReadable measures the open view on both screens.
func (b *browser) expectReadable(name string) {
	const (
		withText = `.filter(e => e.checkVisibility({visibilityProperty: true}) &&
			[...e.childNodes].some(n => n.nodeType === Node.TEXT_NODE && n.data.trim()))`
		smallest = `.reduce((least, e) => Math.min(least, parseFloat(getComputedStyle(e).fontSize)), 99)`
		cut      = `.filter(e => !e.closest(".scroll") && e.getBoundingClientRect().right > 1 +
			Math.min(innerWidth, e.closest(".lane button, .bar span, body").getBoundingClientRect().right))
			.map(e => e.textContent)`
	)
	for _, s := range []screen{phone, laptop} {
		b.Expect(chromedp.Do(b.ctx, chromedp.EmulateViewport(s.width, s.height))).To(Succeed())
		b.Eventually(func() ([]string, error) { return evaluate[[]string](b, shown("*")+withText+cut) }).
			Should(BeEmpty(), "labels that are cut in %s on a %s", name, s.name)
		b.Expect(evaluate[float64](b, shown("*")+withText+smallest)).To(BeNumerically(">=", 12), name)
		b.Expect(evaluate[int64](b, "document.documentElement.scrollWidth")).To(BeNumerically("<=", s.width), name)
		if *screenshots != "" {
			picture, err := chromedp.Run(b.ctx, chromedp.FullScreenshot(100))
			b.Expect(err).NotTo(HaveOccurred())
			b.Expect(store.Create(filepath.Join(*screenshots, name+"-"+s.name+".png"), picture)).To(Succeed())
		}
	}
}
