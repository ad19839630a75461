package detect

import (
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

const admissionSummary = "Writes waited in admission inside the API server, and no slow webhook call was logged."

var admission = detector{
	title: "Slow built-in admission",
	advice: "apiserver_admission_controller_admission_duration_seconds names the plug-in. " +
		"Those for quotas and for cloud volumes wait for other services, and admission policies can be costly.",
	detect: func(e *Episode) []*hypothesis {
		return slices.Concat(
			offer(Admission, e.Where(fact.Mostly(fact.OnAdmission)), e.blameAdmission),
			e.offerByMetric(Admission, evidence.MetricAdmissionTime, admissionSummary, nil))
	},
}

func (e *Episode) blameAdmission(requests list) *hypothesis {
	// Before 1.26 a webhook's block stands apart, and its time shows in the request as admission.
	if e.During(requests).Has(fact.Mostly(fact.OnWebhook)) {
		return nil
	}
	h := measured(medium, admissionSummary)
	h.CiteShare(requests, fact.OnAdmission, "in admission")
	return h
}
