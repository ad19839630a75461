package inventory

import "github.com/hindspan/hindspan/converter/internal/stamp"

// longestLeap is how much further than the caller's own clock one line may move a log's time.
const longestLeap = 2 * stamp.Minute

// progress follows how far in time a log has come. A single line with a wrong
// date must not move it, or everything that waits for the log would stop waiting.
type progress struct {
	// reached is the time of the latest line that is believed; arrived is when that line came.
	reached, arrived int64
	// leap is the time of the previous line, if that was not believed.
	leap int64
}

// note takes a line's time in UTC, and the caller's time.
func (p *progress) note(at, now int64) {
	plausible := p.reached != 0 && at-p.reached <= now-p.arrived+longestLeap
	confirmed := p.leap != 0 && stamp.Abs(at-p.leap) <= longestLeap
	if !plausible && !confirmed {
		p.leap = at
		return
	}
	p.reached, p.arrived, p.leap = at, now, 0
}

// clocks is how far a file has come, by all its lines and by an API server's alone.
type clocks struct {
	all, apiServer progress
	sawAPIServer   bool
}
