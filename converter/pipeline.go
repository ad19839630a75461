package converter

import (
	"maps"
	"math"
	"slices"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/inventory"
	"github.com/hindspan/hindspan/converter/internal/join"
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/scan"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/tally"
	"github.com/hindspan/hindspan/evidence"
)

// joinBudget is the memory that all clusters' joins may take together, by the records' own estimate.
const joinBudget = 150 << 20

// pipeline takes records to traces and signals. It is the same for complete
// logs and for live ones; a driver feeds it and tells it the time.
//
// That time is on the driver's own clock, on which every record has an arrival.
// For complete logs it is the time in the logs, and a record arrives when it ends.
type pipeline struct {
	pace      pace
	scanner   *scan.Scanner
	outbox    outbox
	inventory *inventory.Builder
	// offsets is what the driver knows of the logs' clocks.
	offsets clock.Offsets

	// tally takes the signals that the joins have no use for.
	tally tally.Tally
	// requests and joins have an entry for each cluster.
	requests map[string]*tally.Requests
	joins    map[string]*join.Engine
	// passed is as in [join.Horizon]. Only a driver that is catching up on a backlog sets it.
	passed int64
	// held counts the records in the joins, and meanSize is the size of recent ones.
	held     int
	meanSize int64

	// summary holds what is counted as it happens. describe adds the rest.
	summary    Summary
	overloaded bool
}

// pace is how long a driver's records must wait for each other.
type pace struct {
	// copyWait is how long a record waits for a fuller copy, requestWait how long a request waits for etcd's records.
	copyWait, requestWait int64
	// maxHeld is the most records that may wait.
	maxHeld int
	isLive  bool
	// reached returns the time that all of a cluster's API server logs have passed.
	reached func(cluster string) int64
}

func newPipeline(options Options, consume Consumer, pace pace, sink inventory.Sink) *pipeline {
	builder := &inventory.Builder{Location: options.Timezone, Sink: sink}
	if !options.NotAfter.IsZero() {
		builder.NotAfter = options.NotAfter.UnixNano()
	}
	return &pipeline{
		pace:      pace,
		inventory: builder,
		scanner:   &scan.Scanner{Inventory: builder, WantsSignals: options.Signals != nil},
		outbox:    outbox{consumeTraces: consume, consumeSignals: options.Signals},
		requests:  map[string]*tally.Requests{},
		joins:     map[string]*join.Engine{},
	}
}

// decode unpacks a record and puts it on the true clock. It is safe for concurrent use.
func decode(packed string, lane *clock.Lane) *record.Record {
	r := record.Decode(packed)
	r.Origin, r.Moved = lane.Origin, lane.Moved
	r.Start = lane.UTC(r.End()) - r.Duration
	if r.Origin.OwnIDs {
		r.ID = uint64(record.Hash(r.ID).Text(r.Origin.Cluster))
	}
	return r
}

// skipUndated reports a record whose year is not known. Every log has a start and a period, which are no loss.
func (p *pipeline) skipUndated(r *record.Record) {
	if kind := r.Signal(); kind == evidence.Crashed || kind == evidence.Fatal || kind != evidence.Started && kind != evidence.Covered && !r.IsEvidenceOnly() {
		p.scanner.Problems.Add(record.Problem{Flaw: record.NoYear, File: r.Origin.Given, Line: r.Line})
	}
}

// add puts a record in its cluster's join.
func (p *pipeline) add(item join.Item) {
	const recordsInMean = 64
	r := item.Record
	switch {
	case r.Calls != nil:
		p.count(r)
		return
	case r.IsEvidenceOnly():
		p.tally.Add(r, p.outbox.addSignal)
		return
	case p.requests[r.Origin.Cluster] != nil:
		p.requests[r.Origin.Cluster].Answered(item.AuditID())
	}
	engine := p.joins[r.Origin.Cluster]
	if engine == nil {
		engine = &join.Engine{Residual: p.offsets.Residual, Admitted: p.admitted, Unplaced: p.outbox.addEvent}
		p.joins[r.Origin.Cluster] = engine
	}
	engine.Add(item)
	p.held++
	p.meanSize += (r.Size() - p.meanSize) / recordsInMean
}

// count takes a batch of requests. In complete logs, its time is also the clock by which unanswered requests are given up.
func (p *pipeline) count(batch *record.Record) {
	requests := p.requests[batch.Origin.Cluster]
	if requests == nil {
		requests = new(tally.Requests)
		p.requests[batch.Origin.Cluster] = requests
	}
	if signal, hasRequests := requests.Add(batch); hasRequests {
		p.outbox.addSignal(signal)
	}
	if !p.pace.isLive {
		p.addUnanswered(requests.Decide(func(*record.Origin) int64 { return batch.End() }, p.inventory.EndOfAuditLog))
	}
}

// giveUpOnAnswers takes the time that each audit log has reached.
func (p *pipeline) giveUpOnAnswers(reached tally.Clock) {
	for _, cluster := range slices.Sorted(maps.Keys(p.requests)) {
		p.addUnanswered(p.requests[cluster].Decide(reached, p.inventory.EndOfAuditLog))
	}
}

func (p *pipeline) addUnanswered(all []tally.Unanswered) {
	for _, request := range all {
		p.outbox.addSignal(request.Counted)
		if request.Hung != nil {
			p.summary.Records++
			p.outbox.addTraces([]layout.Tree{join.Alone(request.Hung)})
		}
	}
}

// admitted is told of each record that is not a copy of another.
func (p *pipeline) admitted(r *record.Record) {
	if r.Incomplete {
		p.scanner.Problems.Add(record.Problem{Flaw: record.PartlyKept, File: r.Origin.Given, Line: r.Line})
	}
	p.scanner.Halves.NoteConverted(r)
	if r.IsSlowWork() {
		p.summary.Records++
	}
	if r.Signal() != "" {
		p.outbox.addEvent(r)
	}
}

// load is how full the joins are. At 1 they are full.
func (p *pipeline) load() float64 {
	return max(float64(p.held)*float64(p.meanSize)/joinBudget, float64(p.held)/float64(p.pace.maxHeld))
}

// advance moves to the outbox what has waited long enough.
func (p *pipeline) advance(now int64) { p.releaseOlderThan(now, math.MaxInt64) }

// releaseOlderThan is advance with a limit on how long anything may wait.
func (p *pipeline) releaseOlderThan(now, longestWait int64) {
	p.settle(func(cluster string) join.Horizon {
		return join.Horizon{
			Admit:       now - min(p.pace.copyWait, longestWait),
			Requests:    now - min(p.pace.requestWait, longestWait),
			Calls:       now - min(p.pace.requestWait+join.Window, longestWait),
			LogsReached: p.pace.reached(cluster),
			Passed:      p.passed,
		}
	})
}

// relieve makes room if the joins are full: the oldest records leave without waiting, until half is free.
func (p *pipeline) relieve(now int64) {
	const shortestWait = stamp.Second / 4
	if p.load() <= 1 {
		return
	}
	p.overloaded = true
	for wait := join.Window / 2; wait >= shortestWait; wait /= 4 {
		p.releaseOlderThan(now, wait)
		if p.load() <= 0.5 {
			return
		}
	}
	p.releaseOlderThan(now, 0)
}

// flush moves everything to the outbox.
func (p *pipeline) flush() {
	p.settle(func(string) join.Horizon { return join.EndOfInput })
	p.giveUpOnAnswers(func(*record.Origin) int64 { return math.MaxInt64 })
}

func (p *pipeline) settle(horizon func(cluster string) join.Horizon) {
	p.tally.Flush(p.outbox.addSignal)
	p.held = 0
	for _, cluster := range slices.Sorted(maps.Keys(p.joins)) {
		engine := p.joins[cluster]
		p.outbox.addTraces(engine.Settle(horizon(cluster)))
		p.held += engine.Held()
		if p.pace.isLive { // a live diagnosis keeps each message for the sake of one cluster
			p.outbox.closeTraces()
		}
	}
}

// describe returns the summary so far.
func (p *pipeline) describe() Summary {
	s := p.summary
	s.Notices = slices.Clone(s.Notices)
	lanes := p.inventory.Lanes()
	s.Traces, s.Spans = s.Traces+p.outbox.sentTraces, s.Spans+p.outbox.sentSpans
	s.Lines, s.Skipped = p.scanner.Lines, skipped(&p.scanner.Problems)
	for _, cluster := range slices.Sorted(maps.Keys(p.joins)) {
		counts := p.joins[cluster].Counts
		s.addCounts(counts)
		s.noteUnplaced(counts)
		if p.inventory.Location != nil {
			s.noteDoubtfulZone(counts)
		}
	}
	if p.overloaded {
		s.note(NoticeOverloaded, "", "more records were waiting at once than the limit allows, so some left without being joined; none was lost")
	}
	s.noteCorrections(p.offsets.Corrections)
	s.noteGuessedZones(lanes)
	s.noteSilences(lanes)
	s.noteNoOverlap(lanes)
	return s
}
