package join

import (
	"math"

	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// Window is how long after a call to storage the request that waited for it may end:
// the API server's time-out, with slack.
const Window = 65 * stamp.Second

// Horizon says what is due to be decided. Its first three fields are arrivals, on the caller's clock.
type Horizon struct {
	// Admit keeps records that arrived later out of the join, since a fuller copy may still come.
	Admit int64
	// Requests and stalls are due if they arrived by then.
	Requests int64
	// Calls that no request has claimed are due if they arrived by then.
	Calls int64
	// LogsReached is the time in the logs that every API server has passed. A call
	// that ended a Window before it is due as early as a request, since none can still claim it.
	LogsReached int64
	// Passed, if not 0, is a time in the logs that every one of them has passed. What ended long
	// enough before it is due at once, so that a backlog, which comes faster than it was written, is not all held.
	Passed int64
	// Final says that no further record will come.
	Final bool
}

// EndOfInput is the horizon at which everything is due.
var EndOfInput = Horizon{Admit: math.MaxInt64, Requests: math.MaxInt64, Calls: math.MaxInt64, Final: true}

func (h *Horizon) hasPassed(at int64) bool { return h.Passed != 0 && at <= h.Passed }

func (h *Horizon) requestDue(end, arrived int64) bool {
	return arrived <= h.Requests || h.hasPassed(end+Window)
}

func (h *Horizon) callDue(end, arrived int64) bool {
	pastAllRequests := end+Window <= h.LogsReached
	return arrived <= h.Calls || arrived <= h.Requests && pastAllRequests || h.hasPassed(end+2*Window)
}

// forgotten reports whether nothing that is still to come can have waited through a stall or a read round.
func (h *Horizon) forgotten(end, arrived int64) bool {
	return arrived+2*Window <= h.Requests || h.hasPassed(end+3*Window)
}
