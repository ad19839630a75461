package diagnosis

import (
	"fmt"
	"slices"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/words"
)

// input is all that is known of what was judged, and so of what it can and cannot show.
type input struct {
	*Analyzer
	summary  *converter.Summary
	clusters []*cluster
}

func (in input) verdict(r *Report) Verdict {
	v := Verdict{Status: OK}
	switch doubt := in.doubt(r); {
	case len(r.Findings) > 0 && r.Findings[0].ActionNeeded:
		v = Verdict{Status: Action, ActionNeeded: true, Text: describeWorst(r)}
	case r.Totals.Traces == 0 && in.summary.Spans > 0:
		return Verdict{Status: Inconclusive, Text: "No trace passed the filters."}
	case r.Totals.Traces == 0 && len(in.summary.Skipped) > 0:
		first := in.summary.Skipped[0]
		v = Verdict{Status: Inconclusive, Text: fmt.Sprintf("No verdict, because no record could be used: %s. What to do: %s.", first.Reason, first.Advice)}
	case doubt != "":
		v = Verdict{Status: Inconclusive, Text: "Inconclusive: nothing that needs action was found, but " + doubt + "." + describeBrief(r)}
	case len(r.Findings) > 0:
		v.Text = "Nothing needs action." + describeBrief(r)
	default:
		v.Text = "Nothing slow was found in these logs."
	}
	if v.Status == OK && !in.any(func(c *cluster) bool { return c.usual.showsRequests }) {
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
	switch {
	case len(r.Unread) > 0 && r.Unread[0].Alarming:
		w := r.Unread[0]
		return fmt.Sprintf("some alarming lines were not understood, such as %s:%d", w.File, w.Line)
	case in.any(func(c *cluster) bool { return len(c.metrics.alarms(&c.usual.members)) > 0 }):
		return "the metrics show trouble that no log dates; see the notes"
	case len(in.summary.Skipped) > 0:
		return "some records could not be used; see the notes"
	case in.summary.Stopped:
		return "the input was not read to its end"
	case in.options.Filtered:
		return "the filters may have dropped it"
	case len(in.clusters) == 0 || in.any(isBlind):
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
	text := " " + words.Count(len(r.Incidents), "brief slow moment")
	if worst.Worst > 0 {
		text += ", the worst " + length(worst.Worst)
	}
	if r.Totals.Failed+r.Totals.FailedEtcdCalls == 0 {
		text += ", and no slow request failed"
	}
	return text + ". The likeliest cause: " + nameOfFinding(worst) + "."
}

func describeWorst(r *Report) string {
	worst := &r.Findings[0]
	text := fmt.Sprintf("%s: %s", nameOfFinding(worst), words.SlowWork(worst.Requests, worst.EtcdCalls, worst.Worst))
	if worst.Worst == 0 {
		text = fmt.Sprintf("%s at %s: %s", nameOfFinding(worst), worst.Start.Format(time.RFC3339), words.SlowWork(0, 0, 0))
	}
	if worst.Failed > 0 {
		text += ", and " + words.Count(worst.Failed, "request") + " failed"
	}
	text += "."
	if worst.Confidence == Low && worst.Cause != Unknown && r.Incidents[worst.WorstIncident].Confidence == Low {
		text += " The cause is a guess."
	}
	if len(r.Findings) > 1 {
		text += " " + words.Count(len(r.Findings)-1, "more finding") + " below."
	}
	return text
}
