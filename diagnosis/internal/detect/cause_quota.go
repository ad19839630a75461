package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/diagnosis/internal/arbiter"
	"github.com/hindspan/hindspan/diagnosis/internal/cluster"
	"github.com/hindspan/hindspan/diagnosis/internal/fact"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/words"
)

const quotaSummary = "etcd raised its NOSPACE alarm, and refuses every write until that is disarmed."

var etcdQuota = detector{
	title: "etcd's database is full",
	detect: func(e *Episode) []*hypothesis {
		return offer(EtcdQuota, e.Where(fact.Either(fact.IsSignal(evidence.NoSpace), fact.FailedWith(failure.NoSpace))), e.blameQuota)
	},
	ofDumps: (*Episode).blameQuotaByDump,
}

func (e *Episode) blameQuota(run list) *hypothesis {
	isAlarm := fact.IsSignal(evidence.NoSpace)
	h := e.fullDatabase()
	wasDisarmed := e.History.Disarms.Has(func(f *fact.Fact) bool { return f.Start >= run[len(run)-1].Start-fact.Second })
	h.Stands = !wasDisarmed && e.Creations.Last < run.End()+fact.Second
	if alarms := run.Where(isAlarm); len(alarms) > 0 {
		h.Culprit = alarms[0].Instance // the others only repeat it
		h.CiteLines(alarms, "etcd reported its quota")
	}
	h.CiteLines(run.Where(fact.Not(isAlarm)), "a write was reported as refused")
	e.citeFiller(h)
	return h
}

// blameQuotaByDump serves etcd 3.6, which logs nothing. The alarm's gauge stays above zero after the fix, so the size must agree.
func (e *Episode) blameQuotaByDump() *hypothesis {
	for _, size := range e.Metrics.Of(evidence.MetricDatabaseBytes) {
		if !e.Metrics.IsAtQuota(size) || e.Metrics.Beside(size, evidence.MetricAlarms, "NOSPACE") <= 0 {
			continue
		}
		h := e.fullDatabase()
		h.Culprit = cmp.Or(e.Members.NameOf(size.MemberID), size.Instance)
		h.Stands = true
		h.Summary += " A dump of metrics shows this, and does not say since when."
		text := "the alarm has been raised, and the database holds " + words.Fullness(size.Count, e.Metrics.Beside(size, evidence.MetricQuotaBytes, ""))
		h.Evidence = append(h.Evidence, fact.Citation{Text: text, File: size.File, Line: size.Line})
		e.citeFiller(h)
		return h
	}
	return nil
}

func (e *Episode) fullDatabase() *hypothesis {
	h := stated(high, quotaSummary)
	h.Urgency = arbiter.Urgent
	h.Advice = "Stop what fills it, and delete those objects. Then compact. " + e.defragmentSafely() + " Last, run etcdctl alarm disarm."
	if e.Inventory.Platform() == evidence.PlatformManaged {
		h.Advice = "Stop what fills it, and delete those objects. Ask the provider to compact and defragment etcd."
	}
	return h
}

// citeFiller says who made most objects, by the audit log, and what the database holds most of, by a dump.
func (e *Episode) citeFiller(h *hypothesis) {
	made := &e.Creations.BySender
	for _, row := range made.ByCount() {
		// Events are small, and expire after an hour.
		client, resource, _ := strings.Cut(row.Name, " ")
		if !kube.HasTimeToLive(resource) || fact.AtLeast(row.Count, fact.NearlyAll, made.Count) {
			h.Cite(nil, fmt.Sprintf("%s created the most objects in these logs: %s %s, of %s in all",
				cmp.Or(client, "an unnamed client"), words.Number(row.Count), resource, words.Count(made.Count, "new object")))
			break
		}
	}
	counts := e.Metrics.Of(evidence.MetricResourceObjects, evidence.MetricStoredObjects)
	if len(counts) == 0 {
		return
	}
	bytesOf := func(r *cluster.Reading) int64 {
		return r.Count * e.Metrics.Beside(r, evidence.MetricObjectBytes, r.Subject)
	}
	largest := slices.MaxFunc(counts, func(a, b *cluster.Reading) int {
		return cmp.Or(cmp.Compare(bytesOf(a), bytesOf(b)), cmp.Compare(a.Count, b.Count))
	})
	text := fmt.Sprintf("the commonest objects are %s: %s of them", largest.Subject, words.Number(largest.Count))
	if bytesOf(largest) > 0 {
		text = fmt.Sprintf("%s take the most space: %s of them, about %s", largest.Subject, words.Number(largest.Count), words.Bytes(bytesOf(largest)))
	}
	h.Evidence = append(h.Evidence, fact.Citation{Text: text, File: largest.File, Line: largest.Line})
}
