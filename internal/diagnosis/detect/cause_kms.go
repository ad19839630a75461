package detect

import (
	"cmp"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

const kmsSummary = "Requests waited for encryption at rest, not for etcd."

var kms = detector{
	title:    "Slow or failing KMS",
	isInside: true,
	advice: "Check the KMS plug-in's log and the key service behind it. " +
		"With KMS v2, apiserver_envelope_encryption_kms_operations_latency_seconds shows its calls.",
	detect: func(e *Episode) []*hypothesis {
		facts := e.Where(fact.Either(fact.Mostly(fact.OnKMS), fact.IsSignal(evidence.KMSFailed))).With(e.namedFaults(failure.KMS))
		return slices.Concat(offer(KMS, facts, e.blameKMS), e.offerByMetric(KMS, evidence.MetricKMSTime, kmsSummary, blameSubject))
	},
}

func (e *Episode) blameKMS(run list) *hypothesis {
	waits, failures := run.Where(fact.Mostly(fact.OnKMS)), run.Where(fact.Not(fact.Mostly(fact.OnKMS)))
	h := measured(high, kmsSummary)
	h.Culprit = names(run.Where(func(f *fact.Fact) bool { return f.Subject != f.Resource }), fact.BySubject)
	h.UrgentIf(failures.Times() >= repeatedFailures || failures.Has(fact.IsLastWord))
	h.CiteShare(waits, fact.OnKMS, "waiting for the provider")
	switch {
	case failures.Has(fact.Marked(failure.KeyMissing)):
		h.Title = "Stored objects cannot be decrypted"
		h.Summary = "The encryption configuration lacks the key for some stored " + cmp.Or(names(failures, fact.ByResource), "objects") +
			", so every list of them fails."
		h.Advice = "Put the old provider and its key back in the encryption configuration, after the current one, and restart one API server at a time. Do not delete the objects."
		h.CiteLines(failures, "an object could not be decrypted")
	case len(failures) > 0:
		if len(waits) == 0 {
			h.Summary = "Calls to the provider of encryption at rest failed."
		}
		h.CiteLines(failures, "a call to the provider failed")
		// The health check calls the provider too.
		h.Explains = e.Around(failures).Where(func(f *fact.Fact) bool { return fact.IsUnaccounted(f) && f.Resource == "" })
	}
	return h
}
