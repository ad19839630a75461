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
	damageShown      = 4
	widest           = 110
)

type writer struct {
	strings.Builder
	screen terminal.Screen
	report *diagnosis.Report
	// clock is the layout of a time, which has its date if the input spans days.
	clock string
}

// Write writes the report.
func Write(out io.Writer, r *diagnosis.Report, screen terminal.Screen) error {
	screen.Width = min(screen.Width, widest)
	w := &writer{screen: screen, report: r, clock: time.TimeOnly}
	if spansDays(r) {
		w.clock = time.DateTime
	}
	style := terminal.Bold
	if r.Verdict.ActionNeeded {
		style += ";" + terminal.Red
	}
	w.paragraph(style, "Verdict: ", r.Verdict.Text)
	if text := Totals(r.Totals); text != "" {
		w.paragraph(terminal.Dim, "", text)
	}
	for i, f := range r.Findings[:min(len(r.Findings), detailedFindings+briefFindings)] {
		w.finding(i+1, &f)
		if i < detailedFindings {
			w.incident(&f, &r.Incidents[f.WorstIncident])
		}
		w.damage(&f)
		if i < detailedFindings {
			w.field("Next", r.Incidents[f.WorstIncident].Next)
		}
	}
	if extra := len(r.Findings) - detailedFindings - briefFindings; extra > 0 {
		w.paragraph("", "", "And "+words.Count(extra, "more finding")+"; --format json or html has them all.")
	}
	w.members()
	w.tables()
	w.unread()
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

// Totals words what the report rests on. It leaves out what was not found, since the log that would show it may be missing.
func Totals(t diagnosis.Totals) string {
	var parts []string
	switch {
	case t.AllRequests > t.Requests:
		parts = append(parts, fmt.Sprintf("%s of %s were slow", words.Number(t.Requests), words.Count(t.AllRequests, "request")))
	case t.Requests > 0:
		parts = append(parts, words.Count(t.Requests, "slow request"))
	}
	for _, count := range []struct {
		n     int
		thing string
	}{{t.Failed, "failed request"}, {t.EtcdCalls, "slow etcd call"}, {t.FailedEtcdCalls, "failed etcd call"}, {t.Stalls, "stall"}} {
		if count.n > 0 {
			parts = append(parts, words.Count(count.n, count.thing))
		}
	}
	switch {
	case len(parts) == 0:
		return ""
	case t.Traces == 0:
		return strings.Join(parts, ", ") + "."
	}
	// Quick requests and their failures may lie outside the time of the slow work.
	return "Slow work from " + span(t.Start, t.End) + ". In all: " + strings.Join(parts, ", ") + "."
}

func spansDays(r *diagnosis.Report) bool {
	days := map[string]bool{}
	if r.Totals.Traces > 0 {
		days[r.Totals.Start.Format(time.DateOnly)], days[r.Totals.End.Format(time.DateOnly)] = true, true
	}
	for _, f := range r.Findings {
		days[f.Start.Format(time.DateOnly)], days[f.End.Format(time.DateOnly)] = true, true
	}
	return len(days) > 1
}

func span(start, end time.Time) string {
	layout := time.TimeOnly
	if start.YearDay() != end.YearDay() || start.Year() != end.Year() {
		layout = time.DateTime
	}
	return start.Format(time.DateTime) + " to " + end.Format(layout) + " UTC"
}
