package diagnosis

import (
	"strconv"

	"github.com/hindspan/hindspan/evidence"
)

// CauseUnknown is slowness or damage that the logs do not explain.
const CauseUnknown Cause = "unknown"

var unknown = detector{
	cause:  CauseUnknown,
	title:  "Unexplained trouble",
	advice: "Add whichever of these is missing for this time: the API server's log at -v=2, its /metrics, the audit log, and storage's log.",
	detect: func(e *episode) []*hypothesis {
		offered := forEach(e.where(isSignal(evidence.Refused, evidence.RequestTimedOut)).runs(), blameFailures)
		offered = append(offered, forEach(e.where(isSignal(evidence.APIUnreachable)).runs(), blameUnreachableAPI)...)
		if !e.cluster.usual.hasControlPlane {
			return append(offered, forEach(e.where(isProgram).runs(), blameOtherProgram)...)
		}
		return append(offered, forEach(e.where(isWork).runs(), blameNothing)...)
	},
}

func blameNothing(run facts) *hypothesis {
	h := &hypothesis{basis: inferred, confidence: ConfidenceLow, shownBy: run, summary: "The logs do not say where this time went."}
	if requests := run.where(isRequest); !atLeast(requests.where(isUnaccounted).total(), half, requests.total()) || len(requests) == 0 {
		h.summary = "The table of time shows where it went, but that fits no cause that hindspan knows."
	}
	return h
}

func blameUnreachableAPI(run facts) *hypothesis {
	h := &hypothesis{basis: inferred, confidence: ConfidenceLow, urgency: urgentIf(run.times() >= aPattern && run.lasted() >= 2*leaseDeadline), shownBy: run,
		title: "No answer from the API server", summary: "Heartbeats or lease renewals got no answer, and the logs do not say why."}
	h.citeLines(run, "a call from "+run[0].name+" failed")
	return h
}

func blameFailures(run facts) *hypothesis {
	h := &hypothesis{basis: inferred, confidence: ConfidenceLow, urgency: urgentIf(run.times() >= manyRefusals), shownBy: run, summary: "Requests failed, and the logs do not say why."}
	for _, same := range run.by(func(f *fact) string { return strconv.Itoa(f.status) }) {
		if same[0].status == 0 {
			h.citeLines(same, "the API server gave up on a request")
		} else {
			h.citeLines(same, "a request ended in "+describeStatus(same[0].status))
		}
	}
	return h
}

func blameOtherProgram(run facts) *hypothesis {
	return &hypothesis{basis: inferred, confidence: ConfidenceLow, shownBy: run,
		summary: run.worst().member + " logged slow work, and there is no control-plane log to explain it.",
		advice:  "Add the API server's and etcd's logs for this time."}
}
