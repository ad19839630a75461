package detect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/series"
)

// bound says from which level one metric shows a cause. Levels are in the metric's unit, and are means over a scrape.
type bound struct {
	metric evidence.Metric
	cause  catalog.Cause
	// from is the level at which it is a sighting, and grave that at which it needs action if it lasts.
	from, grave float64
	confidence  arbiter.Confidence
	summary     string
	// blamesSubject is set if the culprit is the series' subject, and blamesNobody if its process is only a victim.
	blamesSubject, blamesNobody bool
	// needsVictims is set if it does harm only sometimes. It is then weak unless an API server was slow meanwhile.
	needsVictims bool
	// holds, if set, rules out a rise's look-alikes.
	holds func(*Episode, series.Rise) bool
	// beside lists other metrics of the process that are worth a line of evidence.
	beside []evidence.Metric
}

const (
	// sickSync is etcd's own limit for the 99th percentile. A disk whose mean is there misses it by far.
	sickSync = 0.010
	// slowStorage is several times what a healthy etcd takes for a write, even across zones.
	slowStorage = 0.05
	// slowStep is the length from which the API server traces a request.
	slowStep = 0.5
	// lasting is how long a grave level must last to need action. A lease can be lost in that time.
	lasting = 15 * fact.Second
	// fewestEvents is how many observations or failures a rise needs. One slow call on an idle server is its whole mean.
	fewestEvents = 5
)

var starvedBeside = []evidence.Metric{catalog.CPUTime, evidence.MetricSyncTime}

var bounds = []bound{
	{metric: evidence.MetricSyncTime, cause: catalog.EtcdDisk, from: sickSync, grave: 2 * sickSync, confidence: high,
		summary: "etcd's disk was slow to sync, and every write waits for that.", beside: []evidence.Metric{catalog.IOPressure}},
	// etcd's limit for the 99th percentile of commits is 25 ms, but a large database makes them longer on a good disk too.
	{metric: evidence.MetricCommitTime, cause: catalog.EtcdDisk, from: 0.1, grave: 0.25, confidence: medium, needsVictims: true,
		summary: "etcd was slow to commit its database to disk."},
	{metric: catalog.DiskWriteTime, cause: catalog.EtcdDisk, from: 0.05, grave: 0.05, confidence: medium, needsVictims: true, holds: (*Episode).hasNoSyncs,
		summary: "A disk of a control-plane host was slow. The history has no fsyncs of etcd's, which would show whether etcd uses it."},
	{metric: catalog.IOPressure, cause: catalog.EtcdDisk, from: 0.25, grave: 0.25, confidence: medium, needsVictims: true, holds: (*Episode).hasNoSyncs,
		summary: "All work on a control-plane host waited for I/O. The history has no fsyncs of etcd's, which would show whether etcd did."},
	// No network within a region has such a mean.
	{metric: evidence.MetricPeerRoundTripTime, cause: catalog.EtcdPeerNetwork, from: 0.05, grave: 0.1, confidence: medium, needsVictims: true, blamesNobody: true,
		holds: (*Episode).isLinksOwn, summary: "Round trips between etcd's members were slow, and no member shows a lack of CPU."},
	// Serving etcd's /metrics needs only a CPU, and takes about 10 ms.
	{metric: catalog.ScrapeTime, cause: catalog.HostStarved, from: 0.1, grave: 0.1, confidence: medium, needsVictims: true, holds: (*Episode).wasKeptWaiting,
		summary: "etcd was slow even at serving its metrics, which needs only a CPU, and got no more CPU time than before.", beside: starvedBeside},
	// Kubernetes' own alert for throttling is at a quarter. A tenth of stolen time or of stalls on memory is felt by anything that runs.
	{metric: catalog.Throttling, cause: catalog.HostStarved, from: 0.25, grave: 0.25, confidence: high, needsVictims: true,
		summary: "The process was being throttled by a CPU limit."},
	{metric: catalog.Steal, cause: catalog.HostStarved, from: 0.1, grave: 0.1, confidence: medium, needsVictims: true,
		summary: "The hypervisor kept the host's CPUs from running."},
	{metric: catalog.CPUPressure, cause: catalog.HostStarved, from: 0.5, grave: 0.5, confidence: medium, needsVictims: true,
		summary: "Work on the host waited for a CPU."},
	{metric: catalog.MemoryPressure, cause: catalog.HostStarved, from: 0.1, grave: 0.1, confidence: medium, needsVictims: true,
		summary: "All work on the host waited for memory."},
	{metric: evidence.MetricSQLTime, cause: catalog.SQLDatastore, from: 2 * slowStorage, grave: slowStep, confidence: high,
		summary: "The SQL database that stands in for etcd was slow."},
	{metric: catalog.StorageTime, cause: catalog.Storage, from: slowStorage, grave: 2 * slowStorage, confidence: medium, blamesNobody: true,
		summary: "The API server waited for storage. The history does not show why."},
	// A call that fails every ten seconds is no accident.
	{metric: catalog.WebhookFailures, cause: catalog.Webhook, from: 0.1, grave: 0.1, confidence: high, blamesSubject: true,
		summary: "Calls to an admission webhook failed, and their requests were refused."},
	{metric: evidence.MetricWebhookTime, cause: catalog.Webhook, from: slowStep, grave: slowStep, confidence: high, blamesSubject: true,
		holds: (*Episode).isSlowAlone, summary: "Requests waited for an admission webhook, not for etcd."},
	{metric: evidence.MetricConversionTime, cause: catalog.Webhook, from: slowStep, grave: slowStep, confidence: medium, blamesSubject: true,
		holds: (*Episode).isSlowAlone, summary: "Requests waited for a conversion webhook."},
	{metric: evidence.MetricKMSTime, cause: catalog.KMS, from: slowStep, grave: slowStep, confidence: medium, blamesSubject: true, summary: kmsSummary},
	{metric: evidence.MetricAuthenticationTime, cause: catalog.Authentication, from: slowStep / 2, grave: slowStep, confidence: medium, blamesNobody: true,
		holds: (*Episode).isSlowAlone, summary: "Requests waited for authentication."},
	{metric: evidence.MetricAuthorizationTime, cause: catalog.Authorization, from: slowStep / 2, grave: slowStep, confidence: medium, blamesNobody: true,
		holds: (*Episode).isSlowAlone, summary: "Requests waited for authorization."},
	{metric: evidence.MetricQueueTime, cause: catalog.Queueing, from: slowStep, grave: slowStep, confidence: medium, blamesSubject: true, summary: queueingSummary},
	{metric: evidence.MetricQueueRefusals, cause: catalog.Queueing, from: 1, grave: 1, confidence: medium, blamesSubject: true,
		summary: "A priority level of the API server was full, and refused requests."},
	// A busy cluster has a conflict or two a second, on all its pods together.
	{metric: catalog.Conflicts, cause: catalog.WriteConflict, from: 10, grave: 10, confidence: medium, blamesSubject: true,
		summary: "Many writes were refused because their object had changed. The audit log would name the object and the clients."},
	{metric: catalog.Failures, cause: catalog.Unknown, from: 0.2, grave: 0.2, confidence: low, blamesNobody: true, holds: (*Episode).isBeyondObjective,
		summary: "Requests failed, and the history does not show why."},
	{metric: catalog.RequestTime, cause: catalog.Unknown, from: slowStep / 2, grave: slowStep, confidence: low, blamesNobody: true,
		summary: "Requests were slow, and the history does not show why."},
}

const askForLogs = "Run hindspan again with the logs of etcd and the API server, and the audit log, for this time."

func (e *Episode) sightingsOf(b *bound) (found Sightings) {
	var rises []series.Rise
	for _, l := range e.Series.Of(b.metric) {
		for _, r := range l.Rises(func(p evidence.Point) bool { return series.Level(p) >= b.from }) {
			isCounted := l.Form == catalog.Histogram && l.Subject != evidence.SubjectMember || l.Unit == catalog.PerSecond
			if (!isCounted || r.Shown.Events() >= fewestEvents) && (b.holds == nil || b.holds(e, r)) {
				rises = append(rises, r)
			}
		}
	}
	for _, group := range together(rises) {
		s := sight(b.cause, b.confidence, b.summary, group...)
		s.Evidence = append(s.Evidence, e.compare(s, s.Period))
		s.UrgentIf(slices.ContainsFunc(group, b.wasGrave))
		// One slow scrape or probe may be chance.
		isBrief := s.End-s.Start < lasting || b.metric == evidence.MetricPeerRoundTripTime && len(group[0].Shown) < 2
		s.IsWeak = b.needsVictims && (isBrief || !e.hadVictims(s.Period))
		b.word(s.Hypothesis, group[0].Name)
		e.citeTrend(s)
		for _, metric := range b.beside {
			e.citeBeside(s, metric)
		}
		found = append(found, s)
	}
	return found
}

func (b *bound) word(h *hypothesis, subject string) {
	switch {
	case b.blamesSubject:
		h.Culprit = subject
	case b.blamesNobody:
		h.Culprit = ""
	}
	if b.cause.Row().IsVague {
		h.Advice = askForLogs
	}
}

func (b *bound) wasGrave(r series.Rise) bool {
	var total int64
	for _, p := range r.Shown {
		if series.Level(p) >= b.grave {
			total += max(p.End-p.Start, r.Step)
		}
	}
	// Scrapes come a little early at times. Refusals need no length: client-go gives up after ten.
	return total >= lasting-fact.Second || b.metric == catalog.WebhookFailures && r.Shown.Events() >= ManyRefusals
}

// citeTrend says so if each third of a sighting was much worse than the one before.
func (e *Episode) citeTrend(s *Sighting) {
	const muchWorse, fewestPoints = 1.3, 9
	r := s.Rises[0]
	third := len(r.Shown) / 3
	early, middle, late := r.Shown[:third].Level(), r.Shown[third:2*third].Level(), r.Shown[2*third:].Level()
	if len(r.Shown) >= fewestPoints && middle > muchWorse*early && late > muchWorse*middle {
		s.Summary += " It kept getting worse."
		s.Evidence = append(s.Evidence, r.Cite(fmt.Sprintf("on %s it was %s, %s and %s in each third of this time", r.Who(), r.Figure(early), r.Figure(middle), r.Figure(late))))
	}
}

// anyAbove reports whether some line of a metric had a mean of at least a level in a period.
func (e *Episode) anyAbove(metric evidence.Metric, level float64, p period.Period) bool {
	return slices.ContainsFunc(e.Series.Of(metric), func(l *series.Line) bool { return l.During(p).Level() >= level })
}

func (e *Episode) hadVictims(p period.Period) bool {
	return e.anyAbove(catalog.StorageTime, slowStorage/2, p) || e.anyAbove(catalog.RequestTime, 2*slowStorage, p) || e.anyAbove(catalog.LateHeartbeats, 1, p)
}

// hasNoSyncs lets a host's disks speak only where etcd's own fsyncs, which are the surer word, are missing.
func (e *Episode) hasNoSyncs(r series.Rise) bool {
	return len(e.Series.Beside(r.Line, evidence.MetricSyncTime).During(r.Period)) == 0
}

// isSlowAlone rules out an API server that was slow at everything, as when it is short of CPU.
func (e *Episode) isSlowAlone(r series.Rise) bool {
	return e.Series.Beside(r.Line, catalog.StorageTime).During(r.Period).Level() < slowStorage/2 || r.Shown.Level() >= 4*slowStep
}

func (e *Episode) isBeyondObjective(r series.Rise) bool {
	const objective = 0.01 // Kubernetes' own, for availability
	return r.Shown.Events() >= objective*e.Series.Beside(r.Line, catalog.RequestTime).During(r.Period).Events()
}

// wasKeptWaiting takes slow scrapes of etcd. A member that is merely busy uses more CPU, and a slow Prometheus is slow for all members.
func (e *Episode) wasKeptWaiting(r series.Rise) bool {
	const farSlower, busier = 4, 1.2
	level, cpu := r.Shown.Level(), e.Series.Beside(r.Line, catalog.CPUTime)
	isAlike := func(other *series.Line) bool {
		return other != r.Line && other.Service == attr.Etcd && farSlower*other.During(r.Widen(r.Period)).Median() > level
	}
	didAnswer := e.Series.Beside(r.Line, catalog.Up).During(r.Period).Level() == 1
	return r.Service == attr.Etcd && didAnswer && level >= farSlower*r.Before(r.Start).Calm() && len(r.Before(r.Start)) > 0 &&
		!slices.ContainsFunc(e.Series.Of(r.Metric), isAlike) && cpu != nil && cpu.During(r.Period).Level() <= busier*cpu.Before(r.Start).Median() &&
		e.Series.Beside(r.Line, evidence.MetricSyncTime).During(r.Period).Median() < sickSync
}

// isLinksOwn takes slow round trips. A member that is starved or cut off raises them too, and etcd smooths them over its next probes.
func (e *Episode) isLinksOwn(r series.Rise) bool {
	const smoothing, slowScrape = 90 * fact.Second, 0.1
	around := period.Period{Start: r.Start - smoothing, End: r.Period.End}
	wasSlow := func(l *series.Line) bool {
		return l.Service == attr.Etcd && slices.ContainsFunc(l.During(around), func(p evidence.Point) bool { return p.Value >= slowScrape })
	}
	lostLeader := func(l *series.Line) bool { return len(l.During(around)) > 0 && l.During(around).Level() < 1 }
	isLong := r.Period.End-r.Start > onset // which one slow scrape does not explain
	return isLong || !slices.ContainsFunc(e.Series.Of(catalog.ScrapeTime), wasSlow) && !slices.ContainsFunc(e.Series.Of(evidence.MetricHasLeader), lostLeader) &&
		!e.anyAbove(catalog.LateHeartbeats, 0.1, around) && !e.anyAbove(catalog.LeaderChanges, 1e-9, around)
}

// blameTotals serves dumps that come with no logs and no history. It holds their totals to the same bounds.
func (e *Episode) blameTotals() (found []*hypothesis) {
	// One in a hundred is how often etcd's and Kubernetes' objectives allow a miss.
	const objective = 0.01
	for n := range bounds {
		b := &bounds[n]
		for _, r := range e.Metrics.Of(b.metric) {
			h := inferred(min(b.confidence, medium), b.summary+" Totals do not show when.")
			h.Culprit = e.MemberOf(r)
			b.word(h, r.Subject)
			all := cmp.Or(e.Metrics.Beside(r, evidence.MetricWebhookTime, r.Subject), e.Metrics.Beside(r, catalog.RequestTime, ""))
			switch isHistogram := r.Total > 0; {
			case isHistogram && r.Count >= fewestEvents && float64(r.Mean()) >= b.from*1e9:
				h.Evidence = []fact.Citation{{Text: fmt.Sprintf("%s has a mean of %s over %s", strings.TrimSuffix(r.Metric.Name()+" for "+r.Subject, " for "), length(r.Mean()), words.Count(r.Count, "observation")), File: r.File, Line: r.Line}}
			case isHistogram && !b.needsVictims && r.Slow >= ManyRefusals && fact.AtLeast(r.Slow, objective, r.Count):
				h.Evidence = []fact.Citation{e.Cite(r)}
			case catalog.RowOfMetric(b.metric).Form == catalog.Counter && r.Count >= ManyRefusals && fact.AtLeast(r.Count, objective, all):
				h.Evidence = []fact.Citation{{Text: r.Metric.Name() + " counts " + words.Count(r.Count, "failure"), File: r.File, Line: r.Line}}
			default:
				continue
			}
			if b.holds != nil && r.Service == attr.APIServer && r.Total > 0 && len(found) > 0 {
				h.Confidence = low // an API server that is short of CPU is slow at everything
			}
			switch at := slices.IndexFunc(found, func(cause *hypothesis) bool { return cause.Cause == b.cause || Produces(cause.Cause, b.cause) }); {
			case at >= 0 && found[at].Cause == b.cause:
				found[at].Culprit = strings.Join(slices.Compact(slices.Sorted(strings.SplitSeq(found[at].Culprit+", "+h.Culprit, ", "))), ", ")
				found[at].Evidence = append(found[at].Evidence, h.Evidence...)
			case at < 0:
				found = append(found, e.as(b.cause, h))
			}
		}
	}
	return found
}

// HasOnlyDumps reports a cluster of which nothing has a time.
func HasOnlyDumps(c *cluster.Cluster) bool {
	hasObservations := func(r *cluster.Reading) bool { return r.Count > 0 }
	return !c.HasTimes && c.End() == 0 && !c.Usual.HasSlowWork &&
		slices.ContainsFunc(c.Metrics.Of(evidence.MetricSyncTime, catalog.StorageTime, catalog.RequestTime), hasObservations)
}
