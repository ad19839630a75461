package diagnosis

import "slices"

// causes registers every detector, with the symptoms that its cause produces.
// A symptom's own symptoms need not be repeated, and any cause can leave unexplained slowness.
var causes = []struct {
	*detector
	produces []Cause
}{
	{&hostStarved, []Cause{EtcdDisk, SQLDatastore, EtcdPath, Webhook, ResponseWrite, Authentication, Authorization, Admission, RequestRead}},
	{&etcdQuota, []Cause{Storage}},
	{&etcdMaintenance, []Cause{EtcdDisk}},
	{&etcdDisk, []Cause{EtcdPeerNetwork, EtcdOverloaded}},
	{&etcdPeerNetwork, []Cause{EtcdUnavailable}},
	{&etcdUnavailable, []Cause{EtcdLeaderChange}},
	{&etcdLeaderChange, []Cause{EtcdConsensus}},
	{&etcdOverloaded, []Cause{EtcdConsensus}},
	{&sqlDatastore, []Cause{EtcdPath}},
	{&largeList, []Cause{EtcdConsensus, ResponseWrite}},
	{&etcdConsensus, []Cause{EtcdPath}},
	{&etcdPath, []Cause{Storage}},
	{&kms, []Cause{Storage}},
	{&storage, []Cause{Queueing, Admission}},
	{&webhook, []Cause{Queueing}},
	{&authentication, nil},
	{&authorization, nil},
	{&admission, nil},
	{&aggregatedAPI, nil},
	{&queueing, nil},
	{&requestRead, nil},
	{&responseWrite, nil},
	{&clientThrottling, nil},
	{&clockDrift, nil},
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
