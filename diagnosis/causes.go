package diagnosis

import "slices"

// causes registers every detector, with the symptoms that its cause produces.
// A symptom's own symptoms need not be repeated, and any cause can leave unexplained slowness.
var causes = []struct {
	*detector
	produces []Cause
}{
	{&hostStarved, []Cause{CauseEtcdDisk, CauseSQLDatastore, CauseEtcdPath, CauseWebhook, CauseResponseWrite, CauseAuthentication, CauseAuthorization, CauseAdmission, CauseRequestRead}},
	{&etcdQuota, []Cause{CauseStorage}},
	{&etcdMaintenance, []Cause{CauseEtcdDisk}},
	{&etcdDisk, []Cause{CauseEtcdPeerNetwork, CauseEtcdOverloaded}},
	{&etcdPeerNetwork, []Cause{CauseEtcdUnavailable}},
	{&etcdUnavailable, []Cause{CauseEtcdLeaderChange}},
	{&etcdLeaderChange, []Cause{CauseEtcdConsensus}},
	{&etcdOverloaded, []Cause{CauseEtcdConsensus}},
	{&sqlDatastore, []Cause{CauseEtcdPath}},
	{&largeList, []Cause{CauseEtcdConsensus, CauseResponseWrite}},
	{&etcdConsensus, []Cause{CauseEtcdPath}},
	{&etcdPath, []Cause{CauseStorage}},
	{&kms, []Cause{CauseStorage}},
	{&storage, []Cause{CauseQueueing, CauseAdmission}},
	{&webhook, []Cause{CauseQueueing}},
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
	if symptom == CauseUnknown {
		return cause != CauseUnknown
	}
	for _, row := range causes {
		if row.cause == cause {
			return slices.ContainsFunc(row.produces, func(next Cause) bool { return next == symptom || produces(next, symptom) })
		}
	}
	return false
}
