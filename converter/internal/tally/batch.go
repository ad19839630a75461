package tally

import (
	"hash/maphash"
	"net/http"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/catalog/failure"
)

// batchLength bounds the time in one batch. Copies of a request then meet within a few batches of each other.
const batchLength = 10 * stamp.Second

// Batcher packs one writer's requests into records, while a chunk is being lexed. The work on
// text is so done on all cores, and what is left for the one goroutine that sorts is numbers.
type Batcher struct {
	batch record.Calls
	// first is the time of the batch's first line, from which the others count until it is finished.
	first     stamp.Time
	firstLine int
	// indexOf finds a request by a hash of its fields, and receivedAt finds one of batch.Received by its id.
	indexOf    map[uint64]int
	receivedAt map[uint64]int
}

// Begin starts a batch at a line.
func (b *Batcher) Begin(at stamp.Time, line int) {
	if b.indexOf == nil {
		b.indexOf, b.receivedAt = map[uint64]int{}, map[uint64]int{}
	}
	b.first, b.firstLine = at, line
}

// Takes reports whether a line is near enough in time for the batch.
func (b *Batcher) Takes(at stamp.Time) bool {
	return at.SameClock(b.first) && stamp.Abs(at.Nanos-b.first.Nanos) <= batchLength
}

// Add counts a request. It keeps nothing of c itself.
func (b *Batcher) Add(c record.Counted, at stamp.Time, line int) {
	r, t := c.Request, c.Request.Target()
	id := idOf(r, at, c.Duration)
	if c.Stage == record.StageReceived {
		if !t.IsStream {
			b.receive(record.Received{ID: id, At: at.Nanos - b.first.Nanos, Line: line - b.firstLine, Request: *r})
		}
		return
	}
	b.answer(id)

	call := evidence.Call{End: at.Nanos - b.first.Nanos, Line: line - b.firstLine, Name: t.Name}
	switch {
	case t.Resource == "":
		call.Name = t.Path
	case t.Name == "" && t.Verb == "create":
		call.Name = record.Value(r.Fields, "name")
	}
	if !t.IsStream {
		call.Duration, call.Excused = max(c.Duration, 0), excused(r, c.Duration)
	}
	request := evidence.Request{
		Agent: r.UserAgent, User: r.User, Address: r.ClientHost(), Verb: t.Verb, Status: r.Status,
		Group: kube.GroupOfPath(t.Path), Resource: t.Resource, Subresource: t.Subresource, Namespace: t.Namespace,
		IsStream: t.IsStream, IsUnpaged: isUnpagedList(&t), PriorityLevel: record.Value(r.Fields, "apf_pl"),
	}
	request.IsStreamedList = t.Verb == "watch" && kube.QueryValue(t.Query, "sendInitialEvents") == "true" && !kube.IsListByName(t.Query)
	if r.Status == http.StatusConflict && failure.Read(r.Message).Marks.Has(failure.OnQuota) {
		request.Reason = failure.MainPhrase(r.Message)
	}
	if isFailure(r.Status, t.Path, t.Object) {
		request.IsFailure, request.Reason, request.Webhook = true, reasonOf(r.Message), failure.WebhookIn(r.Message)
	}
	call.Request = b.index(&request)
	b.batch.Calls, b.batch.IDs = append(b.batch.Calls, call), append(b.batch.IDs, id)
	b.batch.LacksIDs = b.batch.LacksIDs || r.AuditID == ""
}

// idOf includes the URI, since a client may send the same audit id again and again.
func idOf(r *record.Request, at stamp.Time, duration int64) uint64 {
	id := record.Hash(xxh3.HashString(r.AuditID)).Int(int64(xxh3.HashString(r.URI)))
	if r.AuditID == "" {
		id = id.Int(at.Nanos).Int(duration)
	}
	return uint64(id)
}

func isUnpagedList(t *record.Target) bool {
	if t.Verb != "list" {
		return false
	}
	limit := kube.QueryValue(t.Query, "limit")
	return (limit == "" || limit == "0" || kube.IsCachedList(t.Query)) && !kube.IsListByName(t.Query)
}

// excused is the time that Kubernetes' latency objectives leave out. Only slow requests have it logged.
func excused(r *record.Request, duration int64) int64 {
	if duration < kube.SlowRequest {
		return 0
	}
	account := layout.AccountOf(r)
	return min(account.Queue+account.Mutating+account.Validating, duration)
}

func isFailure(status int, path string, object kube.Object) bool {
	if status != http.StatusTooManyRequests && status < http.StatusInternalServerError {
		return false
	}
	isHealthCheck := !strings.HasPrefix(path, "/api")                                    // which says no with a 500
	isBudget := object.Subresource == "eviction" && status == http.StatusTooManyRequests // a disruption budget says no with a 429
	return !isHealthCheck && !isBudget
}

// reasonOf prefers a message's fixed phrases, since the rest differs for each object.
func reasonOf(message string) string {
	phrases := failure.Phrases(message)
	if len(phrases) == 0 {
		return logline.Quote(message)
	}
	return strings.TrimSuffix(strings.Join(phrases, ": "), ": etcdserver:")
}

var requestSeed = maphash.MakeSeed()

func (b *Batcher) index(r *evidence.Request) int {
	hash := maphash.Comparable(requestSeed, *r)
	at, isKnown := b.indexOf[hash]
	if !isKnown {
		r.Client = kube.ClientName(r.Agent, r.User, r.Address)
		at, b.batch.Requests = len(b.batch.Requests), append(b.batch.Requests, *r)
		b.indexOf[hash] = at
	}
	return at
}

func (b *Batcher) receive(r record.Received) {
	r.Request.Fields = slices.Clone(r.Request.Fields)
	b.receivedAt[r.ID] = len(b.batch.Received)
	b.batch.Received = append(b.batch.Received, r)
}

// answer forgets a request's arrival, by moving the last one into its place.
func (b *Batcher) answer(id uint64) {
	at, isWaiting := b.receivedAt[id]
	if !isWaiting {
		return
	}
	last := len(b.batch.Received) - 1
	b.batch.Received[at] = b.batch.Received[last]
	b.receivedAt[b.batch.Received[at].ID] = at
	b.batch.Received = b.batch.Received[:last]
	delete(b.receivedAt, id)
}

// Finish returns the batch as a record that spans its times.
func (b *Batcher) Finish() *record.Record {
	batch := b.batch
	var earliest, latest int64
	for i := range batch.Calls {
		earliest, latest = min(earliest, batch.Calls[i].End), max(latest, batch.Calls[i].End)
	}
	for i := range batch.Received {
		earliest, latest = min(earliest, batch.Received[i].At), max(latest, batch.Received[i].At)
	}
	for i := range batch.Calls {
		batch.Calls[i].End -= earliest
	}
	for i := range batch.Received {
		batch.Received[i].At -= earliest
	}
	// The next batch is likely to be as large.
	b.batch = record.Calls{
		Requests: make([]evidence.Request, 0, len(batch.Requests)),
		Calls:    make([]evidence.Call, 0, len(batch.Calls)), IDs: make([]uint64, 0, len(batch.IDs)),
	}
	clear(b.indexOf)
	clear(b.receivedAt)
	return &record.Record{Kind: record.KindCalls, Start: b.first.Nanos + earliest, Duration: latest - earliest, Calls: &batch}
}
