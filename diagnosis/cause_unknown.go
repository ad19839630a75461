package diagnosis

// Unknown is slowness or damage that the logs do not explain.
const Unknown Cause = "unknown"

var unknown = detector{
	cause:  Unknown,
	title:  "Unexplained slowness",
	advice: "Add the API server's log at -v=2 or more, etcd's log, and the audit log for this time.",
	detect: func(e *episode) []*hypothesis {
		if !e.cluster.usual.hasControlPlane {
			return forEach(e.where(isProgram).runs(), blameOtherProgram)
		}
		return forEach(e.where(isWork).runs(), func(run facts) *hypothesis {
			return &hypothesis{basis: inferred, confidence: Low, shownBy: run, summary: "The logs do not say where this time went."}
		})
	},
}

func blameOtherProgram(run facts) *hypothesis {
	return &hypothesis{basis: inferred, confidence: Low, culprit: run.worst().member, shownBy: run,
		summary: "Another program logged slow work, and there is no control-plane log to explain it.",
		advice:  "Add the API server's and etcd's logs for this time."}
}
