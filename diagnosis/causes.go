package diagnosis

import "slices"

// causes registers every detector, with the symptoms that its cause produces.
// A symptom's own symptoms need not be repeated, and any cause can leave unexplained slowness.
var causes = []struct {
	*detector
	produces []Cause
}{
	{&hostStarved, []Cause{EtcdDisk, EtcdPath, Webhook, ResponseWrite}},
	{&etcdMaintenance, []Cause{EtcdDisk}},
	{&etcdDisk, []Cause{EtcdUnavailable}},
	{&etcdUnavailable, []Cause{EtcdLeaderChange}},
	{&etcdLeaderChange, []Cause{EtcdConsensus}},
	{&largeList, []Cause{EtcdConsensus, ResponseWrite}},
	{&etcdConsensus, []Cause{EtcdPath}},
	{&etcdPath, []Cause{Storage}},
	{&storage, []Cause{Queueing}},
	{&webhook, nil},
	{&queueing, nil},
	{&responseWrite, nil},
	{&unknown, nil},
}

// produces reports whether a cause can give rise to a symptom, directly or through others.
func produces(cause, symptom Cause) bool {
	if symptom == Unknown {
		return cause != Unknown
	}
	for _, row := range causes {
		if row.cause == cause {
			return slices.ContainsFunc(row.produces, func(next Cause) bool { return next == symptom || produces(next, symptom) })
		}
	}
	return false
}
