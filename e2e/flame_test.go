package e2e

import (
	"math"
	"regexp"
	"strconv"
	"testing"

	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/spantest"
)

// drawnShare is how much of a trace's width Jaeger's UI up to 2.19 gives to the frames of a name, whatever their numbers.
// Of siblings with one name, it draws only the first.
func drawnShare(n *spantree.Node, name string) (share float64) {
	if n.Name() == name {
		return float64(n.Duration()) / float64(n.Root().Duration())
	}
	isDrawn := map[string]bool{}
	for _, child := range n.Children {
		if !isDrawn[child.Span.Name()] {
			isDrawn[child.Span.Name()] = true
			share += drawnShare(child, name)
		}
	}
	return share
}

var traceLink = regexp.MustCompile(`/trace/(\w+)`)

func (j *jaeger) export(t *testing.T, arguments ...string) (printed string) {
	return hindspan(t, append([]string{"export", "--endpoint", "http://" + j.http, "--jaeger-url", "http://" + j.query}, arguments...)...)
}

func TestAnOlderJaegerDrawsEachCauseAtItsTrueShare(t *testing.T) {
	j, logs := startJaeger(t), spantest.Incident("k1.34-etcd3.5-damage")
	printed := j.export(t, logs, "--explain")

	// The disk held this request up for 21.6 s of its 23.9 s, in several syncs.
	request := j.read(t, "traces/2c89b146e1e444d4a96b54b9fb6387cf")[0]
	if share := drawnShare(request, "slow fdatasync on cp0"); math.Abs(share-21.6/23.9) > 0.01 {
		t.Errorf("the syncs have %.0f%% of the request", 100*share)
	}

	summary := j.read(t, "traces/"+traceLink.FindStringSubmatch(printed)[1])[0]
	if share := drawnShare(summary, "Slow etcd disk (cp0)"); summary.Name() != "All slow time" || share < 0.99 {
		t.Errorf("the first link opens %q, of which the disk has %.0f%%", summary.Name(), 100*share)
	}
	for _, row := range reportOn(t, logs).Time[:4] {
		if share := drawnShare(summary, row.Name); math.Abs(share-row.Share) > 0.001 {
			t.Errorf("%s has %.3f of the summary, and %.3f in the report", row.Name, share, row.Share)
		}
	}
}

func TestEachSearchLinkFindsWhatItSays(t *testing.T) {
	j := startJaeger(t)
	printed := j.export(t, spantest.Recording("k1.30-etcd3.5-starved", "etcd.log")) + j.export(t, spantest.Incident("k1.34-etcd3.6-hang", "audit.log.gz"))
	links := regexp.MustCompile(`Search in Jaeger for \S+ (\d+) trace.*/search\?(\S+)`).FindAllStringSubmatch(printed, -1)
	for _, link := range links {
		if found := len(j.searchAsTheUI(t, link[2])); strconv.Itoa(found) != link[1] {
			t.Errorf("%s finds %d", link[0], found)
		}
	}
	if len(links) != 2 {
		t.Fatalf("want a link for each export:\n%s", printed)
	}
	if hung := j.searchAsTheUI(t, links[1][2]+"&tag=error.type:unanswered"); len(hung) != 51 {
		t.Errorf("a search finds %d of the 51 unanswered requests", len(hung))
	}
}
