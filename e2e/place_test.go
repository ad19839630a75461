package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// These tests are about the page's keeping the reader's place, and saying truly what is in view.

func (p page) open(fragment string) {
	p.t.Helper()
	address, _, _ := strings.Cut(evaluate[string](p, "location.href"), "#")
	p.do(chromedp.Navigate("about:blank"), chromedp.Navigate(address+"#"+fragment))
}

func TestTypingInTheSearchBoxDoesNotScroll(t *testing.T) {
	p := openReport(t, spantest.Recording("k1.29-etcd3.5"))
	p.do(chromedp.EmulateViewport(1280, 700))
	p.reveal("#timeline", 0)
	box := evaluate[box](p, `document.querySelector("#search").getBoundingClientRect().toJSON()`)
	p.do(chromedp.MouseClickXY(box.Left+10, box.Top+10))
	before := evaluate[float64](p, "scrollY")
	p.do(chromedp.KeyEvent("leases"))
	if p.expect("#requests-note", "with “leases”"); before < 300 || evaluate[float64](p, "scrollY") != before {
		t.Errorf("the page went from %v to %v", before, evaluate[float64](p, "scrollY"))
	}
}

func TestUnansweredRequestsAreMarkedAndFoundByPlainWords(t *testing.T) {
	p := openReport(t, spantest.Incident("k1.34-etcd3.6-hang"))
	p.expect(".finding .when", "with no answer")
	for _, words := range []string{"no answer hung", "unanswered"} {
		p.search(words)
		p.expect("#requests-note", "51 traces with “"+words)
		p.expect("#requests td.error", "no answer")
	}
	p.click("#requests td button", 0)
	p.expect("#waterfall .span.failed", "no answer")
}

func TestALongListKeepsItsPlaceAndTheFocus(t *testing.T) {
	p := openReport(t, spantest.Recording("k1.29-etcd3.5"))
	for p.count("#more:not([hidden])") > 0 {
		p.click("#more", 0)
	}
	if p.count("#requests tbody button:focus") != 1 {
		t.Error("the last Show more dropped the focus")
	}
	rows := p.count("#requests tbody tr")
	p.click("#requests td button", 100)
	p.expect("#trace-note", "trace")
	p.back()
	eventually(t, "the trace to close", func() bool { return p.count("#trace[open]") == 0 })
	if p.count("#requests tbody tr") != rows {
		t.Errorf("Back left %v of %v rows", p.count("#requests tbody tr"), rows)
	}
}

func TestThePageSaysWhatAZoomOrALinkHides(t *testing.T) {
	logs := spantest.Recording("k1.29-etcd3.5")
	p := openReport(t, logs)
	p.click("#flame button", 1)
	p.search("kube-apiserver")
	p.expect("#search-note", "more outside the zoomed frame")

	start := reportOn(t, logs).Totals.Start.UnixMilli()
	p.open(fmt.Sprintf("from=%d&to=%d", start, start+1000))
	p.expect("#narrowed", "narrowed to")
	p.click("#narrowed button", 1)
	if p.do(chromedp.KeyEvent(kb.Escape)); p.count("#narrowed[hidden]") != 1 {
		t.Error("Show all left the view narrowed")
	}

	const auditID = "hindspan.audit_id"
	roots := spantest.Convert(t, converter.Options{}, logs).Roots
	last := roots[len(roots)-1]
	for _, id := range []string{last.Str(auditID), last.Str(auditID)[:13], strings.ToUpper(last.TraceID().String()[:8])} {
		p.open("trace=" + id)
		p.expect("#trace-note", last.TraceID().String())
	}
}

func TestALargePageCountsWhatItLeavesOutOfThePeriodInView(t *testing.T) {
	logs := repeated(t, "k1.29-etcd3.5", 100)
	p, roots, report := openReport(t, logs), spantest.Convert(t, converter.Options{}, logs).Roots, reportOn(t, logs)
	sampled := 0
	for _, i := range report.Incidents[:12] {
		from, to, want := i.Start.UnixMilli(), i.Start.UnixMilli()+8000, 0
		for _, root := range roots {
			if root.End/1e6 >= from && root.Start/1e6 <= to {
				want++
			}
		}
		evaluate[string](p, fmt.Sprintf(`location.hash = "from=%d&to=%d"`, from, to))
		p.expect("#range", i.Start.Format("2006-01-02 15:04:05"))
		note := p.text("#requests-note")
		var listed, omitted int
		_, _ = fmt.Sscan(note, &listed) // the sum shows any failure
		if _, rest, isSample := strings.Cut(note, "sample: "); isSample {
			_, _ = fmt.Sscan(rest, &omitted)
			sampled++
		}
		if listed+omitted != want {
			t.Errorf("the period has %d traces, and the page says: %s", want, note)
		}
	}
	if sampled == 0 {
		t.Error("nothing was left out, so this shows nothing")
	}
}
