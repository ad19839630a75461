package detect

import (
	"fmt"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/arbiter"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/series"
)

// These sightings are states and not levels: no leader, no answer, no room, and memory that only grows.

func isZero(p evidence.Point) bool { return p.Value == 0 }

func isSet(p evidence.Point) bool { return p.Value > 0 }

func (e *Episode) risesOf(metric evidence.Metric, test func(evidence.Point) bool) (rises []series.Rise) {
	for _, l := range e.Series.Of(metric) {
		rises = append(rises, l.Rises(test)...)
	}
	return rises
}

func (s *Sighting) citeScrapes(what string) {
	r := s.Rises[0]
	text := what + " at " + words.Count(len(r.Shown), "scrape")
	if len(r.Shown) > 1 {
		text += " over " + length(r.Period.End-r.Start)
	}
	s.Evidence = append(s.Evidence, r.Cite(text))
}

// isAtRestart reports a brief rise during which some process of a service was being restarted.
func (e *Episode) isAtRestart(service string, r series.Rise) bool {
	around := period.Period{Start: r.Start - cluster.LongestStart/2, End: r.Period.End + r.Step + persistent} // a leader hands over before it stops
	return r.Period.End-r.Start < cluster.LongestStart && slices.ContainsFunc(e.Series.Of(catalog.StartTime), func(l *series.Line) bool {
		next := e.Series.Restarts(l).From(around.Start)
		// The first is the start that came before the history began.
		return l.Service == service && len(next) > 0 && next[0].Start <= around.End && (next[0].End > next[0].Start || r.Start-next[0].End < 2*fact.Calm)
	})
}

func (e *Episode) sightLeaderless() (found Sightings) {
	for _, group := range together(e.risesOf(evidence.MetricHasLeader, isZero)) {
		s := sight(catalog.EtcdUnavailable, medium, "", group...)
		var others []string
		for _, l := range e.Series.Covering(evidence.MetricHasLeader, s.Period) {
			if l.During(s.Reach()).Level() == 1 {
				others = append(others, l.Who())
			}
		}
		s.citeScrapes(s.Culprit + " had no leader")
		s.Summary, s.Advice = s.Culprit+" had no leader, and could not serve.", e.outageAdvice()
		switch {
		case len(others) > len(group):
			s.Cause, s.Title, s.Advice = catalog.EtcdPeerNetwork, cutOff, cutOffAdvice(s.Culprit)
			s.Summary = s.Culprit + " had no leader while the other members kept one."
			s.Evidence[0].Text += ", while " + listAll(others) + " had one"
			e.citeBeside(s, catalog.PeerBytes)
		case len(group) > 1:
			s.Culprit = ""
		}
		// One scrape can catch an ordinary election.
		s.IsWeak = len(group[0].Shown) < 2 && !e.hadVictims(s.Reach()) || e.isAtRestart(attr.Etcd, group[0])
		s.Urgency, found = arbiter.Urgent, append(found, s)
	}
	return found
}

// sightElections needs most members to count a change. One that counts alone has only found its old leader again.
func (e *Episode) sightElections() (found Sightings) {
	for _, group := range together(e.risesOf(catalog.LeaderChanges, isSet)) {
		if 2*len(group) <= len(e.Series.Of(catalog.LeaderChanges)) || e.isAtRestart(attr.Etcd, group[0]) {
			continue
		}
		s := sight(catalog.EtcdLeaderChange, medium, "etcd changed its leader. The history does not show whether that was on purpose.", group...)
		changes := int(group[0].Shown.Events())
		s.Evidence = append(s.Evidence, group[0].Cite("each of "+s.Culprit+" saw "+words.Count(changes, "change")+" of leader"))
		s.UrgentIf(changes >= repeatedFailures)
		s.Culprit, found = "", append(found, s)
	}
	return found
}

func (e *Episode) sightAbsences() (found Sightings) {
	isLasting := func(r series.Rise) bool {
		lasted := r.Period.End - r.Start
		return lasted >= cluster.LongestStart || r.Period.End == r.Line.End() && lasted >= persistent
	}
	for _, r := range slices.DeleteFunc(e.risesOf(catalog.Up, isZero), func(r series.Rise) bool { return !isLasting(r) }) {
		s := sight(catalog.Unknown, low, r.Who()+" did not answer Prometheus. It was down or stuck, or only the path to it was.", r)
		s.Title, s.Advice, s.Urgency = "No answer to scrapes", "Check that it runs, and read the end of its log, with "+e.howToRead(r.Service)+".", arbiter.Urgent
		s.citeScrapes(r.Who() + " gave no answer")
		missedIt := func(l *series.Line) bool {
			return e.Members.NameOf(l.Name) == r.Instance && l.During(r.Period).Events() >= ManyRefusals
		}
		if at := slices.IndexFunc(e.Series.Of(catalog.PeerFailures), missedIt); at >= 0 && r.Service == attr.Etcd {
			s.Cause, s.Title, s.Confidence = catalog.EtcdUnavailable, "An etcd member is down", high
			s.Summary = "A member answered neither Prometheus nor its peers, which leaves the cluster nearer to losing its quorum."
			s.Evidence = append(s.Evidence, e.Series.Compare(e.Series.Of(catalog.PeerFailures)[at:at+1], r.Who(), r.Period, r.Start))
		}
		found = append(found, s)
	}
	for _, group := range together(e.risesOf(evidence.MetricAPIServiceDown, isSet)) {
		s := sight(catalog.AggregatedAPI, high, "The API server's check of an aggregated API failed, so it refused the requests for that.", group...)
		s.Culprit, s.IsWeak = group[0].Name, e.isAtRestart(attr.APIServer, group[0])
		s.citeScrapes(s.Culprit + " was unavailable")
		s.UrgentIf(isLasting(group[0]))
		found = append(found, s)
	}
	return found
}

func (e *Episode) sightFullDatabase() (found Sightings) {
	var rises []series.Rise
	for _, size := range e.Series.Of(evidence.MetricDatabaseBytes) {
		quota := e.Series.Beside(size, evidence.MetricQuotaBytes)
		rises = append(rises, size.Rises(func(p evidence.Point) bool {
			limit := quota.During(period.Period{Start: p.Start, End: p.End}).Level()
			return limit > 0 && p.Value >= cluster.NearlyFull*limit
		})...)
	}
	for _, group := range together(rises) {
		s := sight(catalog.EtcdQuota, medium, "etcd's database was within 5% of its quota, at which it refuses every write.", group...)
		s.Urgency, s.Advice, s.Evidence = arbiter.Urgent, e.quotaAdvice(), []fact.Citation{e.compare(s, s.Period)}
		e.citeBeside(s, evidence.MetricQuotaBytes)
		found = append(found, s)
	}
	for _, r := range e.risesOf(evidence.MetricAlarms, isSet) {
		if r.Name == "CORRUPT" {
			s := sight(catalog.EtcdCorruption, medium, "etcd raised its CORRUPT alarm. The gauge can stay up after the alarm is disarmed.", r)
			s.Urgency, s.Culprit = arbiter.Urgent, ""
			s.citeScrapes(r.Who() + " showed the alarm")
			found = append(found, s)
		}
	}
	return found
}

// sightMemoryGrowth looks at the end of each run. Any server grows as it fills its caches, so growth alone shows nothing.
func (e *Episode) sightMemoryGrowth() (found Sightings) {
	for _, resident := range e.Series.Of(catalog.Resident) {
		from := int64(0)
		for _, restart := range append(e.Series.Restarts(resident), period.Period{Start: resident.End()}) {
			run := period.Period{Start: from, End: restart.Start}
			if s := e.blameMemoryGrowth(resident, run, restart.End); s != nil {
				found = append(found, s)
			}
			from = restart.End
		}
	}
	return found
}

// blameMemoryGrowth takes one run. next is the first scrape of the following one, or 0.
func (e *Episode) blameMemoryGrowth(resident *series.Line, run period.Period, next int64) *Sighting {
	// The live heap is only a part of a process, and so grows by a larger factor.
	const residentFactor, heapFactor = 1.5, 2
	r, hasGrown := growthOf(resident, run, residentFactor)
	if heap := e.Series.Beside(resident, catalog.LiveHeap); heap != nil && !hasGrown {
		r, hasGrown = growthOf(heap, run, heapFactor)
	}
	own := e.Inventory.Writer(&fact.Fact{Service: resident.Service, Instance: resident.Instance})
	if !hasGrown || next > 0 && cluster.HasStopped(own, next) {
		return nil
	}
	s := sight(catalog.MemoryGrowth, high, "", r)
	grew := fmt.Sprintf("%s on %s rose from %s to %s in %s", r.Words, r.Who(), r.Figure(r.Shown[0].Value), r.Figure(r.Shown[len(r.Shown)-1].Value), length(s.End-s.Start))
	s.Urgency, s.Evidence = arbiter.Urgent, []fact.Citation{r.Cite(grew)}
	end := period.Period{Start: r.Shown[len(r.Shown)-2].End + 1, End: s.End}
	strain := e.strainAt(resident, end, s.Start)
	s.Evidence = append(s.Evidence, strain...)
	switch {
	case next == 0 && len(strain) == 0:
		return nil
	case next == 0:
		s.Summary = "Its memory kept growing, and it is now short of room."
	case len(strain) > 0:
		s.Summary = "Its memory kept growing until it was short of room, and then it restarted."
	case e.restartedInTurn(resident, next):
		return nil
	default:
		s.Confidence, s.Summary = medium, "Its memory kept growing until it restarted. The history does not show whether it was killed for that."
	}
	if next > 0 {
		s.End = next
		s.Evidence = append(s.Evidence, r.Cite("a new process answered at "+period.At(next).Format("15:04:05")))
	}
	e.citeWhatGrew(s)
	return s
}

// growthOf finds a rise that went on to the end of a run: each third of it is clearly above the one before.
func growthOf(l *series.Line, run period.Period, factor float64) (r series.Rise, hasGrown bool) {
	// The first scrapes of a run see it fill its caches, and a collection can free a tenth at any time.
	const warmUp, noise = 30 * fact.Second, 0.1
	points := l.During(period.Period{Start: run.Start + warmUp, End: run.End})
	if len(points) < 3 {
		return r, false
	}
	lowest, last := slices.MinFunc(points, func(a, b evidence.Point) int { return int(a.Value - b.Value) }).Value, points[len(points)-1].Value
	step := noise * (last - lowest)
	for n, p := range points {
		if p.Value <= lowest+2*step {
			r.Shown = points[n:]
		}
	}
	third := len(r.Shown) / 3
	if third == 0 || last < factor*lowest {
		return r, false
	}
	early, middle, late := r.Shown[:third].Level(), r.Shown[third:len(r.Shown)-third].Level(), r.Shown[len(r.Shown)-third:].Level()
	r.Line, r.Period = l, period.Period{Start: r.Shown[0].End, End: points[len(points)-1].End}
	return r, middle >= early+step/2 && late >= middle+step/2
}

// strainAt words the signs that a process had run out of room.
func (e *Episode) strainAt(process *series.Line, end period.Period, since int64) (signs []fact.Citation) {
	// Go collects about once a minute in a calm server, and without pause near its limit.
	const nearLimit, thrashing, farMore = 0.9, 1, 10
	heap, limit := e.Series.Beside(process, catalog.LiveHeap), e.Series.Beside(process, catalog.HeapLimit).During(end).Level()
	if limit > 0 && heap.During(end).Level() >= nearLimit*limit {
		signs = append(signs, heap.Cite("the live heap reached "+heap.Figure(heap.During(end).Level())+", with a GOMEMLIMIT of "+heap.Figure(limit)))
	}
	if collections := e.Series.Beside(process, catalog.Collections); collections.During(end).Level() >= max(thrashing, farMore*collections.Before(since).Level()) {
		signs = append(signs, e.Series.Compare([]*series.Line{collections}, "", end, since))
	}
	for _, kills := range e.Series.Of(catalog.MemoryKills) {
		if kills.Instance == process.Instance && kills.During(period.Period{Start: end.End, End: end.End + 2*kills.Step}).Events() > 0 {
			signs = append(signs, kills.Cite("the kernel of its host then killed a process for want of memory"))
		}
	}
	return signs
}

// restartedInTurn reports a rollout: every other instance of the service restarted at about that time too.
func (e *Episode) restartedInTurn(process *series.Line, at int64) bool {
	const longestRollout = 30 * fact.Minute
	others := slices.DeleteFunc(slices.Clone(e.Series.Of(catalog.StartTime)), func(l *series.Line) bool { return l.Service != process.Service || l.Instance == process.Instance })
	stayed := func(l *series.Line) bool {
		return e.Series.Restarts(l).Overlap(at-longestRollout, at+longestRollout) == 0
	}
	return len(others) > 0 && !slices.ContainsFunc(others, stayed)
}

// citeWhatGrew names the resource of which most more objects were made than before.
func (e *Episode) citeWhatGrew(s *Sighting) {
	var most *series.Line
	mostMore := float64(ManyRefusals)
	for _, l := range e.Series.Of(catalog.Creations) {
		during := l.During(s.Period)
		if more := during.Events() * (1 - 2*l.Before(s.Start).Median()/max(during.Level(), 1e-9)); more > mostMore && !kube.IsReview(l.Name) {
			most, mostMore = l, more
		}
	}
	if most != nil {
		s.Evidence = append(s.Evidence, most.Cite(fmt.Sprintf("meanwhile clients created %s %s through %s, far more than before",
			words.Number(int(most.During(s.Period).Events())), most.Name, most.Who())))
	}
}
