package detect

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

func (e *Episode) detectUnknown() {
	e.offer(catalog.Unknown, e.Where(fact.Either(fact.IsRefusal, fact.IsTimeout)), e.blameFailures)
	e.offer(catalog.Unknown, e.Where(fact.IsSignal(evidence.APIUnreachable)), e.blameUnreachableAPI)
	e.offer(catalog.Unknown, e.namedFaults(failure.Disk).Where(fact.Not(isEtcds)), blameOtherDisk)
	e.offer(catalog.Unknown, e.hung, e.blameHang)
	if e.Usual.HasSlowWork {
		e.offer(catalog.Unknown, e.Where(fact.IsWork), e.blameNothing)
	} else {
		e.offer(catalog.Unknown, e.Where(fact.IsProgram), blameOtherProgram)
	}
}

func (e *Episode) unexplained(summary string) *hypothesis {
	h := inferred(low, summary)
	h.Advice = "Raise the API server's verbosity to -v=2, at which it logs the steps of each slow request."
	if missing := e.missingEvidence(); len(missing) > 0 {
		h.Advice = "Run hindspan again with " + words.List(missing) + " for this time."
	}
	return h
}

func (e *Episode) blameNothing(run list) *hypothesis {
	requests := run.Where(fact.IsRequest)
	h := e.unexplained("The logs do not say where this time went.")
	if len(requests) == 0 || !fact.AtLeast(requests.Where(fact.IsUnaccounted).Total(), fact.Half, requests.Total()) {
		h.Summary = "The logs show where the time went, but that fits no cause that hindspan knows."
	}
	if server := e.loneServer(requests); server != "" {
		h.Cite(requests.Worst(), "only the API server "+server+" was slow")
	}
	return h
}

func (e *Episode) blameUnreachableAPI(run list) *hypothesis {
	h := e.unexplained("Calls to the API server got no answer, and the logs do not say why.")
	h.Title = "No answer from the API server"
	isStillRefused := run.Has(fact.Marked(failure.Refused)) && e.stillGoing(run) // which lasts until a connection succeeds
	h.UrgentIf(run.Times() >= repeatedFailures && run.Lasted() >= kube.LeaseDeadline || run.Times() >= ManyRefusals && isStillRefused)
	h.IsOutage = h.Urgency == arbiter.Urgent && len(e.Inventory.Of(attr.APIServer)) < 2
	h.CiteLines(run, "a call from "+run[0].Actor()+" failed")
	return h
}

func (e *Episode) blameFailures(run list) *hypothesis {
	h := e.unexplained("Requests failed, and the logs do not say why.")
	h.Title = "Failed requests"
	for _, same := range run.By(func(f *fact.Fact) string { return strconv.Itoa(f.Status) }) {
		what := "a request for " + cmp.Or(names(same, fact.ByResource), same[0].Object)
		if same[0].Status == 0 {
			h.CiteLines(same, what+" ran out of time, or its client hung up")
		} else {
			h.CiteLines(same, what+" ended in "+fact.DescribeStatus(same[0].Status))
		}
	}
	return h
}

func blameOtherDisk(run list) *hypothesis {
	h := byItsOwnWords(run, "A disk refused a read or a write of "+run[0].Actor()+".")
	h.Title, h.Confidence = "A disk failed or is full", medium
	h.Advice = "Check the free space on that host, and the kernel's log for I/O errors."
	if run.Times() < repeatedFailures && !run.Has(fact.IsLastWord) {
		h.Urgency = arbiter.ByItsEffects
	}
	return h
}

// blameHang says what some requests that were never answered have in common. Nothing is logged of where they waited.
func (e *Episode) blameHang(hung list) *hypothesis {
	h := e.unexplained("Requests were received and never answered.")
	h.Title = "Requests that hung"
	h.Cite(hung.Worst(), fmt.Sprintf("%s had no answer when the log ended or the API server died; the longest had waited %s",
		words.Count(len(hung), "request"), length(hung.Longest())))
	resources := listAll(hung.Names(fact.ByResource))
	otherWrites := e.Traffic.ByClient(hung.End()-min(hung.Median(), fact.Calm), hung.End(), cluster.Writes).Count
	areWrites := !hung.Has(func(f *fact.Fact) bool { return f.Read })
	switch {
	case areWrites && otherWrites > 0:
		h.Summary += " All were writes of " + resources + ", while other writes went through. That fits an admission webhook for them."
		h.Advice = "List the webhooks whose rules match " + resources + ", and check their pods."
	case areWrites:
		h.Summary += " All were writes, of " + resources + "."
	case otherWrites == 0 && len(hung.Names(fact.ByResource)) > 1:
		h.Summary += " They were for " + resources + ", and no write went through meanwhile. That fits storage that does not answer."
		h.Advice = "Check that etcd is running and has a leader, with etcdctl endpoint status."
	default:
		h.Summary += " They were for " + cmp.Or(resources, hung[0].Object) + "."
	}
	h.Variant = fmt.Sprint(areWrites, otherWrites > 0)
	return h
}

func blameOtherProgram(run list) *hypothesis {
	h := inferred(low, run.Worst().Actor()+" logged slow work, and no log of the control plane explains it.")
	h.Advice = "Run hindspan again with the API server's and etcd's logs for this time."
	if run[0].Bystander {
		h.Urgency, h.Summary = arbiter.Harmless, run.Worst().Actor()+" logged slow work. It is no part of the control plane, whose own logs show none."
	}
	// Only an informer's list is a call to the API server.
	if !run.Has(func(f *fact.Fact) bool { return strings.HasPrefix(f.Name, "Reflector") }) {
		h.Urgency, h.Summary = arbiter.Harmless, run.Worst().Actor()+" logged slow work of its own, which involves no request to the control plane."
	}
	return h
}

func (e *Episode) blameNothingForDamage(damage *fact.Fact) *hypothesis {
	h := e.unexplained("")
	switch {
	case damage.Signal == evidence.LeaseLost:
		h.Title, h.Summary = "Lost lease", "A leader lease was lost, and no slow request in these logs explains it."
	case damage.Signal == evidence.NodeNotReady && damage.Subject == "":
		h.Title, h.Summary = "Nodes not ready", "All nodes went NotReady, and nothing in these logs explains it."
	case damage.Signal == catalog.Stuck:
		h.Title, h.Culprit = "Stuck starting", damage.Actor()
		h.Summary = damage.Actor() + " was still starting after " + length(cluster.LongestStart) + ", and these logs do not say why."
		h.Advice = "Read that run's log from its start, with " + e.howToRead(damage.Service) + "."
	default:
		return nil
	}
	return h
}
