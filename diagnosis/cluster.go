package diagnosis

import (
	"math"
	"net/http"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/semconv"
)

// An episode is cut at these limits, which bound its memory. Its incidents are joined again afterwards.
const (
	mostFactsInEpisode = 8192
	longestEpisode     = 15 * minute
	// mostCarried is how many stalls that are still under way go on into the next episode.
	mostCarried = 256
)

// settling is how long a start or a clean stop takes.
const settling = 30 * second

// cluster cuts one cluster's facts into episodes, and has each judged.
type cluster struct {
	name string
	// filtered is set when missing spans may only have been filtered out.
	filtered bool
	// usual comes from a first pass over all facts.
	usual   baseline
	metrics metrics
	// These are kept as the facts go by.
	logs     logs
	traffic  traffic
	warnings warnings
	// routineUntil is the end of the latest start or clean stop, in which some complaints mean nothing.
	routineUntil int64
	lastStop     *fact

	// open is the episode so far, which began at opened. reach is the latest end in it.
	open          facts
	opened, reach int64
	recent        recentIncidents
}

func newCluster(name string, options Options, log *incidentLog) *cluster {
	c := &cluster{name: strings.Clone(name), filtered: options.Filtered}
	c.recent.log, c.recent.isLogged = log, c.usual.isLogged
	return c
}

// add takes the facts in order of start.
func (c *cluster) add(f *fact) {
	switch {
	case len(c.open) == 0:
	case f.start > c.reach+calm:
		c.judge()
	case len(c.open) == mostFactsInEpisode || f.start > c.opened+longestEpisode:
		c.cut(f.start)
	}
	if len(c.open) == 0 {
		c.opened = f.start
	}
	c.recent.advance(c.opened)
	if f.kind != signalFact || c.takeSignal(f) {
		c.keep(f)
	}
}

// lingers is how long the trouble that a fact shows may go on unseen. A check runs only so
// often, and an error shows only when somebody asks, so calm between two of those means nothing.
func lingers(f *fact) int64 {
	const probeInterval, checkInterval = 2 * second, 30 * second // beyond calm
	switch {
	case f.signal == evidence.PeerSlow, f.signal == evidence.PeerLost:
		return probeInterval
	case f.kind == signalFact && f.duration() == 0, showsNoSpace(f):
		return checkInterval
	}
	return 0
}

func (c *cluster) keep(f *fact) {
	// The parts of a cluster start and stop in any order, and at first do not find each other.
	isBriefRefusal := f.stall == semconv.StallUnreachable && f.duration() < calm && !failure.GaveUp(f.message)
	if isRoutineMaintenance(f) || isBriefRefusal && f.start <= c.routineUntil {
		return
	}
	f.lingers = lingers(f)
	c.open = append(c.open, f)
	c.reach = max(c.reach, f.end+f.lingers)
}

// takeSignal puts a signal where it belongs, and reports whether that is the episode.
func (c *cluster) takeSignal(f *fact) (isTrouble bool) {
	isFirstStart := f.signal == evidence.Started && !c.logs.ranBefore(f)
	isRoutine := f.start <= c.routineUntil && isUsualAtStartOrStop(f)
	if f.signal == evidence.Served || f.signal == evidence.Refused {
		c.traffic.add(f, c.opened)
	}
	switch {
	case f.signal == evidence.Covered:
		c.logs.add(f, c.opened)
	case isFirstStart:
		c.routineUntil = f.start + settling
	case f.signal == evidence.Stopping:
		c.routineUntil, c.lastStop = f.start+settling, f
	case f.signal == evidence.LeaseLost && c.isStopping(f): // it gave the lease up
	case isUnread(f):
		c.warnings.add(f, isRoutine)
	case isRoutine:
	case isAboutIncidents(f):
		c.recent.addSignal(f)
	default:
		return !isOnlyBackground(f)
	}
	return false
}

// isStopping reports whether the program that wrote a line has just been asked to stop.
func (c *cluster) isStopping(f *fact) bool {
	return c.lastStop != nil && writerOf(c.lastStop) == writerOf(f) && f.start <= c.lastStop.start+settling
}

// isOnlyBackground reports the signals that count in the baseline or the traffic alone.
var isOnlyBackground = isSignal(evidence.Served, evidence.Compacted, evidence.DatabaseSize, evidence.DatabaseQuota, evidence.BecameLeader, evidence.BecameFollower)

// isUsualAtStartOrStop reports what a healthy cluster says while its parts wait for each other.
func isUsualAtStartOrStop(f *fact) bool {
	switch f.signal {
	case evidence.NoLeader, evidence.PeerSlow, evidence.ReadDelayed, evidence.Throttled, evidence.AggregatedAPIFailed, evidence.ProbeFailed,
		evidence.APIUnreachable, evidence.UnreadAlarm:
		return true
	case evidence.StorageFailed:
		return failure.Of(f.message) == failure.Timeout
	case evidence.Refused:
		isBusy := f.status == http.StatusServiceUnavailable || f.status == http.StatusTooManyRequests
		return isBusy && failure.Of(f.message) == failure.Other || failure.Of(f.message) == failure.CacheNotReady
	default:
		return false
	}
}

// cut ends an episode early. A stall that is under way stays, since it also explains what comes next.
func (c *cluster) cut(now int64) {
	underWay := c.open.where(func(f *fact) bool { return f.kind == stallFact && f.end > now })
	c.judge()
	c.open = underWay[:min(len(underWay), mostCarried)]
	c.opened, c.reach = now, c.open.end()
}

func (c *cluster) judge() {
	c.logs.advance(c.open.start())
	e := &episode{facts: c.open, whole: c.open, cluster: c, remarks: map[*fact]string{}}
	c.open, c.reach = nil, 0
	for _, x := range arbitrate(e) {
		incident := c.newIncident(x)
		for _, f := range e.whole.during(x.facts) {
			if remark := e.remarks[f]; remark != "" {
				incident.Evidence = append(incident.Evidence, f.evidence(remark))
			}
		}
		c.recent.log.addTraces(c.recent.add(incident).serial, x.facts)
	}
}

func (c *cluster) finish() {
	c.judge()
	c.recent.advance(math.MaxInt64)
}
