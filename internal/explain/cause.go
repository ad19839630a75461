package explain

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/zeebo/xxh3"
	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/semconv"
)

// Named is an incident with its id.
type Named struct {
	*diagnosis.Incident
	// TraceID is that of its trace. It differs from ID only for the later pieces of a long live incident.
	ID, TraceID pcommon.TraceID
}

// Name gives an incident the id that it has whenever the same input is explained.
func Name(i *diagnosis.Incident) Named {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %d %d", i.Cluster, i.Cause, i.Culprit, i.Start.UnixNano(), i.End.UnixNano()))
	return Named{i, pcommon.TraceID(sum[:]), pcommon.TraceID(sum[:])}
}

func (i Named) describe(attributes pcommon.Map) {
	attributes.PutStr(semconv.Cause, string(i.Cause))
	attributes.PutStr(semconv.Incident, i.ID.String())
	if i.Culprit != "" {
		attributes.PutStr(semconv.Culprit, i.Culprit)
	}
}

// Causes adds cause spans to a message.
type Causes struct {
	Into ptrace.Traces
	// byCluster holds the resources that it has made there.
	byCluster map[string]scope
}

type scope struct {
	resource pcommon.Map
	spans    ptrace.SpanSlice
}

// wait is a time that a span spent in none of its children.
type wait struct {
	span       *spantree.Node
	start, end int64
}

// Add puts a cause span under each wait of a trace that an incident explains. The tree gets them too.
func (c *Causes) Add(root *spantree.Node, i Named) {
	if root.Kind == semconv.KindStall {
		return // it is the cause
	}
	telling := i.Stalls
	if i.Cause == diagnosis.CauseEtcdDisk { // a late heartbeat is then only a symptom, and would suggest the network
		telling = slices.DeleteFunc(slices.Clone(telling), func(s diagnosis.Stall) bool { return s.Name == kube.Stalls[semconv.StallHeartbeat].Name })
	}
	for _, w := range explainedWaits(root, catalog.Cause(i.Cause).Row().Waits) {
		stalls := stallsDuring(w, telling)
		for _, stall := range stalls {
			c.add(wait{w.span, max(w.start, stall.Start.UnixNano()), min(w.end, stall.End.UnixNano())}, stallName(stall.Name, stall.Member), i)
		}
		switch {
		case len(stalls) > 0:
		case i.Cause == diagnosis.CauseUnknown:
			c.add(w, cmp.Or(w.span.Meaning(), "time that no log accounts for"), i)
		default:
			c.add(w, i.Name(), i)
		}
	}
}

func stallName(name, member string) string {
	if member == "" {
		return name
	}
	return name + " on " + member
}

// explainedWaits returns a trace's long waits of some activities. If it has none, it was held up indirectly, and its longest wait is returned.
func explainedWaits(root *spantree.Node, activities []string) (found []wait) {
	// A wait of under a tenth of its request is not why that was slow.
	const oneIn = 10
	longest := wait{root, root.Start, root.Start}
	root.EachSelfPeriod(func(n *spantree.Node, start, end int64) {
		if end-start > longest.end-longest.start {
			longest = wait{n, start, end}
		}
		if (end-start)*oneIn >= root.Duration() && (activities == nil || slices.Contains(activities, n.Activity())) {
			found = append(found, wait{n, start, end})
		}
	})
	if len(found) == 0 && longest.end > longest.start {
		return []wait{longest}
	}
	return found
}

// stallsDuring returns the stalls of the member that was held up for most of a wait. It returns none unless they cover a third of it.
func stallsDuring(w wait, all []diagnosis.Stall) (found []diagnosis.Stall) {
	overlap := func(s diagnosis.Stall) int64 { return min(w.end, s.End.UnixNano()) - max(w.start, s.Start.UnixNano()) }
	if len(all) == 0 {
		return nil
	}
	member := slices.MaxFunc(all, func(a, b diagnosis.Stall) int { return cmp.Compare(overlap(a), overlap(b)) }).Member
	var covered int64
	for _, s := range all {
		if n := len(found); n > 0 && s.Start.Before(found[n-1].End) {
			s.Start = found[n-1].End
		}
		if s.Member == member && overlap(s) >= int64(time.Millisecond) {
			found, covered = append(found, s), covered+overlap(s)
		}
	}
	if 3*covered < w.end-w.start {
		return nil
	}
	return found
}

func (c *Causes) add(w wait, name string, i Named) {
	if i.Confidence == diagnosis.ConfidenceLow && i.Cause != diagnosis.CauseUnknown {
		name += " (a guess)"
	}
	to := c.scopeOf(w.span.Cluster)
	span, parent := to.spans.AppendEmpty(), w.span.SpanID()
	var seed [len(parent) + len(i.ID) + 8]byte
	binary.BigEndian.PutUint64(seed[copy(seed[:], parent[:])+copy(seed[len(parent):], i.ID[:]):], uint64(w.start))
	var id pcommon.SpanID
	binary.BigEndian.PutUint64(id[:], xxh3.Hash(seed[:]))
	span.SetTraceID(w.span.TraceID())
	span.SetSpanID(id)
	span.SetParentSpanID(parent)
	span.SetName(name)
	span.SetKind(ptrace.SpanKindInternal)
	span.SetStartTimestamp(pcommon.Timestamp(w.start))
	span.SetEndTimestamp(pcommon.Timestamp(w.end))
	a := span.Attributes()
	a.EnsureCapacity(6)
	a.PutStr(semconv.Kind, semconv.KindCause)
	a.PutStr(semconv.Activity, w.span.Activity())
	a.PutStr(semconv.VerdictConfidence, string(i.Confidence))
	i.describe(a)
	if i.ActionNeeded { // only such an incident has a trace
		addLink(span, semconv.LinkIncident, i.TraceID, rootIDOf(i.TraceID))
	}
	w.span.Adopt(to.resource, span)
}

func (c *Causes) scopeOf(cluster string) scope {
	s, isMade := c.byCluster[cluster]
	if !isMade {
		if c.byCluster == nil {
			c.byCluster = map[string]scope{}
		}
		s = newOwnScope(c.Into, attr.Hindspan, cluster)
		c.byCluster[cluster] = s
	}
	return s
}
