package detect

import (
	"cmp"
	"fmt"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

func (e *Episode) detectStorage() {
	isError := func(f *fact.Fact) bool {
		return f.Signal == evidence.StorageFailed || f.Kind == fact.Refusal && f.Failure.ShowsSickStorage()
	}
	e.offer(catalog.Storage, e.requests().Where(fact.MayWaitForStorage), e.blameStorage)
	e.offer(catalog.Storage, e.Where(isError), e.blameErrors)

	// etcd 3.7 logs nothing for a streamed list, and the API server's time to decode any list counts as storage's.
	single := e.requests().Where(fact.Not(fact.IsList))
	e.offer(catalog.EtcdPath, single.Where(fact.Mostly(fact.OnStorage)), e.blamePath)
	e.offer(catalog.EtcdPath, single.Where(fact.MayWaitForStorage), e.blameOneServersPath)

	isKines := func(f *fact.Fact) bool { return f.Signal == evidence.StorageFailed && f.Service == attr.Kine }
	e.offer(catalog.SQLDatastore, e.Where(fact.Either(fact.IsStatement, isKines, fact.FailedWith(failure.Datastore))), e.blameDatastore)

	encryption := e.Where(fact.Either(fact.Mostly(fact.OnKMS), fact.IsSignal(evidence.KMSFailed))).With(e.namedFaults(failure.KMS))
	e.offer(catalog.KMS, encryption, e.blameKMS)
	e.offerByMetric(catalog.KMS, evidence.MetricKMSTime, kmsSummary, blameSubject)

	e.offer(catalog.WatchCache, e.Where(fact.Either(waitedForCache, fact.IsSignal(evidence.CacheFailed))), blameCache)
}

func (e *Episode) blameStorage(requests list) *hypothesis {
	// Two requests can end together by chance.
	const fewestFrozen = 3
	waits, freezes := requests.Where(fact.Mostly(fact.OnStorage)), freezesIn(requests)
	froze := freezes.requests >= fewestFrozen && fact.AtLeast(freezes.requests, fact.Half, len(requests))
	waited := len(waits) > 0 && fact.AtLeast(waits.Total(), fact.AThird, requests.Total())
	if !froze && !waited {
		return nil
	}
	h := inferred(medium, "Requests waited for storage. These logs do not show why.")
	h.Explains, h.Advice = e.During(requests).Where(fact.Either(fact.IsEtcdWork, fact.IsStatement)), e.storageAdvice()
	switch {
	case !waited:
		h.Confidence = low
		h.Summary = "Something froze: unrelated requests stopped, then all finished at once. " +
			"Storage is the usual reason, but the API server may have been paused."
	case freezes.instants > 0:
		h.Summary = "Storage froze: unrelated requests stopped, then all finished at once. These logs do not show why."
	}
	if len(waits) > 0 {
		h.Cite(waits.Worst(), words.Percent(requests.TimeOn(fact.OnStorage), requests.Total())+" of the requests' time was spent waiting for storage")
	}
	citeFreezes(h, requests)
	if server := e.loneServer(requests); server != "" {
		h.Cite(nil, "only the API server "+server+" was slow, so look at its own path to etcd, and the member that it uses")
	}
	if e.Logs.ShowsStorage {
		h.Cite(nil, "etcd's logs do not account for it: they miss this time or a member, or would not have logged it")
	}
	return h
}

func (e *Episode) blameErrors(errors list) *hypothesis {
	h := inferred(medium, "Calls to storage failed. These logs do not show why.")
	h.Advice = e.storageAdvice()
	if endpoints := errors.Names(fact.BySubject); len(endpoints) > 0 {
		h.Summary = "Calls to storage failed, on connections to " + listAll(endpoints) + "."
	}
	// One change of leader fails whatever was under way, and the clients retry.
	h.UrgentIf(errors.Times() > 1 && errors.Has(fact.Not(fact.FailedWith(failure.LeaderChanged))))
	h.CiteLines(errors, "a call was reported as failed")
	return h
}

func (e *Episode) storageAdvice() string {
	if e.Logs.HasKine {
		return "kine logs only statements of a second or more, and on SQLite not all of those. Check the datastore's disk or server. kine_sql_time_seconds has them all."
	}
	if e.lacksEtcdLog() {
		return "Run hindspan again with the log of every etcd member for this time. On a managed cluster, ask the provider."
	}
	return "Check the CPU and the disk of the control plane's hosts at this time. etcd_request_duration_seconds shows the wait as the API server sees it."
}

func (e *Episode) blamePath(waits list) *hypothesis {
	witnesses := e.Logs.EtcdWitnesses(waits.Start(), waits.End(), waits.Has(func(f *fact.Fact) bool { return f.Read }))
	meanwhile := e.During(waits)
	etcd := meanwhile.Where(fact.IsEtcdWork)
	if e.Filtered || !witnesses.AreAll() || len(etcd) > 0 && accountsForWaits(etcd, waits) {
		return nil
	}
	// This rests on etcd's silence, which never gives high confidence.
	h := inferred(medium, "The time was lost between the API server and etcd: in the network, a proxy, or the API server itself.")
	h.Culprit, h.Explains = e.loneServer(waits), meanwhile.Where(fact.MayWaitForStorage)
	if witnesses.Voters == 0 {
		h.Confidence = low
		h.Cite(nil, "the logs do not show how many members there are; one whose log is missing may have been slow")
	}
	h.Cite(waits.Worst(), cmp.Or(h.Culprit, "the API server")+" waited up to "+length(waits.Longest())+" for storage")
	if len(etcd) > 0 {
		h.Cite(etcd.Worst(), "etcd's log covers this time, and its longest call took only "+length(etcd.Longest()))
	} else {
		h.Cite(nil, "etcd's log covers this time, would have logged any such call over 100 ms, and shows nothing to match")
	}
	if h.Culprit != "" {
		h.Cite(nil, "the other API servers were quick meanwhile")
	}
	return h
}

// blameOneServersPath needs no time to be logged as storage's. That other API servers were quick shows that etcd was.
func (e *Episode) blameOneServersPath(slow list) *hypothesis {
	if len(slow) < crowd || e.Filtered || e.During(slow).Has(fact.IsEtcdWork) {
		return nil
	}
	server := e.loneServer(slow)
	if server == "" {
		return nil
	}
	h := inferred(medium, "Only "+server+" was slow, whatever it was asked for. The time was lost on its way to etcd, or in that API server itself.")
	h.Culprit, h.Explains = server, e.During(slow).Where(fact.MayWaitForStorage)
	h.Cite(slow.Worst(), "its requests took up to "+length(slow.Longest())+", and not in any queue, filter or webhook")
	h.Cite(nil, "the other API servers were quick meanwhile")
	// A healthy etcd logs only at each compaction, so its log seems to end that much early.
	const usualSilence = 5 * fact.Minute
	if e.lacksEtcdLog() || !e.Logs.AllEtcdLogged(slow.Start()-usualSilence, slow.Start()) {
		h.Confidence = low
		h.Cite(nil, "without every member's log, the etcd member that it uses may have been slow instead")
	}
	return h
}

func (e *Episode) blameDatastore(run list) *hypothesis {
	statements, errors := run.Where(fact.IsStatement), run.Where(fact.Not(fact.IsStatement))
	h := stated(high, "The SQL database that stands in for etcd gave errors.")
	h.Culprit = instances(run.Where(func(f *fact.Fact) bool { return f.Service == attr.Kine }))
	h.Explains = e.requests().During(run).Where(fact.MayWaitForStorage)
	h.UrgentIf(errors.Times() >= repeatedFailures)
	if len(statements) > 0 {
		h.Summary = "Requests waited for the SQL database that stands in for etcd."
		h.Cite(statements.Worst(), fmt.Sprintf("kine logged %s, the longest %s", words.Count(len(statements), "slow statement"), length(statements.Longest())))
	}
	h.CiteLines(errors, "an error of the datastore's")
	return h
}

func (e *Episode) blameKMS(run list) *hypothesis {
	waits, failures := run.Where(fact.Mostly(fact.OnKMS)), run.Where(fact.Not(fact.Mostly(fact.OnKMS)))
	h := measured(high, kmsSummary)
	h.Culprit = names(run.Where(func(f *fact.Fact) bool { return f.Subject != f.Resource }), fact.BySubject)
	h.UrgentIf(failures.Times() >= repeatedFailures || failures.Has(fact.IsLastWord))
	h.CiteShare(waits, fact.OnKMS, "waiting for the provider")
	switch {
	case failures.Has(fact.Marked(failure.KeyMissing)):
		h.Title = "Stored objects cannot be decrypted"
		h.Summary = "The encryption configuration lacks the key for some stored " + cmp.Or(names(failures, fact.ByResource), "objects") +
			", so every list of them fails."
		h.Advice = "Put the old provider and its key back in the encryption configuration, after the current one, and restart one API server at a time. Do not delete the objects."
		h.CiteLines(failures, "an object could not be decrypted")
	case len(failures) > 0:
		if len(waits) == 0 {
			h.Summary = "Calls to the provider of encryption at rest failed."
		}
		h.CiteLines(failures, "a call to the provider failed")
		// The health check calls the provider too.
		h.Explains = e.Around(failures).Where(func(f *fact.Fact) bool { return fact.IsUnaccounted(f) && f.Resource == "" })
	}
	return h
}

func blameCache(run list) *hypothesis {
	lines, waits := run.Where(fact.Is(fact.Signal)), run.Where(fact.IsRequest)
	h := measured(high, "The API server's watch cache was behind etcd, or was being filled again.")
	h.Culprit = names(run, fact.ByResource)
	// A cache that is being filled turns requests away by design, and their clients try again.
	switch {
	case run.Lasted() >= persistent && run.Times() >= repeatedFailures:
		h.Urgency = arbiter.Urgent
	case len(waits) == 0:
		h.Urgency = arbiter.Harmless
	}
	h.CiteLines(lines, "the cache had to be filled again")
	h.CiteLines(waits, "a request waited for the cache to reach its resourceVersion, and read nothing")
	h.CiteLines(run.Where(fact.IsRefusal), "a request was turned away")
	return h
}
