package diagnosis

import (
	"fmt"

	"github.com/hindspan/hindspan/internal/base/words"
)

// readingsNoted is how many of a cluster's slowest metrics get a note.
const readingsNoted = 3

func (in input) notes() []string {
	all := []string{"Only slow requests are traced (from 500 ms in the API server, 100 ms in etcd), so the times here describe the slow tail, not all traffic."}
	if in.options.Filtered {
		all = append(all, "Filters dropped some traces, and may have dropped the evidence for a cause with them.")
	}
	if in.signals == 0 && in.totals.Traces > 0 {
		all = append(all, "Converted spans do not show what time each log covered, nor restarts, errors or quick failures. Give the logs themselves for a firmer verdict.")
	}
	if in.unlisted > 0 {
		all = append(all, "The findings count "+words.Count(in.unlisted, "slighter incident")+" that the list of incidents has no room for. Narrow the time with --since and --until to see them.")
	}
	for _, c := range in.clusters {
		all = append(all, c.notes()...)
	}
	for _, s := range in.summary.Skipped {
		all = append(all, fmt.Sprintf("Problem in %s: %s (%s).", words.Count(s.Count, "record"), s.Reason, s.Places()))
	}
	for _, notice := range in.summary.Notices {
		all = append(all, notice.String()+".")
	}
	return all
}

func (c *cluster) notes() []string {
	notes := append(c.metrics.alarms(&c.usual.members), c.recent.unplaced...)
	if more := c.recent.moreUnplaced; more > 0 {
		notes = append(notes, "And "+words.Number(more)+" more like these.")
	}
	slow := c.metrics.slowFor(tooSlow)
	for _, r := range slow[:min(len(slow), readingsNoted)] {
		notes = append(notes, fmt.Sprintf("%s (%s:%d).", r.describe(&c.usual.members), r.file, r.line))
	}
	return notes
}
