package detect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

var etcdOverloaded = detector{
	title: "etcd overloaded",
	advice: "hindspan top on the audit log shows who writes most. " +
		"etcd_disk_backend_commit_duration_seconds shows whether the disk is why etcd cannot keep up.",
	detect: func(e *Episode) []*hypothesis {
		return slices.Concat(
			offer(EtcdOverloaded, e.Where(fact.FailedWith(failure.EtcdBusy)), e.blameBacklog),
			offer(EtcdOverloaded, e.Where(fact.MayWaitForStorage).Where(fact.Not(fact.IsList)), e.blameFlood))
	},
}

func (e *Episode) blameBacklog(refusals list) *hypothesis {
	h := stated(high, "etcd refused writes, because more than 5,000 were waiting to be applied.")
	h.Urgency, h.Culprit = arbiter.Urgent, cmp.Or(e.Traffic.Riser(refusals, cluster.Writes).Client, e.Traffic.Riser(refusals, cluster.Any).Client)
	h.Explains = e.During(refusals).Where(fact.MayWaitForStorage)
	if h.Culprit != "" {
		h.Advice = floodAdvice(h.Culprit)
	}
	h.Link(refusals.Start(), "etcd refused writes")
	h.CiteLines(refusals, "a call was reported as refused")
	return h
}

func floodAdvice(client string) string {
	return "Find out why the client writes so often; hindspan top shows which objects." + howToCap(client)
}

// blameFlood takes slow storage for the doing of a client that had begun to write far more than everybody else together.
func (e *Episode) blameFlood(slow list) *hypothesis {
	if !e.Traffic.KnowsBefore(slow.Start()) {
		return nil
	}
	writes := e.Traffic.ByClient(slow.Start(), slow.End(), cluster.Writes)
	most := writes.Commonest()
	if most.Count < leastFlood*(slow.Lasted()/fact.Second+1) || !fact.AtLeast(most.Count, fact.Most, writes.Count) {
		return nil
	}
	rise := e.Traffic.Riser(slow, cluster.Writes)
	if rise.Client != most.Name {
		return nil
	}
	h := measured(medium, "A flood of writes from "+rise.Client+" slowed storage.")
	h.Culprit, h.Provoked, h.Advice = rise.Client, true, floodAdvice(rise.Client)
	h.Cite(slow.Worst(), fmt.Sprintf("%s sent %s of all writes in this time, up from %.1f to %.1f a second",
		rise.Client, words.Percent(most.Count, writes.Count), rise.Before, rise.After))
	return h
}
