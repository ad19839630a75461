package diagnosis

import (
	"net/http"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// CauseAggregatedAPI is a slow or unavailable API that the API server only forwards to. The culprit is its group or its APIService.
const CauseAggregatedAPI Cause = "aggregated-api"

var aggregatedAPI = detector{
	cause:  CauseAggregatedAPI,
	title:  "Slow or unavailable aggregated API",
	advice: "kubectl get apiservices shows its service. Check that service's pods and the path to them, or delete an APIService that is left over: it slows discovery for every client.",
	detect: func(e *episode) (offered []*hypothesis) {
		all := e.where(either(mostly(onAggregatedAPI), isSignal(evidence.AggregatedAPIFailed), wasTurnedAwayByAggregator))
		for _, ofOneGroup := range all.by(aggregatedGroup) {
			offered = append(offered, forEach(ofOneGroup.runs(), blameAggregatedAPI)...)
		}
		return offered
	},
}

// wasTurnedAwayByAggregator reports a 503 with no other reason, for a group that the API server does not serve by itself.
func wasTurnedAwayByAggregator(f *fact) bool {
	isForeign := kube.IsAggregatedGroup(f.group) || f.group != "" && !kube.IsOwnGroup(f.group)
	return f.status == http.StatusServiceUnavailable && isForeign && failure.Of(f.message) == failure.Other
}

func aggregatedGroup(f *fact) string {
	if f.signal == evidence.AggregatedAPIFailed {
		_, group, _ := strings.Cut(f.subject, ".")
		return group
	}
	return f.group
}

func blameAggregatedAPI(run facts) *hypothesis {
	checks, forwarded := run.where(isSignal(evidence.AggregatedAPIFailed)), run.where(mostly(onAggregatedAPI))
	h := &hypothesis{basis: measured, confidence: ConfidenceHigh, culprit: aggregatedGroup(run[0]), shownBy: run, urgency: urgentIf(checks.times() >= aPattern),
		summary: "The API server only forwards these requests, so the trouble is in the server behind it."}
	if len(checks) > 0 {
		h.culprit = checks[0].subject
	}
	if len(checks)+len(forwarded) == 0 {
		h.confidence = ConfidenceMedium
	}
	h.citeShare(forwarded, onAggregatedAPI, "waiting for it")
	h.citeLines(checks, "the API server's check of it failed")
	h.citeLines(run.without(checks).without(forwarded), "a request for it got a 503")
	return h
}
