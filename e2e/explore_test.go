package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/internal/dev/spantest"
	"github.com/hindspan/hindspan/semconv"
)

func TestTheSearchFindsAllTracesOfAnyIdentifier(t *testing.T) {
	logs := spantest.Recording("k1.29-etcd3.5")
	p, roots := openReport(t, logs), spantest.Convert(t, converter.Options{}, logs).Roots
	last := roots[len(roots)-1]
	for text, holds := range map[string]func(*spantree.Node) bool{
		last.Str(semconv.AuditID): func(n *spantree.Node) bool { return n == last },
		"cfg-3":                   func(n *spantree.Node) bool { return strings.Contains(fmt.Sprint(n.Attributes().AsRaw()), "cfg-3") },
		"/registry/leases/kube-system/": func(n *spantree.Node) bool {
			return strings.HasPrefix(n.Str(semconv.EtcdKey), "/registry/leases/kube-system/")
		},
		"system:apiserver": func(n *spantree.Node) bool { return n.Str(attr.UserName) == "system:apiserver" },
	} {
		want := 0
		for _, root := range roots {
			if root.Has(holds) {
				want++
			}
		}
		p.search(text)
		if note := p.text("#requests-note"); want == 0 || !strings.HasPrefix(note, fmt.Sprint(want, " trace")) {
			t.Errorf("%s: %s, want %d", text, note, want)
		}
	}
}

func TestTheSearchBoxTakesKeysAndLetsGoOfTheFocus(t *testing.T) {
	p := openReport(t, spantest.Recording("k1.29-etcd3.5"))
	p.do(chromedp.KeyEvent(kb.Tab + "leasex" + kb.Backspace + "s"))
	p.expect("#requests-note", "with “leases”")
	if p.do(chromedp.KeyEvent(kb.Tab)); p.focused() != "theme" {
		t.Errorf("Tab in the search box reaches %q", p.focused())
	}
	p.click("#search", 0)
	if p.do(chromedp.KeyEvent(kb.Enter)); p.focused() != "requests-title" {
		t.Errorf("Enter in the search box reaches %q", p.focused())
	}
}

func TestTheURLHoldsTheViewAndBackRetracesIt(t *testing.T) {
	p := openReport(t, spantest.Recording("k1.29-etcd3.5"))
	whole := p.text("#requests-note")
	p.search("no such thing")
	p.do(chromedp.Click(".finding[open] > button"))
	p.expect("#requests-note", " traces in this period.")
	p.expect("#tables-note", "whole input")
	p.search("leases")
	p.do(chromedp.Click("#flame button:nth-child(2)"))
	frame := p.text("#flame button:nth-child(2)")
	if others := evaluate[float64](p, fmt.Sprintf(`[...document.querySelectorAll("#requests tbody button")].filter((b) => b.innerText !== %q).length`, frame)); others > 0 {
		t.Errorf("%v of the requests that are listed are not behind %s", others, frame)
	}
	p.do(chromedp.Click("#requests tbody button"))
	p.expect("#trace-note", "/leases/")
	p.expect("#trace-note", "audit.log.gz:")
	list, heading := p.text("#requests-note"), p.text("#trace[open] .heading")

	p.do(chromedp.Reload())
	p.expect("#trace[open] .heading", heading)
	p.expect("#requests-note", list)
	for _, want := range []string{"behind the frame", "with “leases”.", "in this period.", "0 traces with", whole} {
		p.back()
		p.expect("#requests-note", want)
		eventually(t, "the trace to close", func() bool { return p.count("#trace[open]") == 0 })
	}
}

func TestTheSearchFindsWhatTheReportCitesAndSaysWhatIsElsewhere(t *testing.T) {
	p := openReport(t, spantest.Recording("k1.29-etcd3.5"))
	cited := evaluate[string](p, `document.querySelector(".finding dd p:has(button) code").innerText`)
	row, clock := p.text("#requests tbody td:nth-child(5)"), p.text("#requests tbody td:nth-child(3)")[:8]
	for _, text := range []string{cited, row, clock} {
		if p.search(text); p.count("#requests tbody tr") == 0 || text == "" {
			t.Errorf("%q finds nothing", text)
		}
	}
	p.click(".finding[open] > button", 0)
	p.do(chromedp.EmulateViewport(390, 800))
	p.search("e")
	p.expect("#search-note", "more outside this period")
	if note := p.reveal("#search-note", 0); note.Left+note.Width > 390 || note.Height == 0 || evaluate[float64](p, "document.documentElement.scrollWidth") > 390 {
		t.Errorf("on a phone the note is at %+v, or the page is too wide", note)
	}
}

func TestTheURLHoldsTheSortOrderAndAnUnknownTraceIsExplained(t *testing.T) {
	p := openReport(t, spantest.Recording("k1.29-etcd3.5"))
	slowest := p.text("#requests tbody tr")
	p.click("#requests th button", 2)
	earliest := p.text("#requests tbody tr")
	if p.do(chromedp.Reload()); earliest == slowest || p.text("#requests tbody tr") != earliest {
		t.Errorf("the first row was %q, and is %q after a reload", earliest, p.text("#requests tbody tr"))
	}
	address := evaluate[string](p, "location.href")
	p.do(chromedp.Navigate("data:,"), chromedp.Navigate(address+"&trace=abc"))
	p.expect("#missing-trace", "abc is not on this page")
}

func TestThePageShowsWhatTheDiagnosisKnows(t *testing.T) {
	p := openReport(t, spantest.Incident("k1.30-etcd3.5-members"))
	p.expect("#tables", "cp2")
	p.expect("#top", "p99")
	p.expect("#rate-key", "a second")
	p.do(chromedp.Focus("#timeline"))
	var signals string
	for range 80 {
		p.do(chromedp.KeyEvent("n"))
		signals += p.text("#signals") + "\n"
	}
	if !strings.Contains(signals, "peer lost: cp0") || !strings.Contains(signals, "etcd cp1 restarted") {
		t.Errorf("the key n shows only:\n%s", signals)
	}
	p.search("read round")
	p.do(chromedp.Click("#requests tbody button"))
	if p.count("#waterfall summary .tag") == 0 {
		t.Error("no row of the waterfall shows that it holds a link")
	}
}

func TestARequestThatOutlastsThePeriodHasADot(t *testing.T) {
	var log logtest.Log
	log.Audit(logtest.Request{Name: "List", URL: "/api/v1/pods", End: 30}, 200)
	file := filepath.Join(t.TempDir(), "audit.log")
	writeFile(t, file, log.String())
	p := openReport(t, file)
	p.do(chromedp.Focus("#timeline"), chromedp.KeyEvent("++")) // zooms in on the middle
	p.expect("#requests-note", "1 trace in this period")
	place := p.reveal("#timeline", 0)
	p.do(chromedp.MouseClickXY(place.Left+place.Width-11, place.Top+33)) // the top right of the plot
	p.expect("#trace[open] h2", "List pods")
}

func TestEveryPieceOfEvidenceOnALargePageOpens(t *testing.T) {
	p := openReport(t, repeated(t, "k1.29-etcd3.5", 60))
	p.expect("#requests-note", "This is a sample")
	for p.count(".finding:not([open])") > 0 {
		p.click(".finding:not([open]) > summary", 0)
	}
	if unopenable := evaluate[float64](p, `[...document.querySelectorAll(".finding dd p code")].filter((c) => /^[0-9a-f]{32}$/.test(c.innerText)).length`); unopenable > 0 {
		t.Errorf("%v cited traces were not kept", unopenable)
	}
	links := int(p.count(".finding dd p button"))
	for i := range links {
		p.click(".finding dd p button", i)
		if p.count("#trace[open] .span") == 0 {
			t.Errorf("evidence %d does not open", i)
		}
		p.do(chromedp.Click("#close-trace"))
	}
	findings := int(p.count(".finding"))
	for i := range findings {
		p.click(".finding > button", i)
		if rows := p.count("#requests tbody tr"); rows < 3 {
			t.Errorf("finding %d lists %v traces", i, rows)
		}
	}
	if findings < 4 || links < findings {
		t.Errorf("%d findings have %d pieces of evidence", findings, links)
	}
	p.click("#reset-range", 0)
	p.search("no such thing")
	p.expect("#requests-note", "This is a sample")
	p.expect("#flame-note", "of the sample")
}

// repeated returns a folder with copies of a recording, each a day after the last.
func repeated(t *testing.T, recording string, copies int) string {
	t.Helper()
	folder, f := t.TempDir(), spantest.Load(t, spantest.Recording(recording))
	for _, path := range f.Logs {
		var log strings.Builder
		if err := logtest.Repeat(&log, []byte(spantest.Read(t, path)), time.Unix(0, f.Faults[0].Start).UTC(), copies, 0); err != nil {
			t.Fatal(err)
		}
		writeFile(t, filepath.Join(folder, filepath.Base(path)), log.String())
	}
	return folder
}
