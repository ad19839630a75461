package diagnosis

import "github.com/hindspan/hindspan/evidence"

// CauseAdmission is time in the API server's own admission plug-ins and policies.
const CauseAdmission Cause = "admission"

const admissionSummary = "Writes waited in admission inside the API server, and no slow webhook call was logged."

var admission = detector{
	cause:  CauseAdmission,
	title:  "Slow built-in admission",
	advice: "apiserver_admission_controller_admission_duration_seconds names the plug-in. Those for quotas and for cloud volumes call out, and policies can be costly.",
	detect: func(e *episode) []*hypothesis {
		return append(forEach(e.where(mostly(onAdmission)).runs(), e.blameAdmission), e.blameByMetric(evidence.MetricAdmissionTime, admissionSummary)...)
	},
}

func (e *episode) blameAdmission(requests facts) *hypothesis {
	// Before 1.26 a webhook's block stands apart, and its time shows in the request as admission.
	if len(e.whole.where(mostly(onWebhook)).during(requests)) > 0 {
		return nil
	}
	h := &hypothesis{basis: measured, confidence: ConfidenceMedium, shownBy: requests, summary: admissionSummary}
	h.citeShare(requests, onAdmission, "in admission")
	return h
}
