package diagnosis

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// mostRates bounds the stretches of time in which requests are counted.
const mostRates = 400

// rates counts all requests by time. Its stretches widen as needed.
type rates struct {
	width  int64
	counts map[int64]int
}

func (r *rates) add(t int64, requests int) {
	if r.counts == nil {
		r.width, r.counts = second, map[int64]int{}
	}
	r.counts[t/r.width] += requests
	for len(r.counts) > mostRates {
		narrow := r.counts
		r.width, r.counts = 2*r.width, map[int64]int{}
		for index, count := range narrow {
			r.counts[index/2] += count
		}
	}
}

func (r *rates) all() []Rate {
	all := []Rate{}
	for _, index := range slices.SortedFunc(maps.Keys(r.counts), cmp.Compare) {
		all = append(all, Rate{Start: at(index * r.width), Duration: time.Duration(r.width), Requests: r.counts[index]})
	}
	return all
}
