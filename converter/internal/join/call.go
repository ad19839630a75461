package join

import (
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// call is one request to the storage behind the API server.
type call struct {
	layout.Span
	layout.StorageCall
	arrived int64
	state   callState
}

// callState is what has become of a call. Only a free one can still get a parent.
type callState uint8

const (
	free callState = iota
	// merged is a record that has become part of another call.
	merged
	// joined is under its request.
	joined
	// linked is a trace of its own, to which requests already point.
	linked
	// explained belongs to a request that makes no trace.
	explained
)

func newCall(r *record.Record, described record.Call, arrived int64) *call {
	c := &call{Span: *layout.Of(r, layout.Request), arrived: arrived}
	c.Storage, c.Call = &c.StorageCall, described
	switch r.Kind {
	case record.KindEtcdTrace:
		c.Kind, c.Trace = layout.Trace, r
	case record.KindEtcdWarning:
		c.Warning = r
	case record.KindEtcdStats:
		c.Stats = r
	default:
	}
	return c
}

func (c *call) isReadRound() bool { return c.Operation == kube.ReadRound }

// applyOnly reports a write of which only the last part, after raft, was logged.
func (c *call) applyOnly() bool { return c.Record == c.Warning && !c.ReadOnly }

// isStatement reports a statement of kine's. One call of the API server's may take several, and a write may begin with a read.
func (c *call) isStatement() bool { return c.Record.SQL != nil }

// joinable reports a call that an API request could have waited for.
func (c *call) joinable() bool {
	switch c.Operation {
	case "range", "transaction", "lease_grant":
		return !c.Replica
	}
	return false
}

// shift moves the call, and its record, in time.
func (c *call) shift(offset int64) {
	c.Start += offset
	c.End += offset
	c.Record.Start += offset
	c.Record.Moved += offset
}
