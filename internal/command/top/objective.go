package top

import (
	"cmp"
	"slices"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// Kubernetes judges its latency objectives over five minutes. Over a whole day, an outage of ten would pass.
// So requests are counted by the minute, and every five minutes in a row are judged. The whole input is
// judged as well, for the kinds of request that are too rare to fill a window.
const (
	windowMinutes = 5
	// keptMinutes is how many minutes stay open. Requests come in about the order of time, and an unanswered one under two minutes late.
	keptMinutes = 16
)

// Miss is a period in which over 1% of a row's requests were late.
type Miss struct {
	Start    time.Time `json:"start"`
	End      time.Time `json:"end"`
	Requests int       `json:"requests"`
	// Late counts those that took longer than the objective, or never got an answer.
	Late int `json:"late"`
}

// objective follows one verb and resource through time.
type objective struct {
	limit int64
	// open is in order of time.
	open         []minutes
	whole, worst minutes
}

// minutes counts the requests of the minutes from first to last, since 1970.
type minutes struct {
	first, last                int64
	requests, late, unanswered int
}

func (p *minutes) add(other minutes) {
	if p.requests == 0 {
		p.first = other.first
	}
	p.first, p.last = min(p.first, other.first), max(p.last, other.last)
	p.requests, p.late, p.unanswered = p.requests+other.requests, p.late+other.late, p.unanswered+other.unanswered
}

// misses needs enough requests for a p99, unless one never got an answer, which is no matter of chance.
func (p *minutes) misses() bool {
	return 100*p.late > p.requests && (p.requests >= FewestForP99 || p.unanswered > 0)
}

// isInDoubt reports requests that are too few for a p99, of which more were late than chance would give.
func (p *minutes) isInDoubt() bool {
	const manyLate = 3
	return p.requests < FewestForP99 && p.late >= manyLate
}

// objectiveOf returns Kubernetes' objective for the p99 of such requests, or nil if it has none.
func objectiveOf(r *evidence.Request) *objective {
	switch {
	case r.IsStream || r.Verb == "deletecollection" || !kube.IsOwnResource(r.Resource) || !kube.IsBuiltInGroup(r.Group):
		return nil
	case r.Verb == "list":
		return &objective{limit: int64(30 * time.Second)}
	}
	return &objective{limit: int64(time.Second)}
}

func (o *objective) add(call *evidence.Call, r *evidence.Request) {
	if !r.HasLatency() && !r.IsUnanswered {
		return
	}
	minute := o.minuteAt(call.End / int64(time.Minute))
	minute.requests++
	if r.IsUnanswered {
		minute.unanswered++
	}
	if r.IsUnanswered || call.Duration-call.Excused > o.limit {
		minute.late++
	}
}

func (o *objective) minuteAt(minute int64) *minutes {
	if n := len(o.open); n > 0 && o.open[n-1].first == minute {
		return &o.open[n-1]
	}
	if len(o.open) > keptMinutes {
		o.closeOldest()
	}
	at, isOpen := slices.BinarySearchFunc(o.open, minute, func(p minutes, minute int64) int { return cmp.Compare(p.first, minute) })
	if !isOpen {
		o.open = slices.Insert(o.open, at, minutes{first: minute, last: minute})
	}
	return &o.open[at]
}

// closeOldest judges the window that begins with the oldest open minute.
func (o *objective) closeOldest() {
	var window minutes
	for _, minute := range o.open {
		if minute.first < o.open[0].first+windowMinutes {
			window.add(minute)
		}
	}
	if window.misses() && window.late > o.worst.late {
		o.worst = window
	}
	o.whole.add(o.open[0])
	o.open = slices.Delete(o.open, 0, 1)
}

// worstMiss returns the window with most late requests, or nil if the objective was met. Call it after the last request.
func (o *objective) worstMiss() *Miss {
	for len(o.open) > 0 {
		o.closeOldest()
	}
	worst := cmp.Or(o.worst, o.whole)
	if !worst.misses() {
		return nil
	}
	timeOf := func(minute int64) time.Time { return time.Unix(0, minute*int64(time.Minute)).UTC() }
	return &Miss{Start: timeOf(worst.first), End: timeOf(worst.last + 1), Requests: worst.requests, Late: worst.late}
}
