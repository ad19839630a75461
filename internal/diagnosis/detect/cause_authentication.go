package detect

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var authentication = detector{
	title: "Slow authentication",
	advice: "Check the token webhook or the OIDC provider, and the path to it. " +
		"A longer --authentication-token-webhook-cache-ttl asks it less often, but a revoked token then works for longer.",
	detect: func(e *Episode) []*hypothesis {
		waits := e.Where(fact.Either(fact.Mostly(fact.OnAuthentication), fact.IsSignal(evidence.AuthenticationFailed)))
		return slices.Concat(
			offer(Authentication, waits, func(run list) *hypothesis { return judgeFilter(run, "authentication", fact.OnAuthentication) }),
			offer(Authentication, e.Where(fact.IsSignal(evidence.LoginRefused)), e.blameLogins),
			e.offerByMetric(Authentication, evidence.MetricAuthenticationTime, "Requests waited for authentication.", nil))
	},
}

// blameLogins leaves out the 401s that any reachable API server gives all day, to scanners and to forgotten tokens.
func (e *Episode) blameLogins(run list) *hypothesis {
	counted := run.Where(func(f *fact.Fact) bool { return f.Status == http.StatusUnauthorized })
	ownWord := run.Where(func(f *fact.Fact) bool { return f.Service != attr.APIServer && f.Service != attr.UnknownService })
	h := measured(high, "Clients could no longer log in: the API server did not accept their credentials.")
	h.Title, h.Urgency = "Clients cannot log in", arbiter.Urgent
	h.Advice = "Check whether their tokens or certificates have expired, and whether the API server's keys, CA or identity provider have changed."
	switch lockedOut := e.lockedOut(counted); {
	case counted.Times() >= ManyRefusals && fact.AtLeast(counted.Times(), fact.AThird, e.Traffic.Count(counted.Start(), counted.End())):
		h.Culprit = soleClient(counted)
	case lockedOut.Times() >= ManyRefusals:
		h.Culprit, counted = names(lockedOut, fact.ByClient), lockedOut
	case ownWord.Times() >= repeatedFailures && ownWord.Lasted() >= persistent:
		h.Culprit = names(ownWord, (*fact.Fact).Actor)
	default:
		return nil
	}
	h.CiteLines(counted, "a request from "+cmp.Or(names(counted, fact.ByClient), "a client")+" got a 401")
	h.CiteLines(run.Where(func(f *fact.Fact) bool { return f.Status == 0 }), "a log reported a refused login")
	return h
}

func soleClient(refusals list) string {
	if clients := refusals.Names(fact.ByClient); len(clients) == 1 {
		return clients[0]
	}
	return ""
}

// lockedOut returns the 401s of the clients that could log in just before, and were refused throughout after that.
func (e *Episode) lockedOut(refusals list) (found list) {
	isLoggedIn := func(s *fact.Sender) bool { return !s.IsLoggedOut }
	for _, own := range refusals.By(fact.ByClient) {
		client := own[0].Client
		before := e.Traffic.ByClient(own.Start()-cluster.LookBack, own.Start()-fact.Second, isLoggedIn).Get(client).Count
		meanwhile := e.Traffic.ByClient(own.Start()+fact.Second, own.End()-fact.Second, isLoggedIn).Get(client).Count
		if before > 0 && meanwhile == 0 {
			found = found.With(own)
		}
	}
	return found
}
