package layout

import (
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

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
