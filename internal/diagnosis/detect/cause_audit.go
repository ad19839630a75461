package detect

import (
	"slices"

	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var audit = detector{
	title:    "Slow audit log",
	isInside: true,
	advice: "Check the disk under --audit-log-path, or the audit webhook. " +
		"The file is written before each response, so a narrower audit policy also helps.",
	detect: func(e *Episode) []*hypothesis {
		return slices.Concat(
			offer(Audit, e.Where(fact.Mostly(fact.OnAudit)), blameAuditWrites),
			offer(Audit, e.namedFaults(failure.AuditLost), blameLostEvents))
	},
}

func blameAuditWrites(requests list) *hypothesis {
	h := measured(high, "Requests waited while the API server wrote its audit log.")
	h.CiteShare(requests, fact.OnAudit, "writing the audit log")
	return h
}

func blameLostEvents(run list) *hypothesis {
	h := byItsOwnWords(run, "The API server could not write some audit events. The audit log has holes for this time.")
	h.Title = "Lost audit events"
	h.Advice = "Check the disk under --audit-log-path, or the audit webhook. apiserver_audit_error_total counts the events that were lost."
	return h
}
