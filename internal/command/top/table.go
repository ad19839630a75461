package top

import (
	"cmp"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/DataDog/sketches-go/ddsketch"
	"github.com/DataDog/sketches-go/ddsketch/mapping"
	"github.com/DataDog/sketches-go/ddsketch/store"

	"github.com/hindspan/hindspan/evidence"
)

// mostGroups bounds a table's memory. A group with a sketch takes up to 5 kB.
const mostGroups = 10000

// Table adds up requests by some keys.
type Table struct {
	Keys []Key
	Sort Sort
	// Every splits the table into periods of this length, unless it is 0. A request is in the period in which it ended.
	Every time.Duration
	// Takes chooses the requests, or is nil for all.
	Takes func(*evidence.Request) bool
	// HasQuantiles is set if the table needs them.
	HasQuantiles bool

	groups map[groupKey]*group
	// isPruned is set once groups have been dropped, and prunedUntil is the start of the latest period that lost one.
	// A group that is made after that, for such a period, may have had requests before.
	isPruned    bool
	prunedUntil int64
	// These are reused from batch to batch.
	ofRequest []*group
	prefixes  []string
	name      []byte
}

type groupKey struct {
	// name holds the keys' values, each followed by a zero byte. Object comes last.
	name string
	// start is that of the period, or 0.
	start int64
}

// group is one row in the making.
type group struct {
	groupKey
	peak                                       peak
	requests, failed, clientErrors, unanswered int64
	total, longest                             int64
	// timed counts the requests that have a latency.
	timed int64
	// objective is nil unless the table is by verb and resource, and Kubernetes has one for them.
	objective *objective
	// few holds the latencies until there are enough to be worth a sketch.
	few           []int64
	sketch        *ddsketch.DDSketch
	isApproximate bool
}

func (t *Table) add(s *evidence.Signal) {
	if len(t.groups) >= mostGroups {
		t.prune()
	}
	batch := s.Calls
	byObject := slices.Contains(t.Keys, Object)
	hasObjectives := slices.Contains(t.Keys, Verb) && slices.Contains(t.Keys, Resource)
	t.ofRequest, t.prefixes = t.ofRequest[:0], t.prefixes[:0]
	for i := range batch.Requests {
		t.ofRequest, t.prefixes = append(t.ofRequest, nil), append(t.prefixes, t.prefixOf(&batch.Requests[i], &s.Source))
	}
	for i := range batch.Calls {
		call := &batch.Calls[i]
		prefix, request := t.prefixes[call.Request], &batch.Requests[call.Request]
		if prefix == "" {
			continue
		}
		g, start := t.ofRequest[call.Request], t.startOf(call)
		if g == nil || byObject || g.start != start {
			t.name = append(t.name[:0], prefix...)
			if byObject && call.Name != "" && request.Resource != "" {
				t.name = append(t.name, '/')
			}
			if byObject {
				t.name = append(t.name, call.Name...)
			}
			g = t.groupNamed(t.name, start)
			if hasObjectives && g.objective == nil {
				g.objective = objectiveOf(request)
			}
			t.ofRequest[call.Request] = g
		}
		g.add(call, request, t.HasQuantiles)
	}
}

func (t *Table) startOf(call *evidence.Call) int64 {
	if t.Every == 0 {
		return 0
	}
	return call.End - call.End%int64(t.Every)
}

// prefixOf returns a request's name without its object's, or "" if the table does not take it.
func (t *Table) prefixOf(r *evidence.Request, from *evidence.Source) string {
	if t.Takes != nil && !t.Takes(r) {
		return ""
	}
	t.name = append(append(t.name[:0], from.Cluster...), 0)
	for _, key := range t.Keys {
		if key != Object {
			t.name = append(append(t.name, strings.ReplaceAll(key.valueOf(r, from), "\x00", "")...), 0)
		}
	}
	if slices.Contains(t.Keys, Object) {
		t.name = append(t.name, Object.valueOf(r, from)...)
	} else if g := t.groups[groupKey{name: string(t.name)}]; g != nil {
		return g.name
	}
	return string(t.name)
}

func (t *Table) groupNamed(name []byte, start int64) *group {
	g := t.groups[groupKey{string(name), start}]
	if g == nil {
		if t.groups == nil {
			t.groups = map[groupKey]*group{}
		}
		g = &group{groupKey: groupKey{string(name), start}, isApproximate: t.isPruned && start <= t.prunedUntil}
		t.groups[g.groupKey] = g
	}
	return g
}

func (t *Table) prune() {
	t.isPruned = true
	for _, light := range t.sorted(t.Sort)[mostGroups/2:] {
		delete(t.groups, light.groupKey)
		t.prunedUntil = max(t.prunedUntil, light.start)
	}
}

func (t *Table) sorted(by Sort) []*group {
	type weighed struct {
		*group
		weight int64
	}
	all := make([]weighed, 0, len(t.groups))
	for _, g := range t.groups {
		all = append(all, weighed{g, by.measure(g)})
	}
	slices.SortFunc(all, func(a, b weighed) int {
		if a.weight != b.weight {
			return cmp.Compare(b.weight, a.weight)
		}
		return cmp.Or(strings.Compare(a.name, b.name), cmp.Compare(a.start, b.start))
	})
	groups := make([]*group, len(all))
	for i := range all {
		groups[i] = all[i].group
	}
	return groups
}

func (g *group) add(call *evidence.Call, r *evidence.Request, hasQuantiles bool) {
	g.requests++
	g.peak.add(call.End - call.Duration)
	switch {
	case r.IsUnanswered:
		g.unanswered++
	case r.IsFailure:
		g.failed++
	case r.Status >= http.StatusBadRequest && r.Status < http.StatusInternalServerError:
		g.clientErrors++
	}
	if g.objective != nil {
		g.objective.add(call, r)
	}
	if !r.HasLatency() {
		return
	}
	g.timed, g.total, g.longest = g.timed+1, g.total+call.Duration, max(g.longest, call.Duration)
	if hasQuantiles {
		g.observe(call.Duration)
	}
}

// buckets leaves a margin within the 1% that is promised, and needs no logarithm.
var buckets, _ = mapping.NewCubicallyInterpolatedMapping(0.009) // fails only for an accuracy outside 0 to 1

func (g *group) observe(latency int64) {
	const mostFew = 128
	if g.sketch != nil {
		_ = g.sketch.Add(float64(latency)) // fails only for a value that is no number
		return
	}
	if g.few = append(g.few, latency); len(g.few) > mostFew {
		g.sketch = ddsketch.NewDDSketch(buckets, store.NewDenseStore(), store.NewDenseStore())
		for _, each := range g.few {
			g.observe(each)
		}
		g.few = nil
	}
}

// rank is the place, from 0, of the smallest latency that a share of all are at or below.
func (g *group) rank(share float64) int64 { return int64(math.Ceil(share*float64(g.timed)-1e-9)) - 1 }

func (g *group) quantile(share float64) int64 {
	switch {
	case g.sketch != nil:
		value, _ := g.sketch.GetValueAtQuantile(min((float64(g.rank(share))+0.25)/float64(g.timed-1), 1)) // it is not empty
		return min(int64(value), g.longest)
	case len(g.few) == 0:
		return 0
	}
	slices.Sort(g.few)
	return g.few[g.rank(share)]
}
