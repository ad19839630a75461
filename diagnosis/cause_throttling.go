package diagnosis

import (
	"fmt"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
)

// CauseClientThrottling is a program that waits for its own rate limiter. The culprit is that program.
const CauseClientThrottling Cause = "client-throttling"

// longThrottling is more than a burst of discovery or a start brings about.
const longThrottling = 5 * second

var clientThrottling = detector{
	cause:  CauseClientThrottling,
	title:  "A client's own rate limit",
	advice: "Raise the program's limit (--kube-api-qps and --kube-api-burst, or QPS and Burst in client-go), or have it ask for less.",
	detect: func(e *episode) (offered []*hypothesis) {
		for _, ofOneProgram := range e.where(isSignal(evidence.Throttled)).by(func(f *fact) string { return f.service }) {
			offered = append(offered, forEach(ofOneProgram.runs(), e.blameLimiter)...)
		}
		return offered
	},
}

func (e *episode) blameLimiter(waits facts) *hypothesis {
	program := waits[0].service
	ownWork := e.where(func(f *fact) bool { return isProgram(f) && f.service == program })
	h := &hypothesis{basis: stated, confidence: ConfidenceHigh, shownBy: waits, explains: ownWork.heldUpBy(waits),
		summary: "The program held its own requests back before sending them, so the server was not at fault."}
	if program != attr.UnknownService {
		h.culprit = program
	}
	if waits.longest() < longThrottling {
		h.urgency = harmless
	}
	h.cite(waits.worst(), fmt.Sprintf("it logged %s for its rate limiter, the longest %s", words.Count(len(waits), "wait"), length(waits.longest())))
	return h
}
