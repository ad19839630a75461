package detect

import (
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var authorization = detector{
	title:  "Slow authorization",
	advice: "Check the authorization webhook and the path to it. apiserver_authorization_webhook_duration_seconds names it.",
	detect: func(e *Episode) []*hypothesis {
		// Any other program's "webhook" is the API server.
		isFailedCall := func(f *fact.Fact) bool { return f.Signal == evidence.AuthorizationFailed && f.Service != "kubelet" }
		waits := e.Where(fact.Either(fact.Mostly(fact.OnAuthorization), isFailedCall))
		return slices.Concat(
			offer(Authorization, waits, func(run list) *hypothesis { return judgeFilter(run, "authorization", fact.OnAuthorization) }),
			e.offerByMetric(Authorization, evidence.MetricAuthorizationTime, "Requests waited for authorization.", nil))
	},
}
