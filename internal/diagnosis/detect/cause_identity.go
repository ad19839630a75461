package detect

import (
	"cmp"
	"net"
	"net/http"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

func (e *Episode) detectIdentity() {
	waits := e.Where(fact.Either(fact.Mostly(fact.OnAuthentication), fact.IsSignal(evidence.AuthenticationFailed)))
	e.offer(catalog.Authentication, waits, func(run list) *hypothesis { return judgeFilter(run, "authentication", fact.OnAuthentication) })
	e.offer(catalog.Authentication, e.Where(fact.IsSignal(evidence.LoginRefused)), e.blameLogins)
	e.offerByMetric(catalog.Authentication, evidence.MetricAuthenticationTime, "Requests waited for authentication.", nil)

	// Any other program's "webhook" is the API server.
	isFailedCall := func(f *fact.Fact) bool { return f.Signal == evidence.AuthorizationFailed && f.Service != "kubelet" }
	waits = e.Where(fact.Either(fact.Mostly(fact.OnAuthorization), isFailedCall))
	e.offer(catalog.Authorization, waits, func(run list) *hypothesis { return judgeFilter(run, "authorization", fact.OnAuthorization) })
	e.offerByMetric(catalog.Authorization, evidence.MetricAuthorizationTime, "Requests waited for authorization.", nil)

	failedOpen := fact.Marked(failure.FailedOpen) // of those a note tells
	e.offer(catalog.Certificate, e.namedFaults(failure.Certificate).Where(fact.Not(failedOpen)), e.blameCertificate)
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
		if clients := counted.Names(fact.ByClient); len(clients) == 1 {
			h.Culprit = clients[0]
		}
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

func (e *Episode) blameCertificate(run list) *hypothesis {
	h := byItsOwnWords(run, "A certificate has expired or is not trusted, so the connections that use it failed.")
	if run[0].Marks.Has(failure.NotValidYet) {
		h.Advice = "The certificate is not valid yet, which suggests a wrong clock. Check time synchronisation on both hosts."
	}
	// The API server's own line does not name the client, but its audit log has the 401s.
	isOwnRefusal := fact.IsSignal(evidence.LoginRefused)
	refused := e.Around(run).Where(isOwnRefusal).Where(func(f *fact.Fact) bool { return f.Client != "" })
	if !run.Has(isOwnRefusal) {
		refused = nil
	}
	h.Culprit, h.Explains = names(run, e.holderOf), refused
	if client := refused.Tally(fact.ByClient).Commonest(); h.Culprit == "" && fact.AtLeast(int(client.Count), fact.Most, refused.Times()) {
		h.Culprit = client.Name
	}
	h.CiteLines(refused, "a request from "+names(refused, fact.ByClient)+" got a 401")
	// A certificate that is being rotated fails for some seconds.
	isLasting := run.Lasted() >= persistent || run.Times() >= ManyRefusals || e.stillGoing(run)
	if !run.Has(fact.IsLastWord) && (run.Times() < repeatedFailures || !isLasting) {
		h.Urgency = arbiter.ByItsEffects
	}
	return h
}

// holderOf names the party whose certificate was refused. With "remote error", the writer's own was.
func (e *Episode) holderOf(f *fact.Fact) string {
	if f.Marks.Has(failure.OwnCertificate) {
		return f.Actor()
	}
	if host, _, err := net.SplitHostPort(f.Subject); err == nil {
		return host
	}
	return e.Members.NameOf(f.Subject)
}
