package redact

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
	"strings"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/semconv"
)

// Ids are hashes of a record's content, names included, so somebody could test guesses at a name against them.
// Redaction therefore makes new ones from a span's times, kind and place in its tree, all of which it shows anyway.
// They are the same in every run, so an id that a report cites can be looked up later. Audit ids are random, and stay.
//
// A link may lead to a trace that has not come yet. If [Redactor.Expect] has not been told of that trace, it gets
// ids from the secret key. The link then holds and nothing leaks, but those ids differ from run to run.

// ids remembers the new id for each old one.
type ids struct {
	traces bounded.Map[pcommon.TraceID, pcommon.TraceID]
	spans  bounded.Map[spanKey, pcommon.SpanID]
	// taken holds the ids that have been given out, since two spans can differ in nothing but names.
	taken bounded.Map[pcommon.TraceID, struct{}]
}

type spanKey struct {
	trace pcommon.TraceID
	span  pcommon.SpanID
}

// Expect chooses the ids of traces that will be redacted soon, and leaves the traces as they are.
func (r *Redactor) Expect(traces ptrace.Traces) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, root := range spantree.Build(traces) {
		r.ids.choose(root)
	}
}

// TraceID returns the id that a trace has once it is redacted.
func (r *Redactor) TraceID(old pcommon.TraceID) pcommon.TraceID {
	r.mu.Lock()
	defer r.mu.Unlock()
	id, isKnown := r.ids.traces.Get(old)
	if !isKnown {
		id = pcommon.TraceID(r.standIns.sum(old[:]))
		r.ids.traces.Put(old, id)
	}
	return id
}

func (r *Redactor) spanID(trace pcommon.TraceID, old pcommon.SpanID) pcommon.SpanID {
	if old.IsEmpty() {
		return old
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	id, isKnown := r.ids.spans.Get(spanKey{trace, old})
	if !isKnown {
		id = pcommon.SpanID(r.standIns.sum(slices.Concat(trace[:], old[:])))
		r.ids.spans.Put(spanKey{trace, old}, id)
	}
	return id
}

func (all *ids) choose(root *spantree.Node) {
	old := root.TraceID()
	trace, isKnown := all.traces.Get(old)
	hasAuditID := func(n *spantree.Node) bool {
		return strings.EqualFold(strings.ReplaceAll(n.Str(semconv.AuditID), "-", ""), old.String())
	}
	switch {
	case isKnown:
	case root.Has(hasAuditID):
		trace = old
	default:
		trace = all.unused(nil, root)
	}
	all.traces.Put(old, trace)
	all.chooseSpans(trace[:], root)
}

func (all *ids) chooseSpans(parent []byte, n *spantree.Node) {
	key := spanKey{n.TraceID(), n.SpanID()}
	id, isKnown := all.spans.Get(key)
	if !isKnown {
		long := all.unused(parent, n)
		id = pcommon.SpanID(long[:])
	}
	all.spans.Put(key, id)
	for _, child := range n.Children {
		all.chooseSpans(id[:], child)
	}
}

// unused hashes what redaction keeps of a span, again and again until that gives an id that no other has.
func (all *ids) unused(parent []byte, n *spantree.Node) pcommon.TraceID {
	kept := binary.BigEndian.AppendUint64(slices.Clone(parent), uint64(n.Start))
	kept = binary.BigEndian.AppendUint64(kept, uint64(n.End))
	if kube.IsOwnProgram(n.Service) {
		kept = append(kept, n.Service...)
	}
	if slices.Contains(attr.Declared[semconv.Kind].Words, n.Kind) {
		kept = append(kept, n.Kind...)
	}
	for sum := sha256.Sum256(kept); ; sum = sha256.Sum256(sum[:]) {
		id := pcommon.TraceID(sum[:])
		if _, isTaken := all.taken.Get(id); !isTaken {
			all.taken.Put(id, struct{}{})
			return id
		}
	}
}

func (r *Redactor) replaceIDs(span ptrace.Span) {
	trace := span.TraceID()
	span.SetTraceID(r.TraceID(trace))
	span.SetSpanID(r.spanID(trace, span.SpanID()))
	span.SetParentSpanID(r.spanID(trace, span.ParentSpanID()))
	for _, link := range span.Links().All() {
		link.SetSpanID(r.spanID(link.TraceID(), link.SpanID()))
		link.SetTraceID(r.TraceID(link.TraceID()))
	}
}

// traceIDText redacts an attribute that holds a trace's id.
func (r *Redactor) traceIDText(text string) string {
	id, err := hex.DecodeString(text)
	if err != nil || len(id) != len(pcommon.TraceID{}) {
		return r.standIns.of("id", text)
	}
	return r.TraceID(pcommon.TraceID(id)).String()
}
