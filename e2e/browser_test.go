package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

func TestTheReportCanBeExplored(t *testing.T) {
	p := openReport(t, spantest.Recording("k1.29-etcd3.5"))
	if verdict := p.text("#verdict"); !strings.Contains(verdict, "slow request") {
		t.Errorf("the verdict is %q", verdict)
	}
	wholeRange, wholeList, wholeFlame := p.text("#range"), p.text("#requests-note"), p.text("#flame-note")
	y := p.reveal("#timeline", 0).Top + 60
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
