package diagnosis

import (
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
)

// CauseKMS is slow or failing encryption at rest. The culprit is the provider.
const CauseKMS Cause = "kms"

const kmsSummary = "Requests waited for encryption at rest, not for etcd."

var kms = detector{
	cause:  CauseKMS,
	title:  "Slow or failing KMS",
	advice: "Check the KMS plug-in's log and the key service behind it, and apiserver_envelope_encryption_kms_operations_latency_seconds. KMS v2 calls it far less often than v1.",
	detect: func(e *episode) []*hypothesis {
		runs := e.where(either(mostly(onKMS), isSignal(evidence.KMSFailed), failedWith(failure.KMS))).runs()
		return append(forEach(runs, blameKMS), e.blameByMetric(evidence.MetricKMSTime, kmsSummary)...)
	},
}

func blameKMS(run facts) *hypothesis {
	waits := run.where(mostly(onKMS))
	failures := run.without(waits)
	h := &hypothesis{basis: measured, confidence: ConfidenceHigh, culprit: names(run, bySubject), urgency: urgentIf(failures.times() >= aPattern), shownBy: run, summary: kmsSummary}
	if len(waits) == 0 {
		h.summary = "Calls to the provider of encryption at rest failed."
	}
	h.citeShare(waits, onKMS, "waiting for the provider")
	h.citeLines(failures, "a call to the provider failed")
	return h
}
