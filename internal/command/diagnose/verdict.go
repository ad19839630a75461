package diagnose

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/closing"
)

// Size words how much work a finding or an incident held up.
func Size(requests, etcdCalls int) string {
	if requests == 0 && etcdCalls > 0 {
		return words.Count(etcdCalls, "slow etcd call")
	}
	if requests == 0 {
		return "no slow API request logged"
	}
	return words.Count(requests, "slow request")
}

func verdict(r *Report, summary *converter.Summary, filtered bool) Verdict {
	v := verdictOnFindings(r, summary)
	switch lost := slices.IndexFunc(summary.Events, func(e converter.Event) bool { return e.Kind == converter.EventLeaseLost }); {
	case r.Totals.Traces == 0 && summary.Spans > 0:
		v.Text = "No trace passed the filters."
	case filtered:
		v.Text += " This rests only on what passed the filters; run without them to check the cause."
	case lost >= 0 && !v.ActionNeeded:
		e := summary.Events[lost]
		v = Verdict{ActionNeeded: true, Text: fmt.Sprintf("A leader lease was lost at %s (%s:%d), and no slow request in these logs explains it.", e.Time.Format(time.RFC3339), e.File, e.Line)}
	}
	return v
}

func verdictOnFindings(r *Report, summary *converter.Summary) Verdict {
	if r.Totals.Traces == 0 && len(summary.Skipped) > 0 {
		first := summary.Skipped[0]
		return Verdict{Text: fmt.Sprintf("No verdict, because no record could be used: %s. What to do: %s.", first.Reason, first.Advice)}
	}
	if len(r.Findings) == 0 {
		text := "Nothing slow was found in these logs."
		if len(summary.Notices)+len(summary.Skipped) > 0 {
			text += " Read the notes before taking that for health."
		}
		return Verdict{Text: text}
	}
	worst := r.Findings[0]
	what := strings.TrimSuffix(worst.Title+" ("+worst.Culprit+")", " ()")
	if !worst.ActionNeeded {
		return Verdict{Text: fmt.Sprintf("Nothing needs action. %s, the worst %s, and no slow request failed. The likeliest cause: %s.",
			words.Count(len(r.Incidents), "brief slow moment"), length(worst.Worst), what)}
	}
	text := fmt.Sprintf("%s: %s, the worst %s", what, Size(worst.Requests, worst.EtcdCalls), length(worst.Worst))
	if worst.Failed > 0 {
		text += fmt.Sprintf(", and %s failed", words.Number(worst.Failed))
	}
	if text += "."; len(r.Findings) > 1 {
		text += " " + words.Count(len(r.Findings)-1, "more finding") + " below."
	}
	return Verdict{ActionNeeded: true, Text: text}
}

func notes(summary *converter.Summary, filtered bool) []string {
	const mostNotices = 10
	all := []string{"Only slow requests are logged (from 500 ms in the API server, 100 ms in etcd), so every figure here describes the slow tail, not all traffic."}
	if filtered {
		all = append(all, "Filters dropped some traces, and may have dropped the evidence for a cause with them.")
	}
	if len(summary.Coverage) == 0 && summary.Spans > 0 {
		all = append(all, "Converted spans do not show what time each log covered, nor restarts. Give the logs themselves to tell apiserver-etcd-path from storage.")
	}
	for _, s := range summary.Skipped {
		all = append(all, fmt.Sprintf("Problem in %s: %s (%s).", words.Count(s.Count, "record"), s.Reason, closing.Places(s)))
	}
	for _, n := range summary.Notices[:min(len(summary.Notices), mostNotices)] {
		all = append(all, closing.Notice(n)+".")
	}
	return all
}
