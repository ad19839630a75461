package incident

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// factsOfRuns returns the restarts and the stuck starts that lie in the time that is judged, in order.
func factsOfRuns(c *cluster.Cluster) (found fact.List) {
	for _, i := range c.Inventory.All {
		for n, run := range i.Runs {
			add := func(kind evidence.Kind, at int64) *fact.Fact {
				f := &fact.Fact{Kind: fact.Signal, Signal: kind, Start: at, End: at, Times: 1}
				f.Cluster, f.Service, f.Instance, f.File, f.Line = c.Name, i.Service, i.Name, run.StartFile, run.StartLine
				if c.Logs.First-fact.Calm <= at && at <= c.Logs.Last {
					found = append(found, f)
				}
				return f
			}
			if n > 0 && run.HasStart && (cluster.HasServed(&i.Runs[n-1]) || !cluster.IsBooting(i, run.Start.UnixNano())) {
				add(fact.Restarted, run.Start.UnixNano()).Released = cmp.Or(run.Serving, run.Start).UnixNano()
			}
			if run.IsStuck {
				add(fact.Stuck, run.Start.UnixNano()+cluster.LongestStart)
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *fact.Fact) int { return cmp.Compare(a.Start, b.Start) })
	return found
}

// Routine words the starts, planned restarts and changes of membership in the time that was judged.
func (c *Judged) Routine() (all []string) {
	isJudged := func(t time.Time) bool { return c.Logs.First-fact.Calm <= t.UnixNano() && t.UnixNano() <= c.Logs.Last }
	var started, restarted, learners []string
	for _, i := range c.Inventory.All {
		actor := fact.Actor(i.Service, i.Name)
		for n := range i.Runs {
			switch run := &i.Runs[n]; {
			case !isJudged(run.Start) || run.Serving.IsZero() || !cluster.HasStartPhase(run):
			case n > 0 && i.Runs[n-1].Ending == evidence.EndStopped && i.Runs[n-1].Reason == "":
				restarted = append(restarted, actor)
			case n == 0 || !cluster.HasServed(&i.Runs[n-1]):
				started = append(started, actor)
			}
		}
		if i.Learner {
			learners = append(learners, cmp.Or(i.Name, attr.Etcd))
		}
	}
	say := func(names []string, what string) {
		const shown = 3
		switch names = slices.Compact(names); {
		case len(names) > shown:
			all = append(all, fmt.Sprintf("%d processes %s", len(names), what))
		case len(names) > 0:
			all = append(all, words.List(names)+" "+what)
		}
	}
	say(started, "started")
	say(restarted, "restarted cleanly")
	say(learners, "joined etcd as a learner")
	say(c.History.Removals.Names(func(f *fact.Fact) string { return c.Members.NameOf(f.Subject) }), "left etcd")
	if len(c.History.Transfers) > 0 {
		all = append(all, "etcd's leader handed over on purpose")
	}
	return all
}
