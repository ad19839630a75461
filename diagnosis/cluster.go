package diagnosis

import (
	"math"
	"strings"

	"github.com/hindspan/hindspan/evidence"
)

// An episode is cut at these limits, which bound its memory. Its incidents are joined again afterwards.
const (
	mostFactsInEpisode = 8192
	longestEpisode     = 15 * minute
	// mostCarried is how many stalls that are still under way go on into the next episode.
	mostCarried = 256
)

// cluster cuts one cluster's facts into episodes, and has each judged.
type cluster struct {
	name string
	// filtered is set when missing spans may only have been filtered out.
	filtered bool
	// usual comes from a first pass over all facts.
	usual baseline
	logs  logs

	// open is the episode so far, which began at opened. reach is the latest end in it.
	open          facts
	opened, reach int64
	recent        recentIncidents
}

func newCluster(name string, options Options, log *incidentLog) *cluster {
	c := &cluster{name: strings.Clone(name), filtered: options.Filtered}
	c.recent.log = log
	return c
}

// add takes the facts in order of start.
func (c *cluster) add(f *fact) {
	switch {
	case len(c.open) == 0:
	case f.start > c.reach+calm:
		c.judge()
	case len(c.open) == mostFactsInEpisode || f.start > c.opened+longestEpisode:
		c.cut(f.start)
	}
	if len(c.open) == 0 {
		c.opened = f.start
	}
	judgedUpTo := c.opened
	c.recent.advance(judgedUpTo)
	switch {
	case f.signal == evidence.Covered:
		c.logs.add(f, judgedUpTo)
	case f.signal == evidence.Started && !c.logs.ranBefore(f): // a first start is no damage
	case f.signal == evidence.Compacted: // it counts only in the baseline
	case isAboutIncidents(f):
		c.recent.addSignal(f)
	case !isRoutineMaintenance(f):
		c.open = append(c.open, f)
		c.reach = max(c.reach, f.end)
	}
}

// cut ends an episode early. A stall that is under way stays, since it also explains what comes next.
func (c *cluster) cut(now int64) {
	underWay := c.open.where(func(f *fact) bool { return f.kind == stallFact && f.end > now })
	c.judge()
	c.open = underWay[:min(len(underWay), mostCarried)]
	c.opened, c.reach = now, c.open.end()
}

func (c *cluster) judge() {
	e := &episode{facts: c.open, whole: c.open, cluster: c, remarks: map[*fact]string{}}
	c.open, c.reach = nil, 0
	for _, x := range arbitrate(e) {
		incident := c.newIncident(x)
		for _, f := range e.whole.during(x.facts) {
			if remark := e.remarks[f]; remark != "" {
				incident.Evidence = append(incident.Evidence, f.evidence(remark))
			}
		}
		c.recent.add(incident)
	}
}

func (c *cluster) finish() {
	c.judge()
	c.recent.advance(math.MaxInt64)
}
