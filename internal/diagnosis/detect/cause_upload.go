package detect

import "github.com/hindspan/hindspan/internal/diagnosis/fact"

var requestRead = detector{
	title:  "Slow uploads from clients",
	advice: "Check the client's network path and any proxy before the API server, and the size of what it sends.",
	detect: func(e *Episode) []*hypothesis {
		return offer(RequestRead, e.Where(fact.Mostly(fact.OnRequestRead)), blameSender)
	},
}

func blameSender(requests list) *hypothesis {
	h := measured(medium, "The API server waited for the bodies of requests: a slow client or network.")
	h.Culprit = mainClient(requests)
	h.CiteShare(requests, fact.OnRequestRead, "reading their bodies")
	return h
}
