package diagnosis

import (
	"cmp"
	"slices"
)

// listedIncidents is how many incidents a report lists, beside the worst of each finding. The findings count them all.
const listedIncidents = 20000

// prune lets the slightest incidents go, so that months of logs fit in memory.
func (l *incidentLog) prune() {
	l.sincePruning = 0
	if len(l.incidents) <= listedIncidents {
		return
	}
	stays := make([]bool, len(l.incidents))
	for _, n := range l.indexesBy(gravestFirst)[:listedIncidents] {
		stays[n] = true
	}
	for i := range l.findings {
		stays[l.findings[i].WorstIncident] = true
	}

	kept, newIndex, gone := l.incidents[:0], make([]int, len(stays)), map[int32]bool{}
	for n := range stays {
		if stays[n] {
			newIndex[n] = len(kept)
			kept = append(kept, l.incidents[n])
		} else {
			gone[l.incidents[n].serial] = true
		}
	}
	clear(l.incidents[len(kept):])
	l.incidents = kept
	l.unlisted += len(gone)

	for i := range l.findings {
		l.findings[i].WorstIncident = newIndex[l.findings[i].WorstIncident]
	}
	l.traces = slices.DeleteFunc(l.traces, func(m membership) bool { return gone[m.incident] })
}

func gravestFirst(a, b *Incident) int {
	return cmp.Or(b.gravity()-a.gravity(), cmp.Compare(b.Failed, a.Failed), cmp.Compare(b.Worst, a.Worst))
}

func (i *Incident) gravity() int { return gravity(i.ActionNeeded, len(i.Damage) > 0) }
