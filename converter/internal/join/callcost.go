package join

import (
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/semconv"
)

// A cost says how badly a call to storage fits a wait in a request. It is about the negative logarithm of how likely
// the fit is, so 0 is perfect, costs add up, and each further 0.7 halves the likelihood.
//
// The evidence is the two gaps between the wait and the call inside it. The lead is the time that the call took to
// reach etcd, which is about a millisecond. The lag is the way back and the decoding, which is about ten. Both have a
// long tail, so a gap costs the logarithm of its size. The scales and the limits were fitted to the recordings in
// testdata, where the servers' own OpenTelemetry spans give the true parents. The tests of accuracy measure any change.
const (
	// looseEdge caps the cost of a gap in which the request may have done other work, so that its size proves little.
	looseEdge = 2.5
	// closeFit is the cost up to which a match is believed even among other candidates.
	closeFit = 2.5
	// A match is accepted up to these costs. The request behind a long call was slow, and so must have been logged:
	// a poor fit is still likely to be it. A short call may belong to a request that was too quick to be logged.
	// With no key, time is the only evidence, so only a close fit counts.
	acceptLong, acceptShort, acceptKeyless = 14, 6.5, 5
)

// search is a call that looks for its wait, in the terms in which the API server knows it.
type search struct {
	*call
	object kube.Object
	kind   callKinds
	// keys are the places in which to look. The second costs unnamedPenalty.
	keys   [2]uint64
	places int
}

// unnamedPenalty makes a request that names the object likelier than one that names only its collection.
const unnamedPenalty = 1.5

// newSearch reports false for a call that no request can have waited for.
func newSearch(w *call) (search, bool) {
	if !w.joinable() {
		return search{}, false
	}
	p := search{call: w, kind: writes, places: 1}
	var known bool
	p.object, known = kube.ParseEtcdKey(w.Key, w.RangeEnd)
	o := &p.object
	switch {
	case w.Operation == "lease_grant":
		p.kind, p.keys[0] = grants, keyOf(formGrant)
	case w.Key == "" && !w.ReadOnly:
		p.keys[0] = keyOf(formKeyless)
	case w.Key == "" && w.isStatement():
		p.kind, p.keys[0] = reads|scans, keyOf(formKeylessRead)
	case !known:
		return p, false
	case w.RangeEnd != "":
		p.kind, p.keys[0] = scans, keyOf(formCollection, o.Resource, o.Namespace)
	case o.Name == "":
		p.kind, p.keys[0] = revisions, keyOf(formRevision, o.Resource)
	default:
		if w.ReadOnly {
			p.kind = reads | scans // a list by name reads a single key
		}
		if w.ReadOnly && w.isStatement() {
			p.kind |= writes
		}
		p.keys = [2]uint64{keyOf(formObject, o.Resource, o.Namespace, o.Name), keyOf(formMember, o.Resource, o.Namespace)}
		p.places = 2
	}
	return p, true
}

// suits reports whether the request behind a wait could have made the call at all.
func (p *search) suits(w *wait) bool {
	verb := w.owner.Verb
	switch {
	case p.kind&w.calls == 0, p.Key != "" && !kube.SameStore(w.object.Group, p.object.Group):
		return false
	case p.kind != writes:
		return true
	case p.Creates:
		return verb != "delete" && verb != "deletecollection"
	case p.Deletes, p.Puts:
		return verb != "create" || w.owner.Subresource != "" // an eviction or a binding
	}
	return true
}

// gaps returns how long after the wait began the call did, and how long before it ended.
func (p *search) gaps(w *wait, offset int64) (lead, lag int64) {
	return p.Start + offset - w.start, w.end - p.End - offset
}

// cost weighs the call against a wait. It reports false if the call does not lie inside it.
func (p *search) cost(w *wait, offset int64) (float64, bool) {
	lead, lag := p.gaps(w, offset)
	// A printed clock is up to a millisecond early, and so is a coarse start.
	leeway := layout.Leeway(&p.Span)
	if p.Record.Coarse {
		lead, lag = lead+stamp.Millisecond/2, lag-stamp.Millisecond/2
	}
	if lead < -leeway || lag < -leeway || lead+lag < -2*stamp.Millisecond {
		return 0, false
	}
	isInAccount := w.budget >= 0 && p.ReadOnly && p.kind&writes == 0
	if isInAccount && p.Duration() > w.budget+2*stamp.Millisecond {
		return 0, false
	}
	// Most keyless writes belong to requests too quick to be logged, so one must fill a wait that could hold anything.
	const longestLead, longestLag = 30 * stamp.Millisecond, 60 * stamp.Millisecond
	looseStart, looseEnd := !w.tightStart && lead > longestLead, !w.tightEnd && lag > longestLag
	if p.Key == "" && (looseStart || looseEnd) {
		return 0, false
	}
	start, end := leadCost(lead), 0.8*spread(lag, 10*stamp.Millisecond)
	if p.kind == revisions && w.object.Name != "" && w.calls != revisions {
		start += unnamedPenalty // a read of the object itself is the likelier
	}
	if p.applyOnly() {
		return looseEdge/2 + 2*spread(lag, 4*stamp.Millisecond) + spread(lead, stamp.Second)/2, true
	}
	if !w.tightStart {
		start = min(start, looseEdge+spread(lead, stamp.Second)/2) + 0.2
	}
	if !w.tightEnd {
		end = min(end, looseEdge-1) + 0.2
	}
	return start + end, true
}

// leadCost weighs the time that a call took to reach etcd, which is about a millisecond. A pause holds up
// neighbouring calls alike, so two middling leads are likelier than a short and a long one. The square in the cost
// makes that so, and thereby keeps the calls in the order of their requests.
func leadCost(lead int64) float64 {
	const usual = 12
	ms := float64(lead) / float64(stamp.Millisecond)
	switch {
	case ms < 0:
		return -ms * 1.5
	case ms <= usual:
		return ms/6 + ms*ms/144
	}
	return 3 + 1.2*spread(lead-usual*stamp.Millisecond, usual*stamp.Millisecond)
}

// accepts reports whether a cost is low enough for a join.
func (p *search) accepts(cost float32) bool {
	switch {
	case p.Key == "":
		return cost <= acceptKeyless
	case p.Duration() >= kube.SlowRequest || p.applyOnly():
		return cost <= acceptLong
	}
	return cost <= acceptShort
}

func (p *search) evidence(w *wait) string {
	switch {
	case p.Key == "":
		return semconv.JoinTime
	case p.object.Name != w.object.Name:
		return semconv.JoinResourceAndTime
	}
	return semconv.JoinKeyAndTime
}
