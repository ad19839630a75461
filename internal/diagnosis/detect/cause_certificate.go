package detect

import (
	"net"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var certificate = detector{
	title: "Bad certificate",
	advice: "Check the certificate's dates and its issuer with openssl x509 -noout -dates -issuer. " +
		"If they are wrong, back up the files, renew it from the same CA, and restart what holds it, one instance at a time.",
	detect: func(e *Episode) []*hypothesis {
		return offer(Certificate, e.namedFaults(failure.Certificate), e.blameCertificate)
	},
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
