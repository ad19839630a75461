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

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
)

// Counter takes signals, and fills some tables. The zero value fills none.
type Counter struct {
	tables   []*Table
	requests int
	// audited counts the requests from audit logs, and hasEvents is set once one of them was about an Event.
	audited   int
	hasEvents bool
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
			if from.isAudit {
				c.audited += len(s.Calls.Calls)
				c.hasEvents = c.hasEvents || slices.ContainsFunc(s.Calls.Requests, func(r evidence.Request) bool { return r.Resource == "events" })
			}
			for _, t := range c.tables {
				t.add(s)
			}
		}
	}
	return nil
}

// Requests is how many have been counted.
func (c *Counter) Requests() int { return c.requests }

// Time returns the time for which some log has all requests.
func (c *Counter) Time() period.List {
	var periods []period.Period
	for from, own := range c.covered {
		if c.hasRequests[from] || from.isAudit {
			periods = append(periods, own...)
		}
	}
	return period.Union(periods)
}

// lacksEvents reports an audit log whose policy seems to leave events out.
func (c *Counter) lacksEvents() bool {
	// In fewer requests than this, a quiet cluster may well have had no event.
	const enough = 1000
	return c.audited >= enough && !c.hasEvents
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
