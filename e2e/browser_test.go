package e2e

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"

	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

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
			} else if url != "file://"+report && url != "data:," {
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

func evaluate[T string | float64](p page, expression string) T {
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

func TestTheReportCanBeExplored(t *testing.T) {
	p := openReport(t, spantest.Recording("k1.29-etcd3.5"))
	if verdict := p.text("#verdict"); !strings.Contains(verdict, "slow request") {
		t.Errorf("the verdict is %q", verdict)
	}
	wholeRange, wholeList, wholeFlame := p.text("#range"), p.text("#requests-note"), p.text("#flame-note")
	y := evaluate[float64](p, `(timeline.scrollIntoView({block: "center"}), timeline.getBoundingClientRect().top + 60)`)
	p.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMousePressed, 200, y, chromedp.ButtonLeft, chromedp.ClickCount(1)),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 700, y, chromedp.ButtonLeft),
		chromedp.MouseEvent(input.DispatchMouseEventTypeMouseReleased, 700, y, chromedp.ButtonLeft, chromedp.ClickCount(1)))
	if p.text("#range") == wholeRange || p.text("#requests-note") == wholeList || p.text("#flame-note") == wholeFlame {
		t.Errorf("dragging left %s, %s and %s", p.text("#range"), p.text("#requests-note"), p.text("#flame-note"))
	}
	if p.do(chromedp.Click("#reset-range")); p.text("#requests-note") != wholeList {
		t.Errorf("Show all gave %s, want %s", p.text("#requests-note"), wholeList)
	}

	const secondFrame = "#flame button:nth-child(2)"
	width := `parseFloat(document.querySelector("` + secondFrame + `").style.width)`
	before := evaluate[float64](p, width)
	if p.do(chromedp.Click(secondFrame)); before >= 100 || evaluate[float64](p, width) != 100 {
		t.Errorf("zooming took a frame from %v%% to %v%%", before, evaluate[float64](p, width))
	}

	name := p.text("#requests tbody button")
	if p.do(chromedp.Click("#requests tbody button")); p.text("#trace[open] h2") != name || p.count("#waterfall .span") < 2 {
		t.Errorf("opening %q showed %q", name, p.text("#trace"))
	}
}

func TestHostileTextStaysTextInTheReport(t *testing.T) {
	const markup = `</script><img src=x onerror=console.error(1)>`
	var log logtest.Log
	for i, agent := range []string{markup, "\x1b[2J\x1b]0;owned\x07"} {
		log.Audit(logtest.Request{Name: "List", URL: "/api/v1/pods", Agent: agent, Start: float64(20 * i), End: float64(19*i + 3)}, 200)
	}
	file := filepath.Join(t.TempDir(), "audit.log")
	writeFile(t, file, log.String())
	p := openReport(t, file)
	p.do(chromedp.Click("#requests tbody button"), chromedp.Click("#waterfall summary"))
	shown := p.text("body")
	if !strings.Contains(shown, markup) || !strings.Contains(shown, "owned") || strings.Contains(shown, "\x1b") || p.count("img") != 0 {
		t.Errorf("the page has %v images, and shows:\n%q", p.count("img"), shown)
	}
}
