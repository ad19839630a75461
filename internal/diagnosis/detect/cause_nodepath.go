package detect

import (
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var nodePath = detector{
	title:  "API server cannot reach the nodes",
	advice: "Check the konnectivity agents' pods, and their connection to the konnectivity server. Logs, exec, webhooks and aggregated APIs all need them.",
	detect: func(e *Episode) []*hypothesis {
		isDial := func(f *fact.Fact) bool { return strings.HasPrefix(f.Name, kube.ProxyPrefix) }
		return slices.Concat(offer(NodePath, e.namedFaults(failure.NoAgent), blameAgents), offer(NodePath, e.Where(isDial), blameProxy))
	},
}

func blameAgents(run list) *hypothesis {
	h := byItsOwnWords(run, "No konnectivity agent was connected, so nothing that the API server sent reached a kubelet or a service.")
	if run.Times() < repeatedFailures {
		h.Urgency = arbiter.ByItsEffects
	}
	return h
}

func blameProxy(dials list) *hypothesis {
	h := measured(medium, "The API server was slow to connect to nodes or services through its egress proxy.")
	h.Title = "Slow path from API server to nodes"
	h.Cite(dials.Worst(), words.Count(len(dials), "slow connection")+" through the proxy, the longest "+length(dials.Longest()))
	return h
}
