package diagnosis

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog"
	"github.com/hindspan/hindspan/internal/diagnosis/detect"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
	"github.com/hindspan/hindspan/internal/diagnosis/incident"
	"github.com/hindspan/hindspan/internal/diagnosis/story"
)

// input is all that is known of what was judged, and so of what it can and cannot show.
type input struct {
	*Analyzer
	*incident.Result
	*story.Story
	summary *converter.Summary
}

func (in input) verdict(r *Report) Verdict {
	status, text := in.judge(r)
	v := Verdict{Status: status, ActionNeeded: status == StatusAction, AtEnd: AtEnd(in.AtEnd().String()), Text: text}
	if v.Status == StatusInconclusive || in.options.Filtered && v.AtEnd == AtEndServing {
		v.AtEnd = AtEndUnknown
	}
	return v
}

func (in input) judge(r *Report) (status Status, text string) {
	needsAction := len(r.Findings) > 0 && r.Findings[0].ActionNeeded
	nothingPassed := in.options.Filtered && r.Totals.Traces == 0
	switch doubt := in.doubt(r); {
	case nothingPassed && needsAction:
		return StatusAction, "No trace passed the filters. The logs' other lines show trouble, but not all of it; run without the filters."
	case needsAction:
		status, text = StatusAction, in.describeWorst(r)
	case nothingPassed:
		return StatusInconclusive, "No trace passed the filters."
	case r.Totals.Traces == 0 && r.Totals.AllRequests == 0 && len(in.summary.Skipped) > 0:
		first := in.summary.Skipped[0]
		status, text = StatusInconclusive, fmt.Sprintf("No verdict, because no record could be used: %s. What to do: %s.", first.Reason, first.Advice)
	case doubt != "":
		status, text = StatusInconclusive, "Inconclusive: nothing that needs action was found, but "+doubt+"."+describeMinor(r)
	case len(r.Coverage) == 0:
		status, text = StatusOK, "Nothing needs action by the totals of these metrics, for the time since each process began. Totals can hide brief trouble, and do not show a process that is down."
	default:
		status, text = StatusOK, "Nothing needs action "+vouchedFor(r)+"."+describeMinor(r)
	}
	if in.options.Filtered {
		text += " This rests only on what passed the filters; run without them to check the cause."
	}
	if in.any(func(c *incident.Judged) bool { return len(c.Members.ClusterIDs) > 1 }) {
		text += " The input holds more than one etcd cluster; if they serve different Kubernetes clusters, give each its own PATH and add --separate."
	}
	return status, text
}

func (in input) any(test func(*incident.Judged) bool) bool {
	return slices.ContainsFunc(in.Clusters, test)
}

// doubt says why finding nothing does not show health, or is empty if it does.
func (in input) doubt(r *Report) string {
	if len(r.Coverage) == 0 && (len(in.summary.Coverage) > 0 || !in.summary.History.Start.IsZero() && !in.any(hasHistory)) {
		return "no log covers the time that was asked for"
	}
	return cmp.Or(in.doubtAboutCluster(r), in.doubtAboutInput(r))
}

func hasHistory(c *incident.Judged) bool { return len(c.Series.All) > 0 }

// doubtAboutCluster looks for signs of trouble that make no finding.
func (in input) doubtAboutCluster(r *Report) string {
	if len(r.Unread) > 0 && r.Unread[0].Alarming {
		first := r.Unread[0]
		return fmt.Sprintf("some errors are not explained, such as this one at %s:%d: %s", first.File, first.Line, strings.TrimSuffix(first.Text, "."))
	}
	for _, c := range in.Clusters {
		if f := c.Unready; f != nil {
			return fmt.Sprintf("%s had not finished its start when its log ends (%s:%d)", f.Actor(), f.File, f.Line)
		}
		// Over weeks, any process has a few slow calls.
		const tail = 0.001
		if len(c.Alarms()) > 0 || len(undatedSlowness(c, tail)) > 0 {
			return "the metrics or the operators show trouble that no log accounts for; see the notes"
		}
	}
	failed := 0
	for _, i := range in.Incidents {
		if !i.IsHarmless && i.Cause != catalog.AggregatedAPI {
			failed += i.Harm.Failures.Count + i.Harm.Refusals.Count
		}
	}
	areMany := func(some int) bool {
		return some >= detect.ManyRefusals && !fact.AtLeast(r.Totals.AllRequests-some, incident.HealthyShare, r.Totals.AllRequests)
	}
	switch {
	case areMany(failed):
		return words.Count(failed, "request") + " failed, a few at a time"
	case areMany(r.Totals.Unanswered):
		return words.Count(r.Totals.Unanswered, "request") + " have no answer in the audit log. Either they hung, or the log lost lines; hindspan top shows which they are"
	}
	return ""
}

// doubtAboutInput looks for what could have hidden trouble.
func (in input) doubtAboutInput(r *Report) string {
	hasNotice := func(code converter.NoticeCode) bool {
		return slices.ContainsFunc(in.summary.Notices, func(n converter.Notice) bool { return n.Code == code })
	}
	isBlind := func(c *incident.Judged) bool {
		return !c.Logs.ShowsRequests && !c.Logs.ShowsStorage && !isSeenByHistory(c) && !detect.HasOnlyDumps(c.Cluster)
	}
	switch {
	case len(in.summary.Skipped) > 0:
		return "some records could not be used; see the notes"
	case in.summary.Stopped:
		return "the input was not read to its end"
	case in.summary.Unreadable > 0:
		return "some of the input could not be read"
	case hasNotice(converter.NoticeNotCollected):
		return "collect could not fetch some of the logs; see the notes"
	case hasNotice(converter.NoticeHistoryIncomplete):
		return "Prometheus' history is missing or incomplete; see the notes"
	case hasNotice(converter.NoticeNotRead):
		return "some of the input was not read; see the notes"
	case in.options.Filtered:
		return "the filters may have dropped it"
	case len(r.Coverage) == 0 && r.Totals.Traces > 0:
		return "converted spans show no errors, crashes or quick failures. Give the logs themselves"
	case in.any(func(c *incident.Judged) bool { return isBlind(c) && len(c.Series.All) > 0 }):
		return "the history lacks the series that would show slowness, for some or all of its time; see the notes"
	case len(in.Clusters) == 0 || in.any(isBlind):
		return "this input could not have shown a slow request. Add etcd's log or the audit log"
	}
	return ""
}

// vouchedFor words the time for which a log would have shown trouble.
func vouchedFor(r *Report) string {
	period := func(kinds ...Shows) string {
		logs := slices.DeleteFunc(slices.Clone(r.Coverage), func(c Coverage) bool { return !slices.Contains(kinds, c.Shows) })
		if len(logs) == 0 {
			return ""
		}
		start := slices.MinFunc(logs, func(a, b Coverage) int { return a.Start.Compare(b.Start) }).Start
		end := slices.MaxFunc(logs, func(a, b Coverage) int { return a.End.Compare(b.End) }).End
		if end.Sub(start) < time.Second {
			return "at " + start.Format(time.DateTime) + " UTC"
		}
		return "from " + words.Period(start, end)
	}
	if text := period(ShowsAllRequests, ShowsSlowRequests); text != "" {
		return text
	}
	if text := period(ShowsLatency); text != "" {
		return text + ", by the means in Prometheus' history"
	}
	if text := period(ShowsStorage, ShowsSyncs); text != "" {
		return "in etcd " + text + ". No log here would show a slow API request; add the audit log for that"
	}
	return "in these logs"
}

func describeMinor(r *Report) string {
	if len(r.Findings) == 0 {
		return ""
	}
	incidents := 0
	for i := range r.Findings {
		incidents += r.Findings[i].Incidents
	}
	worst := &r.Findings[0]
	text := " " + words.Count(incidents, "minor incident")
	if worst.Worst > 0 {
		text += ", the worst " + words.Duration(worst.Worst)
	}
	return text + ": " + worst.Name() + "."
}

// ending words the end of what was judged, which a time filter may have put before the end of the logs.
func (in input) ending() string {
	type log struct{ cluster, service, instance string }
	var judgedUntil int64
	isJudged := map[log]bool{}
	for _, c := range in.Clusters {
		if judgedUntil = max(judgedUntil, c.Logs.Last); c.Logs.Last == 0 && hasHistory(c) {
			return "the history ends"
		}
		for _, l := range c.Logs.All {
			isJudged[log{c.Name, l.Service, l.Instance}] = true
		}
	}
	for _, c := range in.summary.Coverage {
		last := len(c.Periods) - 1
		if last >= 0 && isJudged[log{c.Cluster, c.Service, c.Instance}] && c.Periods[last].End.UnixNano() > judgedUntil+fact.Second {
			return "the chosen period ends"
		}
	}
	return "the logs end"
}

func (in input) describeWorst(r *Report) string {
	worst := &r.Findings[0]
	i := &r.Incidents[worst.WorstIncident]
	text := worst.Name()
	if len(in.Clusters) > 1 {
		text += " in " + worst.Cluster
	}
	when := " at " + worst.Start.Format(time.DateTime) + " UTC"
	switch harm := worst.Size(); {
	case i.Undated:
		text += ". " + worst.Summary
	case in.Findings[0].Worst.Sighting != nil:
		text += ", from " + words.Period(i.Start, i.End) + ": " + in.Findings[0].Evidence[0].Text + "."
	case i.Worst > 0:
		text += ": " + harm + "."
	case harm != "" && worst.Worst == 0:
		text += when + ": " + harm + "."
	case in.Findings[0].Signs.Count == 1:
		text += ": " + worst.Signs + " at " + i.Start.Format(time.DateTime) + " UTC. " + worst.Summary
	case worst.Signs != "":
		text += ": " + worst.Signs + ", in trouble that began" + when + ". " + worst.Summary
	default:
		text += when + ". " + worst.Summary
	}
	if i.Confidence == ConfidenceLow && worst.Cause != CauseUnknown {
		text += " The cause is a guess."
	}
	if worst.Recurs != "" {
		text += " " + worst.Recurs
	}
	ending := in.ending()
	if worst.Ongoing {
		text += " It " + worst.atEnd() + " when " + ending + "."
	}
	text += describeOthers(r.Findings[1:], ending)
	if in.AtEnd() == story.Serving && !in.options.Filtered {
		text += " Things work again when " + ending + "."
	}
	return text
}

// describeOthers counts the further findings that need action, and names the first.
func describeOthers(findings []Finding, ending string) string {
	more := 0
	for n := range findings {
		more += count(findings[n].ActionNeeded)
	}
	if more == 0 {
		return ""
	}
	next := findings[0].Name()
	if findings[0].AtEnd == AtEndTrouble {
		next += ", which " + findings[0].atEnd() + " when " + ending
	}
	if more == 1 {
		return " One more finding needs action: " + next + "."
	}
	return " " + words.Number(more) + " more findings need action, led by " + next + "."
}
