package diagnosis

import (
	"fmt"
	"slices"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/words"
)

// healthyShare is the part of all requests that a healthy API server does not fail.
const healthyShare = 0.99

// input is all that is known of what was judged, and so of what it can and cannot show.
type input struct {
	*Analyzer
	summary  *converter.Summary
	clusters []*cluster
	// unlisted counts the incidents that only the findings tell of.
	unlisted int
}

func (in input) verdict(r *Report) Verdict {
	v := Verdict{Status: StatusOK}
	switch doubt := in.doubt(r); {
	case len(r.Findings) > 0 && r.Findings[0].ActionNeeded:
		v = Verdict{Status: StatusAction, ActionNeeded: true, Text: describeWorst(r)}
	case r.Totals.Traces == 0 && in.summary.Spans > 0:
		return Verdict{Status: StatusInconclusive, Text: "No trace passed the filters."}
	case r.Totals.Traces == 0 && len(in.summary.Skipped) > 0:
		first := in.summary.Skipped[0]
		v = Verdict{Status: StatusInconclusive, Text: fmt.Sprintf("No verdict, because no record could be used: %s. What to do: %s.", first.Reason, first.Advice)}
	case doubt != "":
		v = Verdict{Status: StatusInconclusive, Text: "Inconclusive: nothing that needs action was found, but " + doubt + "." + describeBrief(r)}
	case len(r.Findings) > 0:
		v.Text = "Nothing needs action." + describeBrief(r)
	default:
		v.Text = "Nothing slow was found in these logs."
	}
	if v.Status == StatusOK && !in.any(func(c *cluster) bool { return c.usual.showsRequests }) {
		v.Text += " This is about storage alone, since no log here would show a slow request."
	}
	if in.options.Filtered {
		v.Text += " This rests only on what passed the filters; run without them to check the cause."
	}
	if in.any(func(c *cluster) bool { return len(c.usual.members.clusterIDs) > 1 }) {
		v.Text += " The input holds more than one etcd cluster; if they serve different Kubernetes clusters, give each its own PATH and add --separate."
	}
	return v
}

func (in input) any(test func(*cluster) bool) bool { return slices.ContainsFunc(in.clusters, test) }

// doubt says why finding nothing does not show health, or is empty if it does.
func (in input) doubt(r *Report) string {
	isBlind := func(c *cluster) bool {
		return !c.usual.showsRequests && !c.usual.showsStorage
	}
	couldShowNothing := len(in.clusters) == 0 || in.any(isBlind)
	hasLogs := func(c *cluster) bool { return len(c.logs.byWriter) > 0 }
	failed := 0 // other than during a start or a stop
	for _, f := range r.Findings {
		failed += f.Failed
	}
	switch {
	case len(r.Unread) > 0 && r.Unread[0].Alarming:
		w := r.Unread[0]
		return fmt.Sprintf("some alarming lines were not understood, such as %s:%d", w.File, w.Line)
	case in.any(func(c *cluster) bool { return len(c.metrics.alarms(&c.usual.members)) > 0 }):
		return "the metrics show trouble that no log dates; see the notes"
	case failed >= manyRefusals && !atLeast(r.Totals.AllRequests-failed, healthyShare, r.Totals.AllRequests):
		return words.Count(failed, "request") + " failed, a few at a time"
	case len(in.summary.Skipped) > 0:
		return "some records could not be used; see the notes"
	case in.summary.Stopped:
		return "the input was not read to its end"
	case slices.ContainsFunc(in.summary.Notices, func(n converter.Notice) bool { return n.Code == converter.NoticeNotCollected }):
		return "collect could not fetch some of the logs; see the notes"
	case slices.ContainsFunc(in.summary.Notices, func(n converter.Notice) bool { return n.Code == converter.NoticeNotRead }):
		return "some of the input was not read; see the notes"
	case in.options.Filtered:
		return "the filters may have dropped it"
	case couldShowNothing && len(in.summary.Coverage) > 0 && !in.any(hasLogs):
		return "no log covers the time that was asked for"
	case couldShowNothing:
		return "this input could not have shown a slow request. Add etcd's log or the audit log"
	}
	return ""
}

func nameOfFinding(f *Finding) string {
	if f.Culprit == "" {
		return f.Title
	}
	return f.Title + " (" + f.Culprit + ")"
}

func describeBrief(r *Report) string {
	if len(r.Findings) == 0 {
		return ""
	}
	worst := &r.Findings[0]
	incidents := 0
	for i := range r.Findings {
		incidents += r.Findings[i].Incidents
	}
	text := " " + words.Count(incidents, "minor incident")
	if worst.Worst > 0 {
		text += ", the worst " + words.Duration(worst.Worst)
	}
	if r.Totals.Failed+r.Totals.FailedEtcdCalls == 0 {
		text += ", and no slow request failed"
	}
	return text + ". The likeliest cause: " + nameOfFinding(worst) + "."
}

func describeWorst(r *Report) string {
	worst := &r.Findings[0]
	incident := &r.Incidents[worst.WorstIncident]
	text := nameOfFinding(worst)
	when := " at " + worst.Start.Format(time.RFC3339)
	switch {
	case worst.Worst > 0:
		text += ": " + words.SlowAndFailed(worst.Requests, worst.EtcdCalls, worst.Worst, worst.Failed) + "."
	case worst.Failed > 0:
		text += when + ": " + words.Count(worst.Failed, "request") + " failed."
	case worst.Cause == CauseUnknown && len(incident.Damage) > 0:
		text += when + ": " + incident.Damage[0] + "."
	default:
		text += when + ". " + incident.Summary
	}
	if incident.Confidence == ConfidenceLow && worst.Cause != CauseUnknown {
		text += " The cause is a guess."
	}
	if len(r.Findings) > 1 {
		text += " " + words.Count(len(r.Findings)-1, "more finding") + " below."
	}
	return text
}
