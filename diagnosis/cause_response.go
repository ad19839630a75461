package diagnosis

import "github.com/hindspan/hindspan/internal/base/words"

// CauseResponseWrite is responses that were slow to leave. The culprit is their client.
const CauseResponseWrite Cause = "response-write"

var responseWrite = detector{
	cause:  CauseResponseWrite,
	title:  "Slow responses to clients",
	advice: "Check the client's CPU and its network path, and apiserver_response_sizes.",
	detect: func(e *episode) []*hypothesis { return forEach(e.where(mostly(onResponse)).runs(), blameReader) },
}

func blameReader(requests facts) *hypothesis {
	h := &hypothesis{basis: measured, confidence: ConfidenceMedium, culprit: mainClient(requests), shownBy: requests,
		summary: "Storage answered promptly, but the responses were slow to leave: a slow client or network."}
	h.cite(requests.worst(), words.Percent(requests.timeOn(onResponse), requests.total())+" of the requests' time went on encoding and sending responses")
	return h
}
