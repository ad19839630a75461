package layout

import (
	"net/http"
	"slices"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// A layer is too short to see if it is under shortestLayer, or under one part in visibleParts of its request.
const shortestLayer, visibleParts = stamp.Millisecond, 100

// amount is a layer with its logged length.
type amount struct {
	layer  *kube.Layer
	length int64
}

// AddLayers finishes a tree of the API server's, once everything has been joined to it.
func AddLayers(top *Span, subject *Subject) {
	if top.Kind == Request {
		addAccount(top, subject)
	}
	top.Walk(wrapStorageCalls)
}

// addAccount turns a request's account of its time into spans. The layers that
// come before storage are placed from the start, and those after it from the end,
// so that the time which none claims stays where the work that has no annotation happens.
func addAccount(request *Span, subject *Subject) {
	a := request.Account()
	p := placer{request: request, from: request.Start, to: request.End}
	handler := slices.IndexFunc(request.Children, func(child *Span) bool { return child.Role == kube.Handler })
	if handler >= 0 {
		p.to = request.Children[handler].Start
	}
	p.fromStart(amount{kube.AuthenticationLayer, a.Authentication}, amount{kube.AuditLayer, a.Audit},
		amount{kube.ImpersonationLayer, a.Impersonation}, amount{kube.QueueLayer, a.Queue}, amount{kube.AuthorizationLayer, a.Authorization})
	if handler >= 0 {
		return // its block covers the rest
	}
	if wasForwarded(request, subject, &a) {
		p.fromEnd(amount{kube.WritingLayer, a.Writing})
		p.fromStart(amount{kube.ForwardedLayer, p.to - p.from})
		return
	}
	p.fromEnd(amount{kube.WritingLayer, a.Writing}, amount{kube.EncodingLayer, max(a.Serializing-a.Writing, 0) + a.Transforming},
		amount{kube.DecodingLayer, a.Decoding})
	p.fromStart(
		amount{kube.MutatingLayer, a.Mutating - request.timeIn(func(s *Span) bool { return s.Role == kube.MutatingWebhook })},
		amount{kube.ValidatingLayer, a.Validating - request.timeIn(func(s *Span) bool { return s.Role == kube.ValidatingWebhook })})
	p.fromStart(amount{kube.StorageLayer, p.unshownStorage(a.Storage)})
}

// unshownStorage returns the part of the logged storage time that no child shows. The
// annotation leaves writes out as a rule, but must hold them if it has no room beside them.
func (p *placer) unshownStorage(logged int64) int64 {
	var room int64
	for _, g := range p.gaps() {
		room += g.length()
	}
	if unshown := logged - p.request.timeIn(isStorageRead); unshown <= room+rounding {
		return unshown
	}
	return logged - p.request.timeIn(isStorage)
}

func isStorage(s *Span) bool { return s.Role.IsStorage() || s.Storage != nil }

func isStorageRead(s *Span) bool { return s.Role.IsStorage() || s.Storage != nil && s.Storage.ReadOnly }

// timeIn adds up the children that pass a test.
func (s *Span) timeIn(test func(*Span) bool) (total int64) {
	for _, child := range s.Children {
		if test(child) {
			total += child.Duration()
		}
	}
	return total
}

// wasForwarded reports a request that this API server only passed on. Whatever it serves itself, it also encodes.
func wasForwarded(request *Span, subject *Subject, a *Account) bool {
	switch request.Record.Request.Status {
	case http.StatusUnauthorized, http.StatusTooManyRequests:
		return false // it was turned away first
	}
	servedHere := a.Storage+a.Mutating+a.Validating > 0 || slices.ContainsFunc(request.Children, func(child *Span) bool { return child.Kind != Layer })
	group := kube.GroupOfPath(subject.Path)
	switch {
	case servedHere || group == "":
		return false
	case kube.IsAggregatedGroup(group):
		return a.Transforming == 0 // which a refusal or a time-out written here has none of
	}
	answered := request.Record.Request.Status < http.StatusBadRequest
	encodedNothing := a.Total > 0 && a.Serializing+a.Transforming == 0
	return answered && encodedNothing && !kube.IsOwnGroup(group)
}

// placer puts layers in the time from from to to that no child of a request has.
type placer struct {
	request  *Span
	from, to int64
}

type gap struct{ start, end int64 }

func (g gap) length() int64 { return g.end - g.start }

func (p *placer) gaps() (gaps []gap) {
	start := p.from
	for _, child := range p.request.Children {
		if end := min(child.Start, p.to); end > start {
			gaps = append(gaps, gap{start, end})
		}
		start = max(start, child.End)
	}
	if p.to > start {
		gaps = append(gaps, gap{start, p.to})
	}
	return gaps
}

// choose returns the first gap that holds a length, or else the longest.
func choose(gaps []gap, length int64) (longest gap) {
	for _, g := range gaps {
		if g.length() >= length {
			return g
		}
		if g.length() > longest.length() {
			longest = g
		}
	}
	return longest
}

func (p *placer) fromStart(amounts ...amount) {
	for _, a := range amounts {
		g := choose(p.gaps(), a.length)
		if end := min(g.start+a.length, g.end); p.add(a, gap{g.start, end}) {
			p.from = end + stamp.Microsecond // Jaeger's critical path skips a span that begins just as the one before it ends
		}
	}
}

func (p *placer) fromEnd(amounts ...amount) {
	for _, a := range amounts {
		gaps := p.gaps()
		slices.Reverse(gaps)
		g := choose(gaps, a.length)
		if start := max(g.end-a.length, g.start); p.add(a, gap{start, g.end}) {
			p.to = start - stamp.Microsecond
		}
	}
}

// add reports false for a layer that is too short to see.
func (p *placer) add(a amount, at gap) bool {
	if at.length() < max(shortestLayer, p.request.Duration()/visibleParts) {
		return false
	}
	layer := &Span{Kind: Layer, Record: p.request.Record, Start: at.start, End: at.end, Estimated: true}
	notes := layer.Note()
	notes.Layer, notes.LayerOf = a.layer, p.request.Record
	if a.length-at.length() > rounding {
		notes.LoggedLength = a.length
	}
	p.request.adopt(layer)
	return true
}

// wrapStorageCalls puts a layer between a request or a handler and each storage call
// right under it. Service graphs need a client's span there, which a server's cannot also be.
func wrapStorageCalls(s *Span) {
	if s.Kind != Request && s.Role != kube.Handler || s.Storage != nil {
		return
	}
	for i, child := range s.Children {
		if child.Storage == nil {
			continue
		}
		layer := &Span{Kind: Layer, Record: s.Record, Parent: s, Children: []*Span{child}, Start: child.Start, End: child.End, Estimated: true}
		layer.Note().Layer, layer.Note().LayerOf = kube.StorageLayer, child.Record
		child.Parent, s.Children[i] = layer, layer
	}
}

// LatencyPrefix opens the keys of the audit annotations that give a request's own account of its time.
const LatencyPrefix = "apiserver.latency.k8s.io/"

// Account is that account, from the audit event and the request line. A layer that took no time is left out of the log, and is 0 here.
type Account struct {
	// Total is 0 if there are no annotations, and the absence of one then proves nothing.
	Total                                                      int64
	Authentication, Audit, Impersonation, Queue, Authorization int64
	Mutating, Validating                                       int64
	// Storage holds only reads, and not those that are streamed.
	Storage, Decoding, Transforming int64
	// Serializing includes Writing.
	Serializing, Writing int64
}

// Account returns the account of a request's span.
func (s *Span) Account() (a Account) {
	if s.Record.Request != nil {
		a.read(s.Record.Request.Fields)
	}
	if s.notes != nil && s.notes.Merged != nil && s.notes.Merged.Request != nil {
		a.read(s.notes.Merged.Request.Fields)
	}
	return a
}

// AccountOf returns the account in one record of a request.
func AccountOf(r *record.Request) (a Account) {
	a.read(r.Fields)
	return a
}

func (a *Account) read(fields []record.Field) {
	for _, f := range fields {
		if amount := a.amount(f.Key); amount != nil && *amount == 0 {
			logged, _ := stamp.Duration(f.Value) // 0 if it is none
			*amount = max(logged, 0)
		}
	}
}

func (a *Account) amount(key string) *int64 {
	switch key {
	case LatencyPrefix + "total":
		return &a.Total
	case LatencyPrefix + "apf-queue-wait", "fl_priorityandfairness":
		return &a.Queue
	case LatencyPrefix + "authentication", "fl_authentication":
		return &a.Authentication
	case "fl_audit":
		return &a.Audit
	case LatencyPrefix + "impersonation", "fl_impersonation", "fl_constrainedimpersonation":
		return &a.Impersonation
	case LatencyPrefix + "authorization", "fl_authorization":
		return &a.Authorization
	case LatencyPrefix + "mutating-webhook":
		return &a.Mutating
	case LatencyPrefix + "validating-webhook":
		return &a.Validating
	case LatencyPrefix + "etcd":
		return &a.Storage
	case LatencyPrefix + "decode-response-object":
		return &a.Decoding
	case LatencyPrefix + "transform-response-object":
		return &a.Transforming
	case LatencyPrefix + "serialize-response-object":
		return &a.Serializing
	case LatencyPrefix + "response-write":
		return &a.Writing
	}
	return nil
}

// BeforeHandler is the time that passed before anything could call storage.
func (a *Account) BeforeHandler() int64 {
	return a.Authentication + a.Audit + a.Impersonation + a.Queue + a.Authorization
}
