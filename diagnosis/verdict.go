package diagnosis

import (
	"fmt"
	"time"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/words"
)

func (a *Analyzer) verdict(r *Report, summary *converter.Summary) Verdict {
	var v Verdict
	switch {
	case len(r.Findings) > 0:
		v = verdictOnFindings(r)
	case r.Totals.Traces == 0 && summary.Spans > 0:
		return Verdict{Text: "No trace passed the filters."}
	case r.Totals.Traces == 0 && len(summary.Skipped) > 0:
		first := summary.Skipped[0]
		v.Text = fmt.Sprintf("No verdict, because no record could be used: %s. What to do: %s.", first.Reason, first.Advice)
	case len(summary.Notices)+len(summary.Skipped) > 0:
		v.Text = "Nothing slow was found in these logs. Read the notes before taking that for health."
	default:
		v.Text = "Nothing slow was found in these logs."
	}
	if a.options.Filtered {
		v.Text += " This rests only on what passed the filters; run without them to check the cause."
	}
	return v
}

func verdictOnFindings(r *Report) Verdict {
	worst := &r.Findings[0]
	what := worst.Title
	if worst.Culprit != "" {
		what += " (" + worst.Culprit + ")"
	}
	if !worst.ActionNeeded {
		return Verdict{Text: fmt.Sprintf("Nothing needs action. %s, the worst %s, and no slow request failed. The likeliest cause: %s.",
			words.Count(len(r.Incidents), "brief slow moment"), length(worst.Worst), what)}
	}
	text := fmt.Sprintf("%s: %s", what, words.SlowWork(worst.Requests, worst.EtcdCalls, worst.Worst))
	if worst.Worst == 0 {
		text = fmt.Sprintf("%s at %s: %s", what, worst.Start.Format(time.RFC3339), words.SlowWork(0, 0, 0))
	}
	if worst.Failed > 0 {
		text += fmt.Sprintf(", and %s failed", words.Number(worst.Failed))
	}
	text += "."
	if len(r.Findings) > 1 {
		text += " " + words.Count(len(r.Findings)-1, "more finding") + " below."
	}
	return Verdict{ActionNeeded: true, Text: text}
}

func (a *Analyzer) notes(summary *converter.Summary) []string {
	all := []string{"Only slow requests are logged (from 500 ms in the API server, 100 ms in etcd), so every figure here describes the slow tail, not all traffic."}
	if a.options.Filtered {
		all = append(all, "Filters dropped some traces, and may have dropped the evidence for a cause with them.")
	}
	if a.signals == 0 && a.totals.Traces > 0 {
		all = append(all, "Converted spans do not show what time each log covered, nor restarts. Give the logs themselves to tell apiserver-etcd-path from storage.")
	}
	for _, s := range summary.Skipped {
		all = append(all, fmt.Sprintf("Problem in %s: %s (%s).", words.Count(s.Count, "record"), s.Reason, s.Places()))
	}
	for _, notice := range summary.Notices {
		all = append(all, notice.String()+".")
	}
	return all
}
