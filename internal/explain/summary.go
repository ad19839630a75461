package explain

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/semconv"
)

// Jaeger cannot merge traces, so the summary does that for it: one trace that holds all of a cluster's slow time.
// Its levels are the finding, what the time went on, and the kind of request that waited.
// Frames lie end to end, so the trace is as long as the sum of all waits, and not as long as the trouble.

// These bound a summary to some 4,000 spans. What has no frame of its own is merged into one, so no time is lost.
const (
	mostFindings = 24
	// mostKindsOfWork is for one finding, and comes on top of the rows of the report's table.
	mostKindsOfWork = 10
	// mostKindsOfRequest are told apart while adding up, and the longest shownKindsOfRequest of them are drawn.
	mostKindsOfRequest, shownKindsOfRequest = 128, 7
)

// frame adds up the time of many spans.
type frame struct {
	name, meaning string
	count, total  int64
	slowest       example
	children      map[string]*frame
}

// example is the trace that gave most to a frame.
type example struct {
	trace pcommon.TraceID
	span  pcommon.SpanID
	time  int64
}

func (f *frame) add(count, total int64, e example) {
	f.count, f.total = f.count+count, f.total+total
	if e.time > f.slowest.time {
		f.slowest = e
	}
}

func (f *frame) child(name string) *frame {
	if f.children[name] == nil {
		if f.children == nil {
			f.children = map[string]*frame{}
		}
		name = strings.Clone(name)
		f.children[name] = &frame{name: name}
	}
	return f.children[name]
}

func (f *frame) hasRoomFor(name string, most int) bool {
	return len(f.children) < most || f.children[name] != nil
}

// longestFirst returns the children that are long enough for a backend to draw.
func (f *frame) longestFirst() []*frame {
	all := slices.SortedFunc(maps.Values(f.children), func(a, b *frame) int {
		return cmp.Or(cmp.Compare(b.total, a.total), cmp.Compare(a.name, b.name))
	})
	return slices.DeleteFunc(all, func(child *frame) bool { return child.total < int64(leastLength) })
}

// summary is that of one cluster.
type summary struct {
	frame
	report  *diagnosis.Report
	cluster string
	end     int64
}

// add takes a trace that has slow time.
func (s *summary) add(t part) {
	of := func(time int64) example { return example{t.root.TraceID(), t.root.SpanID(), time} }
	whole, top := t.root.Duration(), s.frameOf(t.incident)
	s.end = max(s.end, t.root.End)
	s.frame.add(1, whole, of(whole))
	top.add(1, whole, of(whole))
	for _, share := range t.shares {
		isInTable := slices.ContainsFunc(s.report.Time, func(row diagnosis.Row) bool { return row.Name == share.Name })
		if !isInTable && !top.hasRoomFor(share.Name, mostKindsOfWork) {
			share.Name, share.Meaning = "other work", ""
		}
		work, request := top.child(share.Name), "by "+t.root.Name()
		work.meaning = cmp.Or(work.meaning, share.Meaning)
		work.add(share.Count, share.Time, of(share.Time))
		if !work.hasRoomFor(request, mostKindsOfRequest) {
			request = otherRequests
		}
		work.child(request).add(share.Count, share.Time, of(share.Time))
	}
}

const otherRequests = "by other requests"

func (s *summary) frameOf(incident *gathered) *frame {
	if incident == nil {
		return s.child("no incident")
	}
	f := &s.report.Findings[incident.Finding]
	name := f.Name()
	if !f.ActionNeeded {
		name += ", minor"
	}
	if !s.hasRoomFor(name, mostFindings) {
		return s.child("other findings")
	}
	top := s.child(name)
	top.meaning = cmp.Or(top.meaning, s.report.Incidents[f.WorstIncident].Summary)
	return top
}

// mergeRareRequests leaves a kind of work with only the few kinds of request that had most of it.
func (f *frame) mergeRareRequests() {
	all := f.longestFirst()
	for _, rare := range all[min(len(all), shownKindsOfRequest):] {
		if rare.name != otherRequests {
			f.child(otherRequests).add(rare.count, rare.total, rare.slowest)
			delete(f.children, rare.name)
		}
	}
}

// trace returns the summary's spans. Their ids come from what they show, so the same logs always give the same bytes.
func (s *summary) trace() ptrace.Traces {
	s.name = "All slow time"
	s.meaning = fmt.Sprintf("The time of %s, added up. Its frames lie end to end, so their places say nothing of when.", words.Count(s.count, "slow trace"))
	for _, finding := range s.children {
		for _, work := range finding.children {
			work.mergeRareRequests()
		}
	}
	content := sha256.New()
	fmt.Fprintf(content, "%q %d", s.cluster, s.end)
	s.describeTo(content)

	traces := ptrace.NewTraces()
	w := frameWriter{newOwnScope(traces, attr.Hindspan, s.cluster).spans, pcommon.TraceID(content.Sum(nil))}
	w.write(&s.frame, pcommon.SpanID{}, inMicroseconds(s.end)-inMicroseconds(s.total))
	return traces
}

func (f *frame) describeTo(w io.Writer) {
	fmt.Fprintf(w, "(%q %q %d %d %s", f.name, f.meaning, f.count, f.total, f.slowest.trace)
	for _, child := range f.longestFirst() {
		child.describeTo(w)
	}
	fmt.Fprint(w, ")")
}

// inMicroseconds rounds down as Jaeger does, which would otherwise find a child to stick out of its parent.
func inMicroseconds(nanos int64) int64 { return nanos - nanos%int64(time.Microsecond) }

type frameWriter struct {
	spans ptrace.SpanSlice
	trace pcommon.TraceID
}

func (w frameWriter) write(f *frame, parent pcommon.SpanID, start int64) {
	sum := sha256.Sum256(fmt.Append(nil, w.trace, w.spans.Len()))
	span := w.spans.AppendEmpty()
	span.SetTraceID(w.trace)
	span.SetSpanID(pcommon.SpanID(sum[:]))
	span.SetParentSpanID(parent)
	span.SetName(f.name)
	span.SetKind(ptrace.SpanKindInternal)
	span.SetStartTimestamp(pcommon.Timestamp(start))
	span.SetEndTimestamp(pcommon.Timestamp(start + inMicroseconds(f.total)))

	a := span.Attributes()
	if f.meaning != "" {
		a.PutStr(semconv.About, f.meaning)
	}
	a.PutStr(semconv.Kind, semconv.KindSummary)
	a.PutStr(semconv.Activity, semconv.ActivityUnknown)
	a.PutBool(semconv.Copy, true)
	a.PutInt(semconv.Count, f.count)

	addLink(span, semconv.LinkSlowest, f.slowest.trace, f.slowest.span)

	for _, child := range f.longestFirst() {
		w.write(child, span.SpanID(), start)
		start += inMicroseconds(child.total)
	}
}
