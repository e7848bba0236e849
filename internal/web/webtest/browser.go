package webtest

import (
	"context"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/lodge/lodge/internal/testenv"
)

const (
	// stepTimeout turns a step that hangs into a failure, and allows for a busy machine.
	stepTimeout = 90 * time.Second
	mostTabs    = 400
)

// Browser is headless Chromium, worked by the keyboard alone: whatever a test does with it, a
// person without a mouse can do.
type Browser struct {
	t   testing.TB
	ctx context.Context

	mu         sync.Mutex
	complaints []string
}

// NewBrowser starts Chromium with an empty profile, until the test ends. As root, chromedp turns
// off its sandbox.
func NewBrowser(t testing.TB) *Browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(testenv.Program(t, "chromium")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	ctx, closeBrowser := chromedp.NewContext(allocator)
	t.Cleanup(func() {
		closeBrowser()
		release()
	})
	// The browser lives as long as the context of its first step.
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(desktopWidth, height)); err != nil {
		t.Fatalf("start Chromium: %v", err)
	}
	// A headless window can lose the focus, and then shows none.
	if _, err := chromedp.Call(ctx, emulation.SetFocusEmulationEnabled, emulation.SetFocusEmulationEnabledParams{Enabled: true}); err != nil {
		t.Fatal(err)
	}
	b := &Browser{t: t, ctx: ctx}
	messages := chromedp.Console(ctx)
	go func() {
		for message, err := range messages {
			if err != nil {
				message.Text = "the console's messages cannot be read: " + err.Error()
			}
			if err != nil || message.Type == chromedp.ConsoleException || strings.Contains(message.Text, "Content Security Policy") {
				b.mu.Lock()
				b.complaints = append(b.complaints, message.Text)
				b.mu.Unlock()
			}
		}
	}()
	return b
}

func run[T any](b *Browser, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, stepTimeout)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func must[T any](b *Browser, action chromedp.Action[T]) T {
	b.t.Helper()
	value, err := run(b, action)
	if err != nil {
		b.t.Fatalf("%v\n%s", err, b.Text())
	}
	return value
}

// Evaluate returns the value of a JavaScript expression, once any promise has settled.
func Evaluate[T any](b *Browser, expression string) T {
	b.t.Helper()
	return must(b, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
}

// Open goes to an address.
func (b *Browser) Open(address string) {
	b.t.Helper()
	must(b, chromedp.Navigate(address))
}

// Visit goes to a path of the site and session that the browser is in.
func (b *Browser) Visit(path string) {
	b.t.Helper()
	b.Open(basePattern.FindString(must(b, chromedp.Location())) + path)
}

// Text is the words of the page, with single spaces between them. It is empty between pages.
func (b *Browser) Text() string {
	text, _ := run(b, chromedp.Evaluate[string](`document.readyState === "complete" ? document.body.innerText : ""`))
	return strings.Join(strings.Fields(text), " ")
}

// Printed is the words that the page would have on paper.
func (b *Browser) Printed() string {
	b.t.Helper()
	b.emulate("print")
	defer b.emulate("")
	return b.Text()
}

func (b *Browser) emulate(media string) {
	b.t.Helper()
	if _, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{Media: media}); err != nil {
		b.t.Fatal(err)
	}
}

// Await waits until the page shows all of the texts.
func (b *Browser) Await(texts ...string) {
	b.t.Helper()
	for _, wanted := range texts {
		var page string
		for deadline := time.Now().Add(stepTimeout); ; time.Sleep(25 * time.Millisecond) {
			if page = b.Text(); strings.Contains(page, wanted) {
				break
			} else if time.Now().After(deadline) {
				b.t.Fatalf("the page never showed %q:\n%s", wanted, page)
			}
		}
	}
}

// focusedName is what a screen reader would call the control that has the focus.
const focusedName = `((e) => e.matches("a, button, input, select, textarea, summary")
	? (e.ariaLabel ?? e.labels?.[0]?.textContent ?? e.textContent).replace(/\s+/g, " ").trim() : "")(document.activeElement)`

// tabTo presses Tab until the focus is on a control whose name starts with name.
func (b *Browser) tabTo(name string) {
	b.t.Helper()
	for range mostTabs {
		if strings.HasPrefix(Evaluate[string](b, focusedName), name) {
			if Evaluate[bool](b, `getComputedStyle(document.activeElement).outlineStyle === "none"`) {
				b.t.Errorf("%q does not show that it has the focus", name)
			}
			return
		}
		must(b, chromedp.KeyEvent(kb.Tab))
	}
	b.t.Fatalf("the keyboard cannot reach %q:\n%s", name, b.Text())
}

// Follow works a link or a button, and waits for the page that it leads to.
func (b *Browser) Follow(name string) {
	b.t.Helper()
	b.tabTo(name)
	Evaluate[bool](b, `window.left = true`)
	must(b, chromedp.KeyEvent(kb.Enter))
	testenv.Eventually(b.t, fmt.Sprintf("%q to lead to a page", name), func() bool {
		arrived, _ := run(b, chromedp.Evaluate[bool](`!window.left && document.readyState === "complete"`))
		return arrived
	})
}

// Press works a checkbox, a disclosure or a button that stays on the page.
func (b *Browser) Press(name string) {
	b.t.Helper()
	b.tabTo(name)
	must(b, chromedp.KeyEvent(" "))
}

// Type replaces the text of a field. In a list, it picks the option that starts with the text.
func (b *Browser) Type(name, text string) {
	b.t.Helper()
	b.tabTo(name)
	Evaluate[bool](b, `document.activeElement.select?.(), true`)
	must(b, chromedp.KeyEvent(text))
}
