package diagnosis

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"
	"go.opentelemetry.io/collector/pdata/pcommon"
)

// membership says that a trace belongs to an incident. It is small, since there is one for each.
type membership struct {
	trace uint64
	// incident is a serial number until the incidents are in order, and then an index.
	incident int32
}

func keyOfTrace(cluster, id string) uint64 { return xxh3.HashString(id) ^ xxh3.HashString(cluster) }

func (l *incidentLog) addTraces(serial int32, claimed facts) {
	for _, f := range claimed {
		if f.isRoot {
			l.traces = append(l.traces, membership{keyOfTrace(f.cluster, f.traceID), serial})
		}
	}
}

// indexTraces counts the traces of each incident. A stall that went on past the end of an episode belongs to the first that claimed it.
func (l *incidentLog) indexTraces(incidents []Incident) []membership {
	indexOf := make(map[int32]int32, len(incidents))
	for n := range incidents {
		indexOf[incidents[n].serial] = int32(n)
	}
	slices.SortStableFunc(l.traces, func(a, b membership) int { return cmp.Compare(a.trace, b.trace) })
	traces := slices.CompactFunc(l.traces, func(a, b membership) bool { return a.trace == b.trace })
	for n := range traces {
		traces[n].incident = indexOf[traces[n].incident]
		incidents[traces[n].incident].Traces++
	}
	return traces
}

// IncidentOf returns the index in Incidents of the one that a trace belongs to. A report that was read from JSON knows of none.
func (r *Report) IncidentOf(cluster string, trace pcommon.TraceID) (index int, belongs bool) {
	n, found := slices.BinarySearchFunc(r.traces, keyOfTrace(cluster, trace.String()), func(m membership, key uint64) int { return cmp.Compare(m.trace, key) })
	if !found {
		return 0, false
	}
	return int(r.traces[n].incident), true
}
