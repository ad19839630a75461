package detect

import (
	"cmp"
	"fmt"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

func (e *Episode) detectClients() {
	e.offer(catalog.ResponseWrite, e.Where(fact.Mostly(fact.OnResponse)), blameReader)
	e.offer(catalog.RequestRead, e.Where(fact.Mostly(fact.OnRequestRead)), blameSender)
	e.offer(catalog.ObjectTooLarge, e.namedFaults(failure.TooLarge), blameSize)

	byProgram := func(f *fact.Fact) string { return f.Service }
	e.offerBy(catalog.ClientThrottling, byProgram, e.Where(fact.IsSignal(evidence.Throttled)), e.blameLimiter)
}

func blameReader(requests list) *hypothesis {
	h := measured(medium, "Storage answered promptly, but the responses were slow to leave: a slow client or network.")
	h.Culprit = mainClient(requests)
	h.CiteShare(requests, fact.OnResponse, "encoding and sending responses")
	return h
}

func blameSender(requests list) *hypothesis {
	h := measured(medium, "The API server waited for the bodies of requests: a slow client or network.")
	h.Culprit = mainClient(requests)
	h.CiteShare(requests, fact.OnRequestRead, "reading their bodies")
	return h
}

func (e *Episode) blameLimiter(waits list) *hypothesis {
	// longThrottling is more than a burst of discovery or a start brings about.
	const longThrottling = 5 * fact.Second
	program := waits[0].Service
	h := stated(high, "The program held its own requests back before sending them, so the server was not at fault.")
	h.Explains = e.Where(func(f *fact.Fact) bool { return f.Kind == fact.Program && f.Service == program }).HeldUpBy(waits)
	if program != attr.UnknownService {
		h.Culprit = program
	}
	if waits.Longest() < longThrottling || waits[0].Bystander {
		h.Urgency = arbiter.Harmless
	}
	switch program {
	case "kube-scheduler": // which ignores its flags beside --config
		h.Advice = "Raise qps and burst under clientConnection in the scheduler's configuration file." + catalog.InSmallSteps
	case "kubelet":
		h.Advice = "Raise kubeAPIQPS and kubeAPIBurst in the kubelet's configuration file." + catalog.InSmallSteps
	}
	h.Cite(waits.Worst(), fmt.Sprintf("it logged %s for its rate limiter, the longest %s", words.Count(len(waits), "wait"), length(waits.Longest())))
	return h
}

func blameSize(run list) *hypothesis {
	h := byItsOwnWords(run, "A write or a list was refused because it is too large. etcd itself is well.")
	h.Culprit = cmp.Or(names(run, fact.ByClient), names(run, fact.ByResource))
	if run.Times() < repeatedFailures {
		h.Urgency = arbiter.Harmless // its client has the error, and has not gone on trying
	}
	return h
}
