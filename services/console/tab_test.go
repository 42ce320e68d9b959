//go:build browser

package console_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/orderfeed/orderfeed/app/apptest"
)

func TestMain(m *testing.M) { apptest.Main(m) }

// waitLimit is generous, for a loaded machine.
const waitLimit = time.Minute

// tab is a page in its own headless Chromium. A breach of the content security policy or an uncaught error fails the test.
type tab struct {
	t         *testing.T
	ctx       context.Context
	downloads string
}

func open(t *testing.T, url string) *tab {
	t.Helper()
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.DisableGPU, chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.WindowSize(1280, 900), chromedp.StartTimeout(waitLimit))
	if path := os.Getenv("ORDERFEED_CHROMIUM"); path != "" {
		options = append(options, chromedp.ExecPath(path))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeTab := chromedp.NewContext(allocator)
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
		release()
		listening.Wait()
	})
	if err := chromedp.Do(ctx); err != nil {
		t.Fatalf("start Chromium, from the PATH or ORDERFEED_CHROMIUM: %v", err)
	}
	messages := chromedp.Console(ctx)
	listening.Go(func() {
		for message, err := range messages {
			// The browser also logs each request that the API refuses, which a screen is meant to handle.
			refused := message.Source == "network" && strings.Contains(message.URL, "/v1/")
			if err == nil && (message.IsException() || message.Type == "error" && !refused) {
				t.Errorf("the browser reported: %s", message)
			}
		}
	})
	page := &tab{t: t, ctx: ctx, downloads: t.TempDir()}
	_, err := chromedp.CallBrowser(ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: "allow", DownloadPath: page.downloads})
	apptest.Must(t, err)
	page.do("open the page", chromedp.Navigate(url))
	return page
}

func (p *tab) do(what string, steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	ctx, cancel := context.WithTimeout(p.ctx, waitLimit)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		p.t.Fatalf("%s: %v; the page shows:\n%s", what, err, p.text("document.body.innerText"))
	}
}

// text is the value of a script's expression, as a string.
func (p *tab) text(expression string) string {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[string]("(async () => String("+expression+"))()", chromedp.EvalAwaitPromise))
	apptest.Must(p.t, err)
	return value
}

func (p *tab) eventually(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(waitLimit); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("waited in vain for %s; the page shows:\n%s", what, p.text("document.body.innerText"))
		}
	}
}

func (p *tab) until(condition string) {
	p.t.Helper()
	p.eventually(condition, func() bool { return p.text("!!("+condition+")") == "true" })
}

// sees waits until an element that matches the selector shows the text.
func (p *tab) sees(selector, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`[...document.querySelectorAll(%q)].some((element) => element.innerText.includes(%q))`, selector, text))
}

// press moves to the button or link with the text, the open dialog's if there is one, and presses Enter.
func (p *tab) press(text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`(() => {
		const control = [...(document.querySelector("dialog") ?? document).querySelectorAll("button, a[href]")]
			.find((element) => element.textContent === %q && !element.ariaBusy && !element.ariaDisabled);
		control?.focus();
		return control === document.activeElement;
	})()`, text))
	p.do("press "+text, chromedp.KeyEvent("\r"))
}

// confirm presses a button, and then the answer in the dialog that it opens.
func (p *tab) confirm(text, answer string) {
	p.t.Helper()
	p.press(text)
	p.sees("dialog", answer)
	p.press(answer)
}

// enter types into the field with the name, and presses Enter.
func (p *tab) enter(name, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`(document.getElementsByName(%q)[0]?.focus(), document.activeElement.name === %[1]q)`, name))
	p.do("type into "+name, chromedp.KeyEvent(text+"\r"))
}

// choose picks the option with the text in the list with the name.
func (p *tab) choose(name, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`[...document.getElementsByName(%q)[0]?.options ?? []]
		.some((option) => option.text === %q && (option.selected = true))`, name, text))
}

func (p *tab) visit(route string) {
	p.t.Helper()
	p.text(fmt.Sprintf("location.hash = %q", route))
}

// fitsAPhone fails the test if the screen scrolls sideways at a phone's width.
func (p *tab) fitsAPhone() {
	p.t.Helper()
	p.do("narrow the window", chromedp.EmulateViewport(360, 740))
	p.until("innerWidth === 360 && document.documentElement.scrollWidth <= 360")
	p.do("widen the window", chromedp.EmulateViewport(1280, 900))
}
