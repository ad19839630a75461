// Package markdown writes a report to paste into an issue or a postmortem.
package markdown

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/textreport"
)

// These keep the text within what an issue takes.
const mostFindings, mostMoments, mostRows = 10, 60, 5

type writer struct{ strings.Builder }

// Write writes the report.
func Write(out io.Writer, r *diagnosis.Report) error {
	w := &writer{}
	fmt.Fprintf(w, "**Verdict (%s):** %s\n", r.Verdict.Status, Text(r.Verdict.Text))
	if totals := textreport.Totals(r.Totals); totals != "" {
		fmt.Fprintf(w, "\n%s\n", totals) // only numbers and our own words
	}
	w.timeline(r)
	for n := range r.Findings[:min(len(r.Findings), mostFindings)] {
		w.finding(n+1, &r.Findings[n], &r.Incidents[r.Findings[n].WorstIncident])
	}
	w.leftOut(len(r.Findings)-mostFindings, "more finding")
	w.tables(r)
	w.WriteString("\n### Notes\n\n")
	for _, note := range r.Notes {
		fmt.Fprintf(w, "- %s\n", Text(note))
	}
	_, err := io.WriteString(out, w.String())
	return err
}

func (w *writer) leftOut(count int, thing string) {
	if count > 0 {
		fmt.Fprintf(w, "\nAnd %s; `--format json` has more.\n", words.Count(count, thing))
	}
}

// table takes cells that are already safe.
func (w *writer) table(title string, header []string, rows [][]string) {
	if len(rows) == 0 {
		return
	}
	fmt.Fprintf(w, "\n### %s\n\n| %s |\n|%s\n", title, strings.Join(header, " | "), strings.Repeat("---|", len(header)))
	for _, cells := range rows {
		fmt.Fprintf(w, "| %s |\n", strings.Join(cells, " | "))
	}
}

func place(file string, line int) string { return Text(fmt.Sprintf("(%s:%d)", file, line)) }

func named(title, culprit, cluster string) string {
	if culprit != "" {
		title += " (" + culprit + ")"
	}
	if cluster != "" {
		title += " in " + cluster
	}
	return Text(title)
}

// timeline lists the incidents that call for action, and their damage.
func (w *writer) timeline(r *diagnosis.Report) {
	type moment struct {
		at   time.Time
		what string
	}
	var moments []moment
	for _, i := range r.Incidents {
		if !i.ActionNeeded {
			continue
		}
		what := fmt.Sprintf("**%s**, until %s: %s", named(i.Title, i.Culprit, i.Cluster), i.End.Format(time.TimeOnly), words.SlowAndFailed(i.Requests, i.EtcdCalls, i.Worst, i.Failed))
		moments = append(moments, moment{i.Start, what})
		for _, event := range i.Events {
			if event.Damage {
				moments = append(moments, moment{event.Time, Text(event.Text) + " " + place(event.File, event.Line)})
			}
		}
	}
	slices.SortStableFunc(moments, func(a, b moment) int { return a.at.Compare(b.at) })
	var rows [][]string
	for _, m := range moments[:min(len(moments), mostMoments)] {
		rows = append(rows, []string{m.at.Format(time.DateTime), m.what})
	}
	w.table("Timeline", []string{"UTC", "What"}, rows)
	w.leftOut(len(moments)-mostMoments, "later event")
}

func (w *writer) finding(number int, f *diagnosis.Finding, worst *diagnosis.Incident) {
	fmt.Fprintf(w, "\n### %d. %s\n\n", number, named(f.Title, f.Culprit, f.Cluster))
	if f.Incidents > 1 {
		fmt.Fprintf(w, "%s times; in all %s. The worst began at %s UTC.\n", words.Number(f.Incidents),
			words.SlowAndFailed(f.Requests, f.EtcdCalls, f.Worst, f.Failed), worst.Start.Format(time.DateTime))
	}
	fmt.Fprintf(w, "%s Cause: `%s`, with %s confidence.\n\n", Text(worst.Summary), f.Cause, worst.Confidence)
	item := func(label, content string) {
		if content != "" {
			fmt.Fprintf(w, "- **%s:** %s\n", label, content)
		}
	}
	item("Members", Text(worst.Scope))
	item("Chain", Text(strings.Join(worst.Chain, ", then ")))
	for _, e := range worst.Evidence {
		content := Text(e.Text)
		if e.File != "" {
			content += " " + place(e.File, e.Line)
		}
		if e.TraceID != "" {
			content += ", trace " + code(e.TraceID)
		}
		item("Evidence", content)
	}
	for _, damage := range worst.Damage {
		item("Damage", Text(damage))
	}
	item("Next", Text(worst.Next))
}

func (w *writer) tables(r *diagnosis.Report) {
	var members, unread [][]string
	for _, m := range r.Members {
		cells := textreport.MemberCells(m)
		cells[0] = Text(cells[0])
		members = append(members, cells)
	}
	w.table("etcd members", textreport.MemberTitles, members)
	w.totals("Where the time went, by self time", r.Time)
	w.totals("Clients", r.Clients)
	w.totals("Resources", r.Resources)
	w.totals("Webhooks", r.Webhooks)
	for _, warning := range r.Unread[:min(len(r.Unread), mostRows)] {
		unread = append(unread, []string{words.Number(warning.Count), Text(warning.Text) + " " + place(warning.File, warning.Line)})
	}
	w.table("Warnings that were not understood", []string{"Count", "The first"}, unread)
}

func (w *writer) totals(title string, all []diagnosis.Row) {
	var rows [][]string
	for _, row := range all[:min(len(all), mostRows)] {
		rows = append(rows, []string{Text(row.Name), words.Number(row.Count), words.Duration(row.Total), fmt.Sprintf("%.0f%%", 100*row.Share)})
	}
	w.table(title, []string{"Name", "Count", "Time", "Share"}, rows)
}
