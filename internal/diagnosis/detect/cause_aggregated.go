package detect

import (
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var aggregatedAPI = detector{
	title: "Slow or unavailable aggregated API",
	advice: "kubectl get apiservices shows its service. Check that service's pods, and the path to them. " +
		"Only if its software has been uninstalled, back up the APIService's YAML and delete it.",
	detect: func(e *Episode) []*hypothesis {
		all := e.Where(fact.Either(fact.Mostly(fact.OnAggregatedAPI), isFailedCheck, wasTurnedAwayByAggregator))
		return offerBy(aggregatedGroup, AggregatedAPI, all, e.blameAggregatedAPI)
	},
}

var isFailedCheck = fact.IsSignal(evidence.AggregatedAPIFailed)

func aggregatedGroup(f *fact.Fact) string {
	if isFailedCheck(f) {
		_, group, _ := strings.Cut(f.Subject, ".")
		return group
	}
	return f.Group
}

func (e *Episode) blameAggregatedAPI(run list) *hypothesis {
	checks, forwarded := run.Where(isFailedCheck), run.Where(fact.Mostly(fact.OnAggregatedAPI))
	h := measured(high, "The API server only forwards these requests, so the trouble is in the server behind it.")
	h.Culprit = aggregatedGroup(run[0])
	if len(checks) > 0 {
		h.Culprit = checks[0].Subject
		h.UrgentIf(checks.Times() >= repeatedFailures && !e.isPodStarting(checks))
	}
	if len(checks)+len(forwarded) == 0 {
		h.Confidence = medium
	}
	h.CiteShare(forwarded, fact.OnAggregatedAPI, "waiting for it")
	h.CiteLines(checks, "the API server's check of it failed")
	h.CiteLines(run.Where(fact.Not(fact.Either(isFailedCheck, fact.Mostly(fact.OnAggregatedAPI)))), "a request for it got a 503")
	return h
}

// isPodStarting reports failed checks that can be those of a pod that was starting. Such a pod starts after the API server does.
func (e *Episode) isPodStarting(checks list) bool {
	if checks.Lasted() > cluster.LongestStart {
		return false
	}
	return !e.stillGoing(checks) || cluster.IsBooting(e.Inventory.Writer(checks[0]), checks.Start())
}
