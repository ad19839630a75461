package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// A page is driven only by real keys and by the real mouse. Scripts read it and scroll it, but
// never change it: an event that a script makes up passes handlers that would cancel a real one.

type page struct {
	t   *testing.T
	ctx context.Context
}

// openReport opens the report on some logs. The test fails if the page logs anything or asks for anything.
func openReport(t *testing.T, logs string) page {
	t.Helper()
	report := filepath.Join(t.TempDir(), "report.html")
	hindspan(t, "report", logs, "-o", report)
	options := []chromedp.ExecAllocatorOption{chromedp.ExecPath("chromium"), chromedp.Flag("no-sandbox", os.Geteuid() == 0)}
	for _, flag := range strings.Fields("headless disable-gpu disable-quic no-first-run disable-background-networking disable-component-update disable-sync disable-dev-shm-usage") {
		options = append(options, chromedp.Flag(flag, true))
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(t.Context()), patience)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	p := page{t, ctx}
	console, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	p.do(chromedp.EmulateViewport(1280, 2400), chromedp.Navigate("file://"+report))
	t.Cleanup(func() {
		// Events come in order, so these marks show that none is still on its way.
		p.do(chromedp.Evaluate[chromedp.Void](`console.log("end")`), chromedp.Navigate("data:text/plain,end"))
		for message, err := range console {
			if err != nil || message.Text != "end" {
				t.Errorf("the console has %q, %v", message.Text, err)
			}
			break
		}
		for event, err := range requests {
			if err != nil {
				t.Fatal(err)
			}
			if url := event.Request.URL; url == "data:text/plain,end" {
				break
			} else if !strings.HasPrefix(url, "file://"+report) && url != "data:," {
				t.Errorf("the page asked for %s", url)
			}
		}
	})
	return p
}

func (p page) do(steps ...chromedp.Action[chromedp.Void]) {
	p.t.Helper()
	if err := chromedp.Do(p.ctx, steps...); err != nil {
		p.t.Fatal(err)
	}
}

func evaluate[T string | float64 | box](p page, expression string) T {
	p.t.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](expression))
	if err != nil {
		p.t.Fatalf("%s: %v", expression, err)
	}
	return value
}

func (p page) text(selector string) string {
	p.t.Helper()
	return evaluate[string](p, `document.querySelector("`+selector+`").innerText`)
}

func (p page) count(selector string) float64 {
	p.t.Helper()
	return evaluate[float64](p, `document.querySelectorAll("`+selector+`").length`)
}

func (p page) focused() string { return evaluate[string](p, "document.activeElement.id") }

func (p page) expect(selector, part string) {
	p.t.Helper()
	shown := fmt.Sprintf(`document.querySelector(%q)?.innerText ?? ""`, selector)
	eventually(p.t, fmt.Sprintf("%q in %s", part, selector), func() bool { return strings.Contains(evaluate[string](p, shown), part) })
}

// box is an element's place in the window.
type box struct {
	Left   float64 `json:"left"`
	Top    float64 `json:"top"`
	Width  float64 `json:"width"`
	Height float64 `json:"height"`
}

// reveal scrolls to the nth element that fits a selector, counting from 0.
func (p page) reveal(selector string, nth int) box {
	p.t.Helper()
	return evaluate[box](p, fmt.Sprintf(`(() => {
		const found = document.querySelectorAll(%q)[%d];
		found.scrollIntoView({block: "center", behavior: "instant"});
		return found.getClientRects()[0].toJSON();
	})()`, selector, nth))
}

func (p page) click(selector string, nth int) {
	p.t.Helper()
	place := p.reveal(selector, nth)
	p.do(chromedp.MouseClickXY(place.Left+place.Width/2, place.Top+place.Height/2))
}

// search selects what is in the search box, and types over it.
func (p page) search(text string) {
	p.t.Helper()
	p.click("#search", 0)
	p.do(chromedp.KeyEvent(kb.End), chromedp.KeyEvent(kb.Home, chromedp.KeyModifiers(kb.ModifierShift)), chromedp.KeyEvent(text))
}

// back presses the mouse's Back button.
func (p page) back() {
	p.t.Helper()
	p.do(chromedp.MouseClickXY(1, 1, chromedp.Button("back")))
}
