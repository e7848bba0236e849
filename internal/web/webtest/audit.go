package webtest

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/chromedp/chromedp"

	"github.com/lodge/lodge/internal/testenv"
)

const (
	// screenshotsVariable names a directory in which Audit leaves a picture of each page.
	screenshotsVariable = "LODGE_SCREENSHOTS"
	desktopWidth        = 1200
	// phoneWidth is the narrowest that WCAG asks a page to fit.
	phoneWidth = 320
	height     = 800
)

const findViolations = `axe.run({runOnly: ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa", "best-practice"], resultTypes: ["violations"]})
	.then((result) => result.violations.map((v) => v.id + ": " + v.help + ": " + v.nodes[0].html + " " + v.nodes[0].failureSummary))`

// Audit checks the page at phone and desktop widths. It fails the test if axe-core finds a
// violation of WCAG 2.2 AA, or if the page scrolls sideways. It ends with CheckQuiet.
func (b *Browser) Audit(name string) {
	b.t.Helper()
	axe, err := os.ReadFile(testenv.Tool(b.t, "node_modules/axe-core/axe.min.js"))
	if err != nil {
		b.t.Fatal(err)
	}
	Evaluate[bool](b, string(axe)+"\n;true")
	for _, width := range []int64{phoneWidth, desktopWidth} {
		must(b, chromedp.EmulateViewport(width, height))
		for _, violation := range Evaluate[[]string](b, findViolations) {
			b.t.Errorf("%s at %d pixels: %s", name, width, violation)
		}
		if needed := Evaluate[int64](b, `document.documentElement.scrollWidth`); needed > width {
			b.t.Errorf("%s at %d pixels: it is %d wide", name, width, needed)
		}
		if dir := os.Getenv(screenshotsVariable); dir != "" {
			const png = 100
			if err := os.WriteFile(filepath.Join(dir, fmt.Sprintf("%s-%d.png", name, width)), must(b, chromedp.FullScreenshot(png)), 0o600); err != nil {
				b.t.Fatal(err)
			}
		}
	}
	b.CheckQuiet(name)
}

// CheckQuiet fails the test if, since it last looked, a script has failed or the content security
// policy has blocked something.
func (b *Browser) CheckQuiet(name string) {
	b.t.Helper()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, complaint := range b.complaints {
		b.t.Errorf("%s: %s", name, complaint)
	}
	b.complaints = nil
}
