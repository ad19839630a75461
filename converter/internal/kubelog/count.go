package kubelog

import (
	"net/http"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// shortestWithSpan is the length from which a request is a trace by itself, which then shows its failure.
const shortestWithSpan = 500 * stamp.Millisecond

// count gives a line the signal by which its request is counted.
func count(r *record.Request, duration int64, p *record.Parsed) {
	path, query, _ := strings.Cut(r.URI, "?")
	object, _ := kube.ParsePath(path)
	if r.IsUpgraded() || kube.LongRunning(kube.Verb(r.Verb, object, query), object, path) {
		return
	}
	event := record.Event{Signal: evidence.Served, AuditID: r.AuditID}
	event.Request = evidence.Request{Client: kube.ClientName(r.UserAgent, r.User, r.Client), Group: kube.GroupOfPath(path), Resource: object.Resource}
	failed := r.Status == http.StatusTooManyRequests || r.Status >= http.StatusInternalServerError
	isHealthCheck := !strings.HasPrefix(path, "/api")                                           // which says no with a 500
	isOwnBusiness := object.Subresource == "eviction" && r.Status == http.StatusTooManyRequests // a disruption budget says no with a 429
	if failed && !isHealthCheck && !isOwnBusiness {
		event.Request.FailureStatus = r.Status
	}
	if event.Request.FailureStatus != 0 && duration < shortestWithSpan {
		event.Signal, event.Message = evidence.Refused, failure.MainPhrase(r.Message)
		if webhook := failure.WebhookIn(r.Message); webhook != "" {
			event.Subject = evidence.Subject{Type: evidence.SubjectWebhook, Name: webhook}
		}
	}
	// An audit event and a request line differ in their times, but must count once.
	id := record.Hash(record.KindEvent).Text(r.AuditID).Text(r.URI)
	if r.AuditID == "" {
		id = id.Int(p.Time.Nanos).Int(duration)
	}
	p.Beside = &record.Record{Kind: record.KindEvent, ID: uint64(id), Start: p.Time.Nanos, Event: &event}
}
