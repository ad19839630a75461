package tally

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/hindspan/hindspan/converter/internal/emit"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/bounded"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// A request that was received and has no later stage either hung or had its last event lost.
// The API server ends every request after a minute and logs that, so the request hung only if
// its server died, or the log ended, within that minute. Even then its event was lost if a
// like request that came later was answered, or if its client went on at once as it only can after an answer.

const (
	// longestRequest is the API server's time-out, with slack.
	longestRequest = 65 * stamp.Second
	// decisionDelay lets the batches of that whole time come in.
	decisionDelay = longestRequest + RequestLineDelay + batchLength
	// shortestHang leaves out the requests that are simply under way when a log ends.
	shortestHang = stamp.Second
	// lossMemory is how long one lost answer casts doubt on like requests. Informers list rarely, so the next proof may be long in coming.
	lossMemory = 60 * stamp.Minute
	// mostUnanswered is many times what an API server handles at once. More means that the log lacks the last stage altogether.
	mostUnanswered = 20000
)

// unanswered holds the requests that have been received and not answered yet.
type unanswered struct {
	byID      map[uint64]*waiting
	byAuditID map[string]*waiting
	// byKind lists those that have not been outdone.
	byKind map[kindOfRequest][]*waiting
	// lastAnswers holds, for each process and second, the end of its last request. It shows when a server died.
	lastAnswers map[processSecond]int64
	// lastLoss holds, for a kind of list from any client, when the log was last seen to lose its answer.
	// A pipeline that drops long lines does that to every list of all pods, for one.
	lastLoss bounded.Map[kindOfRequest, int64]
}

type waiting struct {
	id     uint64
	record *record.Record
	kind   kindOfRequest
	// outdone is when a like request that came later was answered, or 0.
	outdone int64
	// clientWentOn is set for a list whose client began to watch just after it.
	clientWentOn bool
}

type kindOfRequest struct{ process, client, verb, resource, namespace string }

func (k kindOfRequest) fromAnyClient() kindOfRequest {
	k.client = ""
	return k
}

type processSecond struct {
	process string
	second  int64
}

func (u *unanswered) add(batch *record.Record, received record.Received) {
	if len(u.byID) == mostUnanswered || u.byID[received.ID] != nil {
		return
	}
	if u.byID == nil {
		u.byID, u.byAuditID = map[uint64]*waiting{}, map[string]*waiting{}
		u.byKind, u.lastAnswers = map[kindOfRequest][]*waiting{}, map[processSecond]int64{}
	}
	r := &record.Record{Kind: record.KindAudit, Start: batch.Start + received.At, Line: batch.Line + received.Line, Request: &received.Request}
	r = record.Decode(string(r.Append(nil))) // a copy, which does not hold on to the batch
	r.Origin, r.Unfinished = batch.Origin, true
	r.ID = uint64(record.Hash(record.KindAudit).Text(r.Request.AuditID).Int(r.Start))

	request, _ := describe(r.Request)
	w := &waiting{id: received.ID, record: r, kind: kindOf(r.Origin, &request)}
	u.byKind[w.kind] = append(u.byKind[w.kind], w)
	u.byID[w.id], u.byAuditID[r.Request.AuditID] = w, w
}

func kindOf(o *record.Origin, r *evidence.Request) kindOfRequest {
	return kindOfRequest{o.Process, r.Client, r.Verb, r.Resource, r.Namespace}
}

// describe is for a request that has no answer.
func describe(r *record.Request) (request evidence.Request, name string) {
	t := r.Target()
	return evidence.Request{
		Client: kube.ClientName(r.UserAgent, r.User, r.ClientHost()), Agent: r.UserAgent, User: r.User, Address: r.ClientHost(),
		Verb: t.Verb, Group: t.Group, Resource: t.Resource, Subresource: t.Subresource, Namespace: t.Namespace, IsUnpaged: isUnpagedList(&t),
	}, t.Name
}

// see takes note of an answer.
func (u *unanswered) see(o *record.Origin, id uint64, call *evidence.Call, request *evidence.Request) {
	if len(u.byID) == 0 {
		return
	}
	if request.Verb == "watch" {
		u.seeWatch(o, call, request)
	}
	u.remove(u.byID[id])
	second := processSecond{o.Process, call.End / stamp.Second}
	u.lastAnswers[second] = max(u.lastAnswers[second], call.End)

	kind := kindOf(o, request)
	alike := u.byKind[kind]
	if len(alike) == 0 || !wentAllTheWay(request) {
		return
	}
	u.byKind[kind] = slices.DeleteFunc(alike, func(w *waiting) bool {
		// Some time must lie between the two, since a fault may begin a moment earlier for one than for the other.
		if w.record.Start+shortestHang < call.End-call.Duration {
			w.outdone = call.End
		}
		return w.outdone != 0
	})
}

// wentAllTheWay reports a request that passed every place where a like one could hang. A write that is refused may never have met its webhooks.
func wentAllTheWay(r *evidence.Request) bool {
	return !r.IsStream && (r.Status < http.StatusBadRequest || r.Status == http.StatusNotFound && !r.IsWrite())
}

// seeWatch takes a watch that begins just after the same client's list as the answer to that list, since it needs the list's version.
func (u *unanswered) seeWatch(o *record.Origin, watch *evidence.Call, request *evidence.Request) {
	key := kindOf(o, request)
	key.verb = "list"
	for _, list := range u.byKind[key] {
		lead := watch.End - list.record.Start
		isSameClient := list.record.Request.ClientHost() == request.Address
		list.clientWentOn = list.clientWentOn || isSameClient && lead >= 0 && lead < shortestHang
	}
}

func (u *unanswered) remove(w *waiting) {
	if w != nil {
		delete(u.byID, w.id)
		delete(u.byAuditID, w.record.Request.AuditID)
		u.byKind[w.kind] = slices.DeleteFunc(u.byKind[w.kind], func(other *waiting) bool { return other == w })
	}
}

// Answered says that a Trace block or a request line shows the end of a request.
func (t *Requests) Answered(auditID string) { t.unanswered.remove(t.unanswered.byAuditID[auditID]) }

// Unanswered is a request that was never answered.
type Unanswered struct {
	// Hung is nil if only its last event is missing.
	Hung *record.Record
	// Counted is the signal that counts it either way.
	Counted evidence.Signal
}

// EndOfLog returns when the audit log in which a request was received ends, or the next run of its server starts.
type EndOfLog func(o *record.Origin, received int64) (end int64, isRestart bool)

// Clock gives the time by an audit log.
type Clock func(*record.Origin) int64

// Decide returns the requests that have waited too long.
func (t *Requests) Decide(now Clock, endOf EndOfLog) (decided []Unanswered) {
	// needed holds, for each process, the start of its oldest request that is still waiting.
	needed := map[string]int64{}
	u := &t.unanswered
	var due []*waiting
	for _, w := range u.byID {
		if w.clientWentOn {
			latest, _ := u.lastLoss.Get(w.kind.fromAnyClient())
			u.lastLoss.Put(w.kind.fromAnyClient(), max(latest, w.record.Start))
		}
		if r := w.record; r.Start+decisionDelay < now(r.Origin) {
			due = append(due, w)
		} else {
			needed[r.Origin.Process] = min(cmp.Or(needed[r.Origin.Process], r.Start), r.Start)
		}
	}
	slices.SortFunc(due, byStart)
	for _, w := range due {
		u.remove(w)
		request, name := describe(w.record.Request)
		request.IsUnanswered = u.waited(w, endOf) >= shortestHang
		call := evidence.Call{End: w.record.Start, Line: w.record.Line, Name: name}
		counted := emit.Counted(w.record, &evidence.Calls{Requests: []evidence.Request{request}, Calls: []evidence.Call{call}})
		decided = append(decided, Unanswered{u.hung(w, endOf), counted})
	}
	maps.DeleteFunc(u.byKind, func(_ kindOfRequest, alike []*waiting) bool { return len(alike) == 0 })
	maps.DeleteFunc(u.lastAnswers, func(at processSecond, end int64) bool { return needed[at.process] == 0 || end < needed[at.process] })
	return decided
}

// waited is for how long the log shows a request to have had no answer. It is 0 if the answer is only missing from the log.
func (u *unanswered) waited(w *waiting, endOf EndOfLog) int64 {
	r := w.record
	end, isRestart := endOf(r.Origin, r.Start)
	if isRestart {
		end = u.lastAnswerBefore(r.Origin.Process, r.Start, end)
	}
	lastLoss, _ := u.lastLoss.Get(w.kind.fromAnyClient())
	if wasOutdone := w.outdone != 0 && w.outdone <= end; wasOutdone || w.clientWentOn || r.Start < lastLoss+lossMemory {
		return 0
	}
	return end - r.Start
}

// hung returns the record for a request's span, or nil if the log does not show how long it hung.
func (u *unanswered) hung(w *waiting, endOf EndOfLog) *record.Record {
	r := *w.record
	if r.Duration = u.waited(w, endOf); r.Duration < shortestHang || r.Duration > longestRequest {
		return nil
	}
	return &r
}

// lastAnswerBefore returns the last sign of life of a server that was started again at a time.
// If it answered nothing any more, it is only known to have died by then.
func (u *unanswered) lastAnswerBefore(process string, received, restart int64) int64 {
	latest := min(restart, received+decisionDelay)
	for second := latest / stamp.Second; second > (received+shortestHang)/stamp.Second; second-- {
		if end := u.lastAnswers[processSecond{process, second}]; end != 0 && end <= restart {
			return end
		}
	}
	return restart
}

// Waiting returns the requests that would be hung ones if their logs ended now, and have waited long enough to be worth an alarm.
func (t *Requests) Waiting(now Clock, endOf EndOfLog) (records []*record.Record) {
	// The objective for the slowest kind of request, a list in one namespace, is 5 s. most is enough to show what they have in common.
	const longWait, most = 5 * stamp.Second, 256
	var long []*waiting
	for _, w := range t.unanswered.byID {
		if now(w.record.Origin)-w.record.Start >= longWait && w.outdone == 0 {
			long = append(long, w)
		}
	}
	slices.SortFunc(long, byStart)
	for _, w := range long[:min(len(long), most)] {
		if r := t.unanswered.hung(w, endOf); r != nil && r.Duration >= longWait {
			records = append(records, r)
		}
	}
	return records
}

func byStart(a, b *waiting) int {
	return cmp.Or(cmp.Compare(a.record.Start, b.record.Start), cmp.Compare(a.id, b.id))
}
