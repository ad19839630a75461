package diagnosis

import (
	"maps"
	"slices"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// mostRates bounds the stretches of time in which requests are counted.
const mostRates = 400

// rates counts all requests by time. Its stretches widen as needed.
type rates struct {
	width  int64
	counts map[int64]int
}

func (r *rates) add(batch *evidence.Calls) {
	if r.counts == nil {
		r.width, r.counts = fact.Second, map[int64]int{}
	}
	// Requests come in about the order of time, so most share the stretch of the one before.
	var index int64
	requests := 0
	for i := range batch.Calls {
		call := &batch.Calls[i]
		if own := call.End / r.width; own != index && requests > 0 {
			r.counts[index] += requests
			requests = 0
		}
		index, requests = call.End/r.width, requests+1
	}
	if requests > 0 {
		r.counts[index] += requests
	}
	for len(r.counts) > mostRates {
		r.widen()
	}
}

func (r *rates) widen() {
	narrow := r.counts
	r.width, r.counts = 2*r.width, map[int64]int{}
	for index, count := range narrow {
		r.counts[index/2] += count
	}
}

func (r *rates) all() []Rate {
	all := []Rate{}
	for _, index := range slices.Sorted(maps.Keys(r.counts)) {
		all = append(all, Rate{Start: fact.At(index * r.width), Duration: time.Duration(r.width), Requests: r.counts[index]})
	}
	return all
}
