package join

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// work is one request to etcd.
type work struct {
	layout.Span
	layout.Work
	arrived int64
	// joined is set once it is under a request. decided is set once it never
	// will be, because a link names it as a trace of its own.
	joined, decided, linked bool
	// wanted is set while a request that is not yet due could claim it.
	wanted, absorbed bool
}

func newWork(r *record.Record, call etcdlog.Call, arrived int64) *work {
	w := &work{Span: layout.Span{Kind: layout.Request, Record: r, Start: r.Start, End: r.End()}, arrived: arrived}
	w.Etcd, w.Call = &w.Work, call
	switch r.Kind {
	case record.KindEtcdTrace:
		w.Kind, w.Trace = layout.Trace, r
	case record.KindEtcdWarning:
		w.Warning = r
	default:
		w.Stats = r
	}
	return w
}

func (w *work) isReadRound() bool { return w.Operation == "linearizableReadLoop" }

// applyOnly reports a write of which only the last part, after raft, was logged.
func (w *work) applyOnly() bool { return w.Trace == nil && w.Stats == nil && !w.ReadOnly }

func (w *work) joinable() bool {
	return !w.Replica && (w.Operation == "range" || w.Operation == "transaction" || w.Operation == "lease_grant")
}

// mergeWork folds stats and warnings into the traces of the same requests. Other
// requests interleave in the log, so only their times and keys can tell.
func mergeWork(works []*work) []*work {
	var m matching
	mergeInto(works, &m, statsRule{})
	mergeInto(works, &m, warningRule{})
	works = slices.DeleteFunc(works, func(w *work) bool { return w.absorbed })
	markReplicas(works)
	return works
}

// mergeRule says how one kind of record finds the work that it describes.
type mergeRule interface {
	isGuest(*work) bool
	isHost(*work) bool
	// time is where to look: the host's is never before the guest's.
	time(*work) int64
	cost(guest, host *work, tolerance int64) (float64, bool)
}

func mergeKey(w *work) uint64 {
	if w.Operation == "range" {
		return keyOf(0, w.Record.Origin.Process, w.Key)
	}
	return keyOf(1, w.Record.Origin.Process, w.Operation)
}

func mergeInto(works []*work, m *matching, rule mergeRule) {
	const nearest = 24
	var hosts shelf
	var guests []*work
	for i, w := range works {
		switch {
		case w.absorbed:
		case rule.isHost(w):
			hosts.put(mergeKey(w), rule.time(w), i)
		case rule.isGuest(w) && !w.decided:
			guests = append(guests, w)
		}
	}
	hosts.sort()
	m.reset()
	for _, guest := range guests {
		tolerance := 5 * stamp.Microsecond
		if guest.Record.Coarse {
			tolerance = 2 * stamp.Millisecond
		}
		for _, entry := range hosts.after(mergeKey(guest), rule.time(guest)-tolerance, nearest) {
			host := works[entry.id]
			if entry.time > rule.time(guest)+stamp.Second {
				break
			}
			if host.Key != "" && guest.Key != "" && (host.Key != guest.Key || host.RangeEnd != guest.RangeEnd) {
				continue
			}
			if cost, ok := rule.cost(guest, host, tolerance); ok {
				m.offer(entry.id, cost)
			}
		}
		m.next()
	}
	m.solve(len(works))
	doubtful := m.doubts(never, always)
	for i, guest := range guests {
		if p, ok := m.choice(i); ok {
			works[p.slot].absorb(guest, doubtful[i])
		}
	}
}

func (w *work) absorb(guest *work, doubtful bool) {
	guest.absorbed = true
	w.Warning, w.Stats, w.arrived = cmp.Or(w.Warning, guest.Warning), cmp.Or(w.Stats, guest.Stats), max(w.arrived, guest.arrived)
	if w.Key == "" && guest.Key != "" {
		w.Key, w.RangeEnd, w.KeyInferred = guest.Key, guest.RangeEnd, doubtful
	} else if guest.Key != "" && !doubtful && guest.Warning != nil {
		w.KeyInferred = false // a second record agrees
	}
	w.RequestID = max(w.RequestID, guest.RequestID)
	w.Limit, w.ValueSize, w.Count, w.Size = max(w.Limit, guest.Limit), max(w.ValueSize, guest.ValueSize), max(w.Count, guest.Count), max(w.Size, guest.Size)
	w.Puts, w.Deletes, w.Creates = w.Puts || guest.Puts, w.Deletes || guest.Deletes, w.Creates || guest.Creates
	w.Failed = w.Failed || guest.Failed
}

// statsRule: the gRPC handler begins microseconds before the trace and ends just after it.
type statsRule struct{}

func (statsRule) isGuest(w *work) bool { return w.Stats != nil && w.Trace == nil && w.Warning == nil }
func (statsRule) isHost(w *work) bool  { return w.Trace != nil && w.Stats == nil && !w.isReadRound() }
func (statsRule) time(w *work) int64   { return w.Start }

func (statsRule) cost(stats, trace *work, tolerance int64) (float64, bool) {
	const throttled = 250 * stamp.Millisecond // a starved process can stop anywhere for this long
	longer, lead := stats.Duration()-trace.Duration(), trace.Start-stats.Start
	if longer < 0 || longer > stamp.Second || lead > min(longer+tolerance, throttled) || trace.RanPut && stats.Deletes && !stats.Puts ||
		stats.Failed && !trace.ReadOnly { // a write that fails leaves no trace
		return 0, false
	}
	if stats.Record.Coarse {
		return spread(stamp.Abs(lead), stamp.Millisecond) + spread(longer, 50*stamp.Microsecond) + lineDistance(stats, trace), true
	}
	return 2*spread(lead, 20*stamp.Microsecond) + spread(longer-lead, 200*stamp.Microsecond)/2, true
}

// lineDistance breaks the ties that millisecond timestamps leave: a request's records are close together.
func lineDistance(a, b *work) float64 {
	return spread(stamp.Abs(int64(a.Record.Line-b.Record.Line)), 2) / 2
}

// warningRule: a read's warning covers the whole read; a write's begins where raft ends. Both come just before the trace.
type warningRule struct{}

func (warningRule) isGuest(w *work) bool { return w.Warning != nil && w.Trace == nil && w.Stats == nil }
func (warningRule) isHost(w *work) bool  { return w.Warning == nil && !w.isReadRound() }
func (warningRule) time(w *work) int64   { return w.End + stamp.Microsecond }

func (warningRule) cost(warning, host *work, tolerance int64) (float64, bool) {
	covered := host.Duration()
	if host.Trace != nil && host.Operation != "range" {
		if steps := host.Trace.Etcd.Steps; len(steps) > 0 && isRaftStep(steps[0].Name) {
			covered -= steps[0].Duration
		}
	}
	spare, lag := covered-warning.Duration(), host.End-warning.End
	if spare < -stamp.Millisecond || warning.Start < host.Start-tolerance || host.Trace == nil && host.Failed != warning.Failed {
		return 0, false
	}
	// Without a key on both sides, the times must leave no room for another entry's apply.
	if host.Trace != nil && host.Key == "" && spare-lag > 25*stamp.Millisecond {
		return 0, false
	}
	cost := spread(spare, 50*stamp.Microsecond) + spread(lag-tolerance, 100*stamp.Microsecond)
	if warning.Record.Coarse {
		cost += lineDistance(warning, host)
	}
	return cost, true
}

func isRaftStep(name string) bool {
	return name == "process raft request" || name == "agreement among raft nodes before linearized reading"
}

// markReplicas finds the warnings of members that only applied a write, for which no request waited.
func markReplicas(works []*work) {
	var served map[uint64]bool
	for _, w := range works {
		if w.RequestID != 0 && !w.applyOnly() {
			if served == nil {
				served = map[uint64]bool{}
			}
			served[w.RequestID] = true
		}
	}
	for _, w := range works {
		if w.RequestID == 0 || !w.applyOnly() || w.Replica {
			continue
		}
		// The top 16 bits of a request's id are the low 16 of the proposing member's.
		member, err := strconv.ParseUint(w.Record.Origin.MemberID, 16, 64)
		w.Replica = w.Stripped || served[w.RequestID] || err == nil && uint16(member) != uint16(w.RequestID>>48)
	}
}
