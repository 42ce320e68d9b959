//go:build browser

package console_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/chromedp"

	"github.com/orderfeed/orderfeed/app/apptest"
)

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
	t.Cleanup(release)
	return openIn(allocator, t, url)
}

// another opens a second tab in the same browser.
func (p *tab) another(url string) *tab {
	p.t.Helper()
	return openIn(p.ctx, p.t, url)
}

func openIn(parent context.Context, t *testing.T, url string) *tab {
	t.Helper()
	ctx, closeTab := chromedp.NewContext(parent, chromedp.WithNewWindow(true))
	var listening sync.WaitGroup
	t.Cleanup(func() {
		closeTab()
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
	value, err := p.evaluate(expression)
	apptest.Must(p.t, err)
	return value
}

func (p *tab) evaluate(expression string) (string, error) {
	ctx, cancel := context.WithTimeout(p.ctx, waitLimit)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[string]("(async () => String("+expression+"))()", chromedp.EvalAwaitPromise))
}

func (p *tab) eventually(what string, holds func() bool) {
	p.t.Helper()
	for deadline := time.Now().Add(waitLimit); !holds(); time.Sleep(25 * time.Millisecond) {
		if time.Now().After(deadline) {
			p.t.Fatalf("waited in vain for %s; the page shows:\n%s", what, p.text("document.body.innerText"))
		}
	}
}

// until takes an error as "not yet", since a page that is being replaced cannot run a script.
func (p *tab) until(condition string) {
	p.t.Helper()
	p.eventually(condition, func() bool {
		value, _ := p.evaluate("!!(" + condition + ")")
		return value == "true"
	})
}

// lists waits until the elements that match the selector show exactly these texts.
func (p *tab) lists(selector string, texts ...string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`[...document.querySelectorAll(%q)].map((element) => element.textContent).join("|") === %q`,
		selector, strings.Join(texts, "|")))
}

// sees waits until an element that matches the selector shows the text.
func (p *tab) sees(selector, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`[...document.querySelectorAll(%q)].some((element) => element.innerText.includes(%q))`, selector, text))
}

// topmost is the open dialog, or else the page.
const topmost = `([...document.querySelectorAll("dialog[open]")].at(-1) ?? document)`

func (p *tab) focus(text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`(() => {
		const control = [...%s.querySelectorAll("button, a[href]")]
			.find((element) => element.textContent === %q && !element.ariaBusy && !element.ariaDisabled);
		control?.focus();
		return control === document.activeElement;
	})()`, topmost, text))
}

// press moves to the button or link with the text, and presses Enter.
func (p *tab) press(text string) {
	p.t.Helper()
	p.focus(text)
	p.do("press "+text, chromedp.KeyEvent("\r"))
}

// placeOf is the middle of the button or link with the text.
func (p *tab) placeOf(text string) (x, y float64) {
	p.t.Helper()
	p.focus(text)
	_, err := fmt.Sscanf(p.text(`[document.activeElement.getBoundingClientRect()]
		.map((box) => [box.x + box.width / 2, box.y + box.height / 2])`), "%f,%f", &x, &y)
	apptest.Must(p.t, err)
	return x, y
}

// confirm presses a button, and then the answer in the dialog that it opens.
func (p *tab) confirm(text, answer string) {
	p.t.Helper()
	p.press(text)
	p.sees("dialog", answer)
	p.press(answer)
}

// fill replaces the text of the field with the name.
func (p *tab) fill(name, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`(() => {
		const field = %s.querySelector("[name=%s]");
		field.focus();
		field.value = %q;
		return field.dispatchEvent(new Event("input", {bubbles: true}));
	})()`, topmost, name, text))
}

// enter fills a field, and presses Enter in it.
func (p *tab) enter(name, text string) {
	p.t.Helper()
	p.fill(name, text)
	p.do("submit "+name, chromedp.KeyEvent("\r"))
}

// choose picks the option with the text in the list with the name.
func (p *tab) choose(name, text string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`(() => {
		const list = %s.querySelector("select[name=%s]");
		list.value = [...list.options].find((option) => option.text.startsWith(%q)).value;
		return ["input", "change"].every((type) => list.dispatchEvent(new Event(type, {bubbles: true})));
	})()`, topmost, name, text))
}

// tick clicks the checkbox or the choice whose label starts with the text.
func (p *tab) tick(label string) {
	p.t.Helper()
	p.until(fmt.Sprintf(`([...%s.querySelectorAll("label")].find((label) => label.textContent.startsWith(%q)).control.click(), true)`,
		topmost, label))
}

func (p *tab) visit(route string) {
	p.t.Helper()
	p.text(fmt.Sprintf("location.hash = %q", route))
}

func (p *tab) back() {
	p.t.Helper()
	p.text("setTimeout(() => history.back())")
}

// saved waits for a download to end, and removes its file.
func (p *tab) saved(name string) (content []byte) {
	p.t.Helper()
	path := filepath.Join(p.downloads, name)
	p.eventually("the file "+name, func() bool {
		content, _ = os.ReadFile(path)
		return len(content) > 0
	})
	apptest.Must(p.t, os.Remove(path))
	return content
}

// fitsAPhone fails the test if, on the narrowest phone, the screen scrolls sideways, a cell with content is hidden or
// cut, or two parts of the header overlap.
func (p *tab) fitsAPhone() {
	p.t.Helper()
	p.do("narrow the window", chromedp.EmulateViewport(320, 640))
	p.until("innerWidth === 320 && document.documentElement.scrollWidth <= 320")
	p.until(`[...document.querySelectorAll("td:not(.unset), .scroll, dialog")]
		.every((box) => box.closest("[hidden]") || box.offsetWidth > 0 && box.scrollWidth <= box.clientWidth + 1)`)
	p.until(`[...document.querySelectorAll(".sidebar :is(a, button, strong), .top a")].map((part) => part.getBoundingClientRect())
		.every((a, i, all) => a.right <= 320 && all.slice(i + 1).every((b) =>
			a.right <= b.left + 1 || b.right <= a.left + 1 || a.bottom <= b.top + 1 || b.bottom <= a.top + 1))`)
	p.do("widen the window", chromedp.EmulateViewport(1280, 900))
}
