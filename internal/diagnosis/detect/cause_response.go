package detect

import "github.com/hindspan/hindspan/internal/diagnosis/fact"

var responseWrite = detector{
	title:  "Slow responses to clients",
	advice: "Check the client's CPU and its network path, and apiserver_response_sizes.",
	detect: func(e *Episode) []*hypothesis {
		return offer(ResponseWrite, e.Where(fact.Mostly(fact.OnResponse)), blameReader)
	},
}

func blameReader(requests list) *hypothesis {
	h := measured(medium, "Storage answered promptly, but the responses were slow to leave: a slow client or network.")
	h.Culprit = mainClient(requests)
	h.CiteShare(requests, fact.OnResponse, "encoding and sending responses")
	return h
}
