package detect

import (
	"cmp"

	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var objectTooLarge = detector{
	title: "Object too large",
	advice: "Make the object smaller, or split it. For a list, page it with limit. " +
		"Raising etcd's --max-request-bytes slows every other write, and does not lift the API server's own limit.",
	detect: func(e *Episode) []*hypothesis {
		return offer(ObjectTooLarge, e.namedFaults(failure.TooLarge), blameSize)
	},
}

func blameSize(run list) *hypothesis {
	h := byItsOwnWords(run, "A write or a list was refused because it is too large. etcd itself is well.")
	h.Culprit = cmp.Or(names(run, fact.ByClient), names(run, fact.ByResource))
	if run.Times() < repeatedFailures {
		h.Urgency = arbiter.Harmless // its client has the error, and has not gone on trying
	}
	return h
}
