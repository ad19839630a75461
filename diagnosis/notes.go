package diagnosis

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog/failure"
	"github.com/hindspan/hindspan/internal/diagnosis/cluster"
	"github.com/hindspan/hindspan/internal/diagnosis/detect"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/incident"
)

// notes lists what was assumed, skipped or missing, and what happened that is no finding.
func (in input) notes() []string {
	all := []string{}
	say := func(holds bool, note string) {
		if holds {
			all = append(all, note)
		}
	}
	say(in.summary.Unreadable > 0, "Some of the input could not be read, so this report may be missing evidence.")
	say(in.options.Filtered, "Filters dropped some traces, and may have dropped the evidence for a cause with them.")
	say(!in.hasSignals && in.totals.Traces > 0,
		"Converted spans do not show what time each log covered, nor restarts, errors or quick failures. Give the logs themselves for a firmer verdict.")
	unlisted := 0
	for _, totals := range in.Unlisted {
		unlisted += totals.Incidents
	}
	say(unlisted > 0, "The findings count "+words.Count(unlisted, "smaller incident")+
		" that the list of incidents has no room for. Narrow the time with --since and --until to see them.")
	for _, c := range in.Clusters {
		all = append(all, notesOn(c)...)
	}
	for _, s := range in.summary.Skipped {
		all = append(all, fmt.Sprintf("Problem in %s: %s (%s).", words.Count(s.Count, "record"), s.Reason, s.Places()))
	}
	for _, notice := range in.summary.Notices {
		// The findings count such failures and name what failed. An etcd without traces was simply quick.
		isSaidBetter := notice.Code == converter.NoticeFailuresUnplaced || notice.IsReassuring
		say(!isSaidBetter, notice.String()+".")
	}
	return all
}

// shownInNote is how many like things one note names.
const shownInNote = 3

func notesOn(c *incident.Judged) (notes []string) {
	add := func(lead string, things []string, more int) {
		if more += len(things) - shownInNote; more > 0 {
			things = append(things[:min(len(things), shownInNote)], "and "+words.Number(more)+" more")
		}
		if len(things) > 0 {
			notes = append(notes, lead+strings.Join(things, "; ")+".")
		}
	}
	if history := describeHistory(c); history != "" {
		notes = append(notes, history)
	}
	add("When the bundle was made, ", places(c.Alarms()), 0)
	var kernel []fact.Citation
	for _, same := range c.History.Kernel.Where(func(f *fact.Fact) bool { return !c.CitedKernelLines[f] }).By(func(f *fact.Fact) string { return f.Instance + f.Subject }) {
		kernel = append(kernel, same[0].Cite(incident.DescribeKernelLines(same)))
	}
	add("With no incident on its host at that time, ", places(kernel), 0)
	add("These workloads do not run, which says nothing of the control plane: ", failingWorkloads(c), 0)
	var during, outside []string
	for _, stray := range c.StrayDamage {
		f := stray.First
		text := fmt.Sprintf("%s at %s (%s:%d)", stray.Text, period.At(f.Start).Format(time.DateTime), f.File, f.Line)
		if c.Logs.IsNear(f.Start) {
			during = append(during, text)
		} else {
			outside = append(outside, text)
		}
	}
	add("With no incident to explain it, ", during, c.MoreStrayDamage)
	add("Outside the time of these logs, ", outside, 0)
	for _, row := range c.FailedOpen.ByCount()[:min(len(c.FailedOpen.ByCount()), shownInNote)] {
		notes = append(notes, fmt.Sprintf("The webhook %s failed open %s, so those requests went through unchecked.", row.Name, words.Count(row.Count, "time")))
	}
	add("A dump cannot date it, but ", places(undatedSlowness(c, 0)), 0)
	if c.Bystanders > 0 {
		notes = append(notes, words.Count(c.Bystanders, "slow record")+" of other programs became spans, but say nothing of the control plane.")
	}
	return notes
}

// failingWorkloads leaves out the pods that had stopped failing. The kubelet tries again within five minutes.
func failingWorkloads(c *incident.Judged) (all []string) {
	for _, pod := range slices.Sorted(maps.Keys(c.History.Workloads)) {
		if f := c.History.Workloads[pod]; f.Amount > 0 || f.End >= c.Logs.EndOf(f)-6*fact.Minute && f.End >= c.Logs.Last-cluster.LongestStart-6*fact.Minute {
			all = append(all, pod+" ("+failure.MainPhrase(f.Message)+")")
		}
	}
	return all
}

func places(citations []fact.Citation) (all []string) {
	for _, c := range citations {
		all = append(all, fmt.Sprintf("%s (%s:%d)", c.Text, c.File, c.Line))
	}
	return all
}

// undatedSlowness returns the slow readings of a cluster's dumps that no log could have shown, if they are at least a share of all.
func undatedSlowness(c *incident.Judged, share float64) (all []fact.Citation) {
	if c.Logs.ShowsRequests {
		return nil
	}
	for _, r := range c.Metrics.Histograms().SlowFor(detect.TooSlow) {
		if (r.Service != attr.Etcd || !c.Logs.ShowsStorage) && fact.AtLeast(r.Slow, share, r.Count) {
			all = append(all, c.Cite(r))
		}
	}
	return all
}
