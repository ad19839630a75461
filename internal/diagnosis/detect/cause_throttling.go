package detect

import (
	"fmt"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

const inSmallSteps = " Do that in small steps, since the limit protects the API server."

var clientThrottling = detector{
	title:  "A client's own rate limit",
	advice: "Have the program ask for less, or raise its limit: QPS and Burst in client-go, often --kube-api-qps and --kube-api-burst." + inSmallSteps,
	detect: func(e *Episode) []*hypothesis {
		byProgram := func(f *fact.Fact) string { return f.Service }
		return offerBy(byProgram, ClientThrottling, e.Where(fact.IsSignal(evidence.Throttled)), e.blameLimiter)
	},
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
		h.Advice = "Raise qps and burst under clientConnection in the scheduler's configuration file." + inSmallSteps
	case "kubelet":
		h.Advice = "Raise kubeAPIQPS and kubeAPIBurst in the kubelet's configuration file." + inSmallSteps
	}
	h.Cite(waits.Worst(), fmt.Sprintf("it logged %s for its rate limiter, the longest %s", words.Count(len(waits), "wait"), length(waits.Longest())))
	return h
}
