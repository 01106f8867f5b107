package web

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/ralphfactory/ralph-factory/internal/testkit"
)

// browser is a tab of real headless Chromium. Any exception in it, or breach of the content policy, fails the test.
type browser struct {
	t   testing.TB
	ctx context.Context
}

// chromium is one process for all tests, since a start costs more than most of them.
var chromium struct {
	start sync.Once
	ctx   context.Context
	err   error
	stop  func()
}

func startChromium(path string) {
	home, err := os.MkdirTemp("", "chromium")
	if err != nil {
		chromium.err = err
		return
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.WindowSize(1280, 1000), chromedp.DisableGPU, chromedp.WSURLReadTimeout(testkit.Patience),
		chromedp.NoInheritEnv, chromedp.Env("PATH=/usr/bin:/bin", "HOME="+home, "TZ=Asia/Kolkata"), // Its days begin at half past an hour of UTC.
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-features", "Translate,WebUIOmniboxPopup,WebUIOmniboxAimPopup"), // The address bar's pages cost more than the dashboard.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // Chromium does not start as root without it.
	)
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	chromium.ctx, chromium.err = ctx, chromedp.Do(ctx)
	chromium.stop = func() {
		_ = chromedp.Cancel(ctx) // If it will not close, it is killed next.
		closeTab()
		release()
		_ = os.RemoveAll(home)
	}
}

// newBrowser opens a tab. Its storage is its site's own, since that goes by the port.
func newBrowser(t testing.TB) *browser {
	t.Helper()
	path, err := exec.LookPath("chromium")
	if err != nil && os.Getenv("CI") != "" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip("chromium is not on PATH")
	}
	chromium.start.Do(func() { startChromium(path) })
	if chromium.err != nil {
		t.Fatal(chromium.err)
	}
	ctx, closeTab := chromedp.NewContext(chromium.ctx)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		listening.Wait()
	})
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			if err != nil {
				return
			}
			if text := message.String(); message.IsException() || strings.Contains(text, "Content Security Policy") {
				t.Errorf("the browser says: %s", text)
			}
		}
	})
	b := &browser{t, ctx}
	b.do(chromedp.EmulateViewport(1280, 1000))
	return b
}

func (b *browser) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, testkit.Patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		b.t.Fatalf("%v; the page shows:\n%s", err, b.eval("document.body.innerText"))
	}
}

// eval returns an expression's value as text, or else the error.
func (b *browser) eval(expression string) string {
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[string]("String("+expression+")"))
	if err != nil {
		return err.Error()
	}
	return value
}

func (b *browser) await(condition string) {
	b.t.Helper()
	if !testkit.Poll(func() bool { return b.eval(condition) == "true" }) {
		b.t.Fatalf("gave up waiting for %s; the page shows:\n%s", condition, b.eval("document.body.innerText"))
	}
}

// sees waits for an element that contains the text.
func (b *browser) sees(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("[...document.querySelectorAll(%q)].some((e) => e.textContent.includes(%q))", selector, text))
}

// click waits until a pointer could press the element, and presses it in the
// same turn of the page, so that no redraw can put another in its place.
func (b *browser) click(selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf(`((e) => {
		if (!e || e.closest('[aria-busy]')) return false;
		e.scrollIntoView({ block: 'center' });
		const [box] = e.getClientRects();
		if (!e.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2))) return false;
		e.focus();
		e.click();
		return true;
	})(document.querySelector(%q))`, selector))
}

// open goes to a page of the dashboard, as a link would.
func (b *browser) open(page string) { b.eval("location.hash = " + strconv.Quote("#/"+page)) }

// counts waits until a selector matches so many elements.
func (b *browser) counts(selector string, n int) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelectorAll(%q).length == %d", selector, n))
}

// press types keys at whatever has the focus.
func (b *browser) press(keys string) {
	b.t.Helper()
	b.do(chromedp.KeyEvent(keys))
}

// visit follows the link that factory serve prints, to a page.
func (s *site) visit(page string) *browser {
	s.t.Helper()
	b := newBrowser(s.t)
	b.do(chromedp.Navigate(s.url + "/?token=" + testToken + "#/" + page))
	return b
}
