package spantest

import (
	"strings"
	"testing"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/dev/logtest"
	"github.com/hindspan/hindspan/semconv"
)

func TestTheValidatorNoticesEachBrokenRule(t *testing.T) {
	for want, damage := range map[string]func(second *spantree.Node){
		"lies outside":          func(n *spantree.Node) { n.End = n.Parent.End + 1 },
		"twice":                 func(n *spantree.Node) { n.Start = n.Parent.Children[0].End - 1 },
		"repeats a span id":     func(n *spantree.Node) { n.SetSpanID(n.Parent.SpanID()) },
		"link with no target":   func(n *spantree.Node) { n.Links().AppendEmpty() },
		"invalid UTF-8":         func(n *spantree.Node) { n.SetName("\xff") },
		"has no kind":           func(n *spantree.Node) { n.Kind = "" },
		"has no line":           func(n *spantree.Node) { n.Parent.Attributes().Remove(semconv.LogLine) },
		"ends before it starts": func(n *spantree.Node) { n.SetEndTimestamp(1) },
	} {
		var log logtest.Log
		log.Block("List", "", 0, 1, logtest.Step("first", "", 0, 0.5), logtest.Step("second", "", 0.5, 1))
		spans := ConvertText(t, converter.Options{}, log.String())
		damage(spans.One(t, "second"))
		if faults := strings.Join(spans.Faults(), "\n"); !strings.Contains(faults, want) {
			t.Errorf("faults = %q, want one with %q", faults, want)
		}
	}
}
