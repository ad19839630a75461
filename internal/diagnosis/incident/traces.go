package incident

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// Traces says which incident each trace belongs to.
type Traces []membership

// membership is small, since there is one for each trace.
type membership struct {
	trace uint64
	// incident is a serial number until the incidents are in order, and then an index.
	incident int32
}

func keyOfTrace(cluster, id string) uint64 { return xxh3.HashString(id) ^ xxh3.HashString(cluster) }

func (l *incidentLog) addTraces(i *Incident, claimed fact.List) {
	for _, f := range claimed {
		if f.IsRoot {
			l.traces = append(l.traces, membership{keyOfTrace(f.Cluster, f.TraceID), i.serial})
		}
	}
}

// indexTraces counts the traces of each incident. A stall that went on past the end of an episode belongs to the first that claimed it.
func (l *incidentLog) indexTraces() Traces {
	indexOf := make(map[int32]int32, len(l.incidents))
	for n, i := range l.incidents {
		indexOf[i.serial] = int32(n)
	}
	slices.SortFunc(l.traces, func(a, b membership) int {
		return cmp.Or(cmp.Compare(a.trace, b.trace), cmp.Compare(a.incident, b.incident))
	})
	traces := slices.CompactFunc(l.traces, func(a, b membership) bool { return a.trace == b.trace })
	for n := range traces {
		traces[n].incident = indexOf[traces[n].incident]
		l.incidents[traces[n].incident].Traces++
	}
	return traces
}

// IncidentOf returns the index of the incident that a trace belongs to.
func (t Traces) IncidentOf(cluster, traceID string) (index int, belongs bool) {
	n, found := slices.BinarySearchFunc(t, keyOfTrace(cluster, traceID), func(m membership, key uint64) int { return cmp.Compare(m.trace, key) })
	if !found {
		return 0, false
	}
	return int(t[n].incident), true
}
