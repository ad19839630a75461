package diagnosis

// CauseRequestRead is request bodies that were slow to arrive. The culprit is their client.
const CauseRequestRead Cause = "request-read"

var requestRead = detector{
	cause:  CauseRequestRead,
	title:  "Slow uploads from clients",
	advice: "Check the client's network path and any proxy before the API server, and the size of what it sends.",
	detect: func(e *episode) []*hypothesis { return forEach(e.where(mostly(onRequestRead)).runs(), blameSender) },
}

func blameSender(requests facts) *hypothesis {
	h := &hypothesis{basis: measured, confidence: ConfidenceMedium, culprit: mainClient(requests), shownBy: requests,
		summary: "The API server waited for the bodies of requests: a slow client or network."}
	h.citeShare(requests, onRequestRead, "reading their bodies")
	return h
}

// mainClient returns the client that has most of some requests' time, or "".
func mainClient(requests facts) string {
	if first := requests.tally(byClient).first(); atLeast(first.Total.Nanoseconds(), half, requests.total()) {
		return first.Name
	}
	return ""
}
