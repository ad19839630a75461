package detect

import (
	"cmp"
	"fmt"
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

func (e *Episode) detectEtcdState() {
	e.offer(catalog.EtcdCorruption, e.namedFaults(failure.Corruption), e.blameData)
	e.offer(catalog.EtcdMembership, e.namedFaults(failure.Membership), e.blameMembership)
	e.offer(catalog.EtcdQuota, e.Where(fact.Either(fact.IsSignal(evidence.NoSpace), fact.FailedWith(failure.NoSpace))), e.blameQuota)
}

var isDifferingHash = fact.IsSignal(evidence.HashDiffers)

// blameData names a member only if it found its own files damaged, or if a majority's data differs from its.
// A member that compares itself with one peer cannot tell which of the two is damaged.
func (e *Episode) blameData(run list) *hypothesis {
	h := byItsOwnWords(run, "An etcd member's database or write-ahead log is damaged.")
	lines := run.Where(func(f *fact.Fact) bool { return f.Service == attr.Etcd && f.Kind == fact.Signal })
	ownFiles := lines.Where(fact.Not(fact.Marked(failure.CorruptAlarm | failure.HashesDiffer)))
	if len(ownFiles) > 0 {
		h.Culprit = instances(ownFiles)
		return h
	}
	h.IsUnresolved = !e.History.WasDisarmed(evidence.CorruptionCleared, run) && e.Answers.LastCreation < run.End()+fact.Second
	differences := lines.Where(isDifferingHash)
	outvotedByEtcdsCount := e.peersIn(lines.Where(fact.Not(isDifferingHash)))
	h.Culprit = cmp.Or(outvotedByEtcdsCount, instances(outvoted(differences)))
	h.Summary = "The data of one etcd member differs from that of the majority."
	if h.Culprit == "" {
		h.Summary = "etcd found that its members' data differs. These logs do not show which member is the damaged one."
	}
	for _, own := range differences.By(fact.ByMember) {
		h.Cite(own[0], "the hash of "+members(own)+" differs from that of "+e.peersIn(own))
	}
	return h
}

// outvoted returns the lines of the members that found a majority of the cluster to agree on another hash than their own.
func outvoted(differences list) (found list) {
	byWriterAndHash := func(f *fact.Fact) string { return fmt.Sprint(f.Member(), " ", f.Amount) }
	for _, agreeing := range differences.By(byWriterAndHash) {
		voters, hasHash := agreeing.Voters(), agreeing[0].Amount != 0
		if voters > 0 && hasHash && len(agreeing.Names(fact.BySubject)) > voters/2 {
			found = found.With(agreeing)
		}
	}
	return found
}

func (e *Episode) blameMembership(run list) *hypothesis {
	h := byItsOwnWords(run, "A member's data folder does not fit what the cluster knows of that member, so it cannot join.")
	h.Culprit = instances(run.Where(isEtcds))
	switch mismatches := run.Where(fact.Marked(failure.OtherCluster)); {
	case len(mismatches) > 0:
		h.Summary = "etcd members belong to different clusters, and turn each other away. One was started as a new cluster, or restored alone."
		h.Advice = "Find out with etcdctl endpoint status which side has the cluster's data. Take a snapshot of both before you change either."
		h.Culprit = e.oddOneOut(mismatches)
	case run.Has(fact.Marked(failure.Removed)):
		h.Summary = "This member has been removed from the etcd cluster, but it is still being run."
	}
	return h
}

func (e *Episode) blameQuota(run list) *hypothesis {
	isAlarm := fact.IsSignal(evidence.NoSpace)
	h := e.fullDatabase()
	h.IsUnresolved = !e.History.WasDisarmed(evidence.SpaceFreed, run) && e.Answers.LastCreation < run.End()+fact.Second
	if alarms := run.Where(isAlarm); len(alarms) > 0 {
		h.Culprit = alarms[0].Instance // the others only repeat it
		h.CiteLines(alarms, "etcd said that its quota was exceeded")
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
		h.IsUnresolved = true
		h.Summary += " A dump of metrics shows this, and does not say since when."
		text := "the alarm has been raised, and the database holds " + words.Fullness(size.Count, e.Metrics.Beside(size, evidence.MetricQuotaBytes, ""))
		h.Evidence = append(h.Evidence, fact.Citation{Text: text, File: size.File, Line: size.Line})
		e.citeFiller(h)
		return h
	}
	return nil
}

func (e *Episode) fullDatabase() *hypothesis {
	h := stated(high, "etcd raised its NOSPACE alarm, and refuses every write until that is disarmed.")
	h.Urgency, h.Advice, h.IsOutage = arbiter.Urgent, e.quotaAdvice(), true
	return h
}

// citeFiller says what the database holds most of, by a dump, and who added most of that, by the audit log.
func (e *Episode) citeFiller(h *hypothesis) {
	resource, citation := e.largestResource()
	if resource != "" {
		h.Evidence = append(h.Evidence, citation)
	}
	for _, row := range e.Answers.Created.ByCount() {
		client, own, _ := strings.Cut(row.Name, " ")
		// Events expire after an hour, and the API server makes only the objects that every cluster has.
		isLikely := own == resource || resource == "" && !kube.HasTimeToLive(own) && client != attr.APIServer
		if !isLikely || row.Count <= 0 {
			continue
		}
		client = cmp.Or(client, "an unnamed client")
		if resource == "" {
			h.Cite(nil, fmt.Sprintf("%s added the most objects in these logs: %s %s; the audit log does not give their size", client, words.Number(row.Count), own))
		} else {
			h.Cite(nil, fmt.Sprintf("%s added the most %s in these logs: %s of them", client, own, words.Number(row.Count)))
		}
		return
	}
}

// largestResource goes by the best measure that the dumps have. The API server's count of objects is a minute or more behind.
func (e *Episode) largestResource() (resource string, citation fact.Citation) {
	var most int64
	consider := func(r *cluster.Reading, amount int64, text string) {
		if amount > most {
			most, resource, citation = amount, r.Subject, fact.Citation{Text: text, File: r.File, Line: r.Line}
		}
	}
	for _, r := range e.Metrics.Of(evidence.MetricCreatedBytes) {
		if !kube.HasTimeToLive(r.Subject) && !kube.IsReview(r.Subject) {
			consider(r, r.Count, "clients sent "+words.Bytes(r.Count)+" of new "+r.Subject+" since the API server started, more than of anything else")
		}
	}
	counts := e.Metrics.Of(evidence.MetricResourceObjects, evidence.MetricStoredObjects)
	for _, r := range counts {
		size := r.Count * e.Metrics.Beside(r, evidence.MetricObjectBytes, r.Subject)
		consider(r, size, fmt.Sprintf("%s take the most space: %s of them, about %s", r.Subject, words.Number(r.Count), words.Bytes(size)))
	}
	for _, r := range counts {
		// An object takes about this much, if nothing gives its size.
		const usualSize = 2000
		consider(r, r.Count*usualSize, fmt.Sprintf("the commonest objects are %s: %s of them", r.Subject, words.Number(r.Count)))
	}
	return resource, citation
}
