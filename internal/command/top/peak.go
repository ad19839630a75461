package top

import (
	"slices"
	"time"
)

const (
	// peakSeconds is long enough to even out a controller's single rounds, and short enough to show a burst.
	peakSeconds = 10
	// keptSeconds is how long a second stays open. A request is logged at its end, and an unanswered one under two minutes late.
	keptSeconds = 120
)

// peak finds the ten seconds in a row in which most requests arrived.
type peak struct {
	// open is in order of time.
	open []second
	most int64
}

type second struct{ since1970, requests int64 }

func (p *peak) add(arrival int64) {
	now := arrival / int64(time.Second)
	at := len(p.open)
	for at > 0 && p.open[at-1].since1970 > now {
		at--
	}
	if at > 0 && p.open[at-1].since1970 == now {
		p.open[at-1].requests++
		return
	}
	p.open = slices.Insert(p.open, at, second{now, 1})
	for p.open[0].since1970 < now-keptSeconds {
		p.closeOldest()
	}
}

// closeOldest counts the ten seconds that begin with the oldest open one.
func (p *peak) closeOldest() {
	var requests int64
	for _, s := range p.open {
		if s.since1970 >= p.open[0].since1970+peakSeconds {
			break
		}
		requests += s.requests
	}
	p.most, p.open = max(p.most, requests), p.open[1:]
}

// perSecond returns the peak rate of logs that cover so much time. Call it after the last request.
func (p *peak) perSecond(covered time.Duration) float64 {
	for len(p.open) > 0 {
		p.closeOldest()
	}
	return float64(p.most) / min(covered.Seconds(), peakSeconds)
}
