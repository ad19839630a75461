// Package textreport writes a report for a terminal or an issue.
package textreport

import (
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/terminal"
)

// How much is shown, so that the report fits a screen or two.
const (
	detailedFindings = 4
	briefFindings    = 6
	rowsShown        = 5
	notesShown       = 12
	namesShown       = 3
	widest           = 110
)

type writer struct {
	strings.Builder
	screen terminal.Screen
}

// Write writes the report.
func Write(out io.Writer, r *diagnosis.Report, screen terminal.Screen) error {
	screen.Width = min(screen.Width, widest)
	w := &writer{screen: screen}
	style := terminal.Bold
	if r.Verdict.ActionNeeded {
		style += ";" + terminal.Red
	}
	w.paragraph(style, "Verdict: ", r.Verdict.Text)
	if t := r.Totals; t.Traces > 0 {
		w.paragraph(terminal.Dim, "", fmt.Sprintf("%s: %s, %s, %s.", span(t.Start, t.End),
			words.Count(t.Requests, "slow request"), words.Count(t.EtcdCalls, "slow etcd call"), words.Count(t.Stalls, "stall")))
	}
	for i, f := range r.Findings[:min(len(r.Findings), detailedFindings+briefFindings)] {
		w.finding(i+1, &f)
		if i < detailedFindings {
			w.incident(&f, &r.Incidents[f.WorstIncident])
		}
	}
	if extra := len(r.Findings) - detailedFindings - briefFindings; extra > 0 {
		w.paragraph("", "", "And "+words.Count(extra, "more finding")+"; --format json or html has them all.")
	}
	w.tables(r)
	w.WriteByte('\n')
	for _, note := range r.Notes[:min(len(r.Notes), notesShown)] {
		w.paragraph(terminal.Dim, "Note: ", note)
	}
	if extra := len(r.Notes) - notesShown; extra > 0 {
		w.paragraph(terminal.Dim, "", "And "+words.Count(extra, "more note")+"; --format json or html has them all.")
	}
	_, err := io.WriteString(out, w.String())
	return err
}

func (w *writer) paragraph(style terminal.Style, lead, text string) {
	w.WriteString(w.screen.Paint(style, strings.TrimSuffix(terminal.Wrap(lead, terminal.Safe(text), w.screen.Width), "\n")) + "\n")
}

func span(start, end time.Time) string {
	layout := time.TimeOnly
	if start.YearDay() != end.YearDay() || start.Year() != end.Year() {
		layout = time.DateTime
	}
	return start.Format(time.DateTime) + " to " + end.Format(layout) + " UTC"
}

func (w *writer) finding(number int, f *diagnosis.Finding) {
	title := fmt.Sprintf("%s [%s]", f.Title, f.Cause)
	if f.Culprit != "" {
		title += ": " + f.Culprit
	}
	if f.Cluster != "" {
		title += ", in " + f.Cluster
	}
	w.WriteByte('\n')
	w.paragraph(terminal.Bold, fmt.Sprintf("%d. ", number), title)
	when := span(f.Start, f.End)
	if f.Incidents > 1 {
		when += ", " + words.Number(f.Incidents) + " times"
	}
	if f.Every > 0 {
		when += ", on average every " + words.Duration(f.Every)
	}
	w.paragraph("", "   ", when+"; "+words.SlowWork(f.Requests, f.EtcdCalls, f.Worst)+".")
}

func (w *writer) incident(f *diagnosis.Finding, i *diagnosis.Incident) {
	field := func(label, text string) {
		if text != "" {
			w.paragraph("", fmt.Sprintf("   %-9s ", label), text)
		}
	}
	w.paragraph("", "   ", fmt.Sprintf("%s Confidence: %s.", i.Summary, i.Confidence))
	if f.Incidents > 1 {
		field("Worst", span(i.Start, i.End))
	}
	field("Members", i.Members)
	field("Chain", strings.Join(i.Chain, ", then "))
	label := "Evidence"
	for _, e := range i.Evidence {
		var place []string
		if e.File != "" {
			place = append(place, fmt.Sprintf("%s:%d", e.File, e.Line))
		}
		if e.TraceID != "" {
			place = append(place, "trace "+e.TraceID)
		}
		if len(place) > 0 {
			e.Text += " (" + strings.Join(place, ", ") + ")"
		}
		w.paragraph("", fmt.Sprintf("   %-9s - ", label), e.Text)
		label = ""
	}
	field("Damage", strings.Join(i.Damage, "; "))
	field("Next", i.Next)
}

func (w *writer) row(text string) {
	w.WriteString(strings.TrimRight(terminal.Clip(terminal.Safe(text), w.screen.Width), " ") + "\n")
}

func (w *writer) tables(r *diagnosis.Report) {
	if len(r.Time) == 0 {
		return
	}
	w.WriteByte('\n')
	w.paragraph(terminal.Bold, "", "Where the time went (self time, so nothing counts twice)")
	for _, row := range r.Time[:min(len(r.Time), rowsShown)] {
		w.row(fmt.Sprintf("  %3.0f%% %8s  %s  %s", 100*row.Share, words.Duration(row.Total), terminal.Fit(terminal.Safe(row.Name), 36), row.Meaning))
	}
	w.WriteByte('\n')
	for _, table := range []struct {
		title string
		rows  []diagnosis.Row
	}{{"Clients", r.Clients}, {"Resources", r.Resources}, {"etcd keys", r.Keys}, {"Webhooks", r.Webhooks}} {
		var cells []string
		for _, row := range table.rows[:min(len(table.rows), namesShown)] {
			cells = append(cells, fmt.Sprintf("%s (%s, %s)", row.Name, words.Number(row.Count), words.Duration(row.Total)))
		}
		if len(cells) > 0 {
			w.paragraph("", fmt.Sprintf("%-10s ", table.title), strings.Join(cells, ", "))
		}
	}
	w.WriteByte('\n')
	w.paragraph(terminal.Bold, "", "Slowest")
	for _, s := range r.Slowest[:min(len(r.Slowest), rowsShown)] {
		w.row(fmt.Sprintf("  %8s  %s  %s  %s  %s", words.Duration(s.Duration), s.Start.Format(time.TimeOnly), s.TraceID, s.Name, s.Client))
	}
}
