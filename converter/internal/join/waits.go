package join

import (
	"net/http"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// shortestWait is just under the least that etcd logs.
const shortestWait = 95 * stamp.Millisecond

// callKinds is a set of the kinds of call that an API server makes to etcd.
type callKinds uint8

const (
	reads callKinds = 1 << iota
	scans
	writes
	grants
	// revisions is the read of a resource's bare key, which lists make and from 1.38 other requests too.
	revisions
)

// wait is a stretch of a request in which it may have been waiting for etcd,
// and which nothing else in its tree accounts for.
type wait struct {
	owner *apiTree
	// parent is the span that a call in this wait goes under.
	parent     *layout.Span
	start, end int64
	object     *kube.Object
	calls      callKinds
	// budget is the time that the request spent on etcd by its own account, or -1.
	// It binds only reads, since the recorded audit logs leave transactions out of it.
	budget int64
	// tightStart and tightEnd are set where nothing else happens between that edge and the call.
	tightStart, tightEnd bool
	filled               bool
}

// appendWaits appends the waits in a request's tree.
func appendWaits(waits []wait, u *apiTree) []wait {
	callsStorage := u.isRequest() || u.top.Role == kube.Handler || u.top.Role.IsStorage()
	if !callsStorage || u.LongRunning || kube.IsReview(u.Resource) {
		return waits
	}
	f, object := waitFinder{waits: waits, tree: u, budget: -1}, &u.Object
	if r := u.top.Record.Request; r != nil && !f.readAccount(r) {
		return waits
	}
	if u.Verb == "create" && u.Name == "" {
		// Only the storage trace has the name, which a read after a failed create shares.
		u.top.Walk(func(s *layout.Span) {
			if s.Role == kube.StorageCreate {
				object = keyed(s, object)
			}
		})
	}
	f.visit(u.main(), object)
	// The block's own bounds are known to the microsecond, and tighten the rounded ones inside it.
	if start, doubt := trueStart(u.main()); doubt < stamp.Millisecond/2 {
		for i := range f.waits[len(waits):] {
			w := &f.waits[len(waits)+i]
			w.start = max(w.start, start)
			w.end = min(w.end+stamp.Millisecond/2, start+u.main().Duration())
		}
	}
	return f.waits
}

type waitFinder struct {
	waits []wait
	tree  *apiTree
	// queued and budget come from the request's own account of its time.
	queued, budget int64
}

// readAccount reads an audit event or request line. It reports false if the request was turned away before any handler.
func (f *waitFinder) readAccount(r *record.Request) bool {
	account := f.tree.top.Account()
	f.queued = account.BeforeHandler()
	if account.Total > 0 && f.tree.handler == nil {
		f.budget = account.Storage
	}
	return r.Status != http.StatusUnauthorized && r.Status != http.StatusTooManyRequests || f.tree.handler != nil
}

// keyed returns the object in a storage trace's key, or else outer.
func keyed(s *layout.Span, outer *kube.Object) *kube.Object {
	var buffer [8]record.Field
	if subject := s.Subject(s.Fields(buffer[:0])); subject.Keyed {
		if subject.Resource == outer.Resource && subject.Namespace == outer.Namespace && subject.Name == outer.Name {
			return outer
		}
		object := subject.Object
		return &object
	}
	return outer
}

func (f *waitFinder) visit(s *layout.Span, object *kube.Object) {
	isExplained := s.Storage != nil || s.Role.IsWebhook() || s.Role == kube.KMS || s.Role == kube.Serialize
	if isExplained || s.Duration() < shortestWait {
		return
	}
	if s.Role.IsStorage() && s != f.tree.top {
		object = keyed(s, object)
	}
	w := f.describe(s)
	w.owner, w.parent, w.object, w.budget = f.tree, s, object, f.budget
	if object.Resource == "" {
		w.calls = 0 // not a resource, or a custom one before Kubernetes 1.25
	}
	tightEnd, offset := w.tightEnd, int64(0)
	if s.Kind == layout.Trace {
		start, _ := trueStart(s)
		offset = start - s.Start
	}
	w.start = s.Start + offset
	if s.Kind == layout.Request {
		w.start += f.queued
	}
	for _, child := range s.Children {
		if child.Record.Etcd != nil && s.Activity == kube.StorageWrite {
			return // one transaction, already found
		}
		w.end, w.tightEnd = child.Start, false
		f.add(w)
		f.visit(child, object)
		w.start, w.tightStart = max(w.start, child.End), false
		if child.Role == kube.StorageCreate {
			w.calls &^= writes // the object is stored, or its name was taken
		}
	}
	w.end, w.tightEnd = s.End+offset, tightEnd
	f.add(w)
}

func (f *waitFinder) add(w wait) {
	if w.calls != 0 && w.end-w.start >= shortestWait {
		f.waits = append(f.waits, w)
	}
}

// describe says which calls can happen directly in a span, and how closely they fill it.
func (f *waitFinder) describe(s *layout.Span) wait {
	if s.Kind == layout.Step {
		switch s.Activity {
		case kube.StorageRead:
			return wait{calls: reads, tightStart: true, tightEnd: true}
		case kube.StorageWrite:
			return wait{calls: writes, tightStart: true, tightEnd: true}
		case kube.StorageScan:
			return wait{calls: scans | revisions, tightStart: true}
		case kube.RevisionRead:
			return wait{calls: revisions, tightStart: true, tightEnd: true}
		case kube.StorageMixed:
			return wait{calls: f.verbCalls()}
		case kube.Admission, kube.Encrypt:
			return wait{calls: grants | reads&f.verbCalls()}
		case kube.CacheWait, kube.Unknown:
			return wait{calls: f.verbCalls() &^ writes}
		default:
			return wait{}
		}
	}
	switch s.Role {
	case kube.StorageGet:
		return wait{calls: reads, tightStart: true, tightEnd: !s.Open}
	case kube.StorageList, kube.CacheList:
		return wait{calls: scans | revisions, tightStart: true}
	case kube.StorageCreate, kube.StorageUpdate:
		return wait{calls: reads | writes | grants}
	default:
		// From 1.38 a get starts by reading the revision, and one of under 500 ms prints no trace of its own.
		return wait{calls: f.verbCalls() | revisions}
	}
}

func (f *waitFinder) verbCalls() callKinds {
	switch f.tree.Verb {
	case "get":
		return reads
	case "list", "watch":
		return scans | revisions
	case "deletecollection":
		return scans | revisions | reads | writes
	}
	return reads | writes | grants
}

// The forms under which a wait is indexed, and under which a call looks for one.
const (
	formObject      = iota // one named object
	formCollection         // a range over a resource or a namespace
	formMember             // an object of a collection, whose name the request does not give
	formRevision           // the read of a bare resource key, by which the watch cache learns the revision
	formKeyless            // a write whose key was not logged
	formKeylessRead        // a statement whose arguments were not logged
	formGrant
)

func (w *wait) eachKey(visit func(uint64)) {
	o := w.object
	if o.Name != "" {
		visit(keyOf(formObject, o.Resource, o.Namespace, o.Name))
	} else {
		visit(keyOf(formMember, o.Resource, o.Namespace))
	}
	if w.calls&scans != 0 && o.Name == "" {
		visit(keyOf(formCollection, o.Resource, o.Namespace))
	}
	if w.calls&revisions != 0 {
		visit(keyOf(formRevision, o.Resource))
	}
	if w.calls&(reads|scans) != 0 {
		visit(keyOf(formKeylessRead))
	}
	if w.calls&writes != 0 {
		visit(keyOf(formKeyless))
	}
	if w.calls&grants != 0 && kube.HasTimeToLive(o.Resource) {
		visit(keyOf(formGrant))
	}
}
