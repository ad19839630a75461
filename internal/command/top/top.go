// Package top adds up all API requests, quick ones too, by who sent them and what they asked for.
//
// The converter hands over requests in batches that name each kind of request once. So a table
// looks its row up once for each kind, and then only adds numbers for each request. Counts are
// exact, and quantiles come from a sketch. A table that has too many rows drops its lighter half,
// and says so from then on.
package top

import (
	"context"
	"slices"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
)

// Counter takes signals, and fills some tables. The zero value fills none.
type Counter struct {
	tables   []*Table
	requests int
	// covered holds the periods of each API server's logs, and hasRequests says which of them have all requests.
	covered     map[log][]period.Period
	hasRequests map[log]bool
}

type log struct {
	cluster, server string
	isAudit         bool
}

// NewCounter returns a Counter that fills the given tables.
func NewCounter(tables ...*Table) *Counter {
	return &Counter{tables: tables, covered: map[log][]period.Period{}, hasRequests: map[log]bool{}}
}

// AddSignals is a [converter.SignalConsumer].
func (c *Counter) AddSignals(_ context.Context, signals []evidence.Signal) error {
	for i := range signals {
		s := &signals[i]
		from := log{s.Source.Cluster, s.Source.Instance, s.Source.Audit}
		switch {
		case s.Source.Bystander:
		case s.Kind == evidence.Covered && s.Source.Service == attr.APIServer:
			c.covered[from] = append(c.covered[from], period.Of(s.Start, s.End))
		case s.Kind == evidence.Counted:
			c.requests += len(s.Calls.Calls)
			c.hasRequests[from] = true
			for _, t := range c.tables {
				t.add(s)
			}
		}
	}
	return nil
}

// Requests is how many have been counted.
func (c *Counter) Requests() int { return c.requests }

// Time returns the time for which some log has all requests, and its bounds.
func (c *Counter) Time() (covered time.Duration, bounds evidence.Period) {
	var periods []period.Period
	for from, own := range c.covered {
		if c.hasRequests[from] || from.isAudit {
			periods = append(periods, own...)
		}
	}
	all := period.Union(periods)
	if len(all) > 0 {
		bounds = evidence.Period{Start: period.At(all[0].Start), End: period.At(all[len(all)-1].End)}
	}
	return time.Duration(all.Total()), bounds
}

// serversLeftOut names the API servers that have a log, but none with all requests, where others do.
func (c *Counter) serversLeftOut() (names []string) {
	for from := range c.covered {
		isCounted := func(server string) bool {
			return c.hasRequests[log{from.cluster, server, true}] || c.hasRequests[log{from.cluster, server, false}]
		}
		if !isCounted(from.server) && !isCounted("") && from.server != "" {
			names = append(names, from.server)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
