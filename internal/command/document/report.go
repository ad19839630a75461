package document

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/base/words"
)

// Detail says how much of a report goes into its document.
type Detail struct {
	// FullFindings are told in full, and then BriefFindings in a line each. Rows is the length of a table or a list.
	FullFindings, BriefFindings, Rows int
	// Everything adds the minor findings, the tables and all notes.
	Everything bool
}

// The usual details. Brief fits a screen or two.
var (
	Brief   = Detail{FullFindings: 4, BriefFindings: 6, Rows: 4}
	Verbose = Detail{FullFindings: 50, BriefFindings: 200, Rows: 10, Everything: true}
)

// Report is a diagnosis in words. The HTML page places its parts itself.
type Report struct {
	Opening  Document   `json:"opening"`
	Findings []Document `json:"findings"`
	Tables   Document   `json:"tables"`
	Notes    Document   `json:"notes"`
}

// Whole returns the parts in order.
func (r *Report) Whole() Document {
	return slices.Concat(r.Opening, slices.Concat(r.Findings...), r.Tables, r.Notes)
}

// reportBuilder holds what all parts of a report need.
type reportBuilder struct {
	*diagnosis.Report
	Detail
	// clock is the layout of a time, which has its date if the incidents span days.
	clock string
	// incidentsOf holds each finding's incidents, in order of time.
	incidentsOf [][]*diagnosis.Incident
}

// OfReport words a diagnosis.
func OfReport(r *diagnosis.Report, detail Detail) *Report {
	b := &reportBuilder{Report: r, Detail: detail, clock: time.TimeOnly, incidentsOf: make([][]*diagnosis.Incident, len(r.Findings))}
	for n := range r.Incidents {
		i := &r.Incidents[n]
		b.incidentsOf[i.Finding] = append(b.incidentsOf[i.Finding], i)
		if i.End.Format(time.DateOnly) != r.Incidents[0].Start.Format(time.DateOnly) {
			b.clock = time.DateTime
		}
	}
	out := &Report{Opening: b.opening(), Findings: []Document{}}
	for !r.Verdict.ActionNeeded && !detail.Everything && len(out.Opening) > 2 && linesOf(out.Opening) >= calmLines {
		out.Opening = out.Opening[:len(out.Opening)-1]
	}
	shown := r.Findings
	if !detail.Everything {
		shown = slices.DeleteFunc(slices.Clone(shown), func(f diagnosis.Finding) bool { return !f.ActionNeeded })
	}
	for n := range First(shown, detail.FullFindings) {
		out.Findings = append(out.Findings, b.finding(n))
	}
	if r.Verdict.ActionNeeded || detail.Everything {
		b.otherFindings(&out.Tables, len(out.Findings))
		b.tables(&out.Tables)
	}
	out.Notes = b.notes(out.Opening)
	return out
}

func (b *reportBuilder) opening() (d Document) {
	tone := Strong
	if b.Verdict.ActionNeeded {
		tone = Alarm
	}
	d.Paragraph(tone, "Verdict", b.Verdict.Text)
	d.Paragraph(Faint, "Logs", describeCoverage(b.Coverage))
	d.Paragraph(Faint, "In all", b.describeTotals())
	if len(b.Routine) > 0 && (!b.Verdict.ActionNeeded || b.Everything) {
		d.Paragraph(Faint, "Routine", strings.Join(First(b.Routine, b.Rows), "; ")+".")
	}
	if len(b.Findings) > 0 && !b.Verdict.ActionNeeded && !b.Everything {
		minor := &b.Incidents[b.Findings[0].WorstIncident]
		text := minor.Summary
		if len(minor.Evidence) > 0 {
			text += " Evidence: " + withPlace(minor.Evidence[0]) + "."
		}
		d.Paragraph("", "Minor", text)
	}
	if len(b.Timeline) == 0 {
		return d
	}
	title, layout := "Timeline, in UTC", time.DateTime
	if day := b.Timeline[0].Time.Format(time.DateOnly); day == b.Timeline[len(b.Timeline)-1].Time.Format(time.DateOnly) {
		title, layout = "Timeline of "+day+", in UTC", time.TimeOnly
	}
	type moment = diagnosis.Moment
	AddTable(&d, title, b.Timeline,
		Words("Time", func(m moment) string { return m.Time.Format(layout) }),
		Words("Cluster", func(m moment) string { return m.Cluster }),
		Words("Kind", func(m moment) string { return string(m.Kind) }),
		Words("What", func(m moment) string { return m.Text }))
	told, all := 0, 0
	for _, m := range b.Timeline {
		if m.Kind == diagnosis.MomentCause {
			told++
		}
	}
	for n := range b.Incidents {
		if b.Incidents[n].ActionNeeded {
			all++
		}
	}
	if all > told {
		d.Paragraph(Faint, "", fmt.Sprintf("The timeline has the gravest %d of the %s incidents that need action.", told, words.Number(all)))
	}
	return d
}

// describeCoverage names the components whose logs were judged.
func describeCoverage(all []diagnosis.Coverage) string {
	instances := map[string]int{}
	for _, c := range all {
		name := c.Service
		switch {
		case c.Step > 0:
			name = "history of " + name
		case c.Audit:
			name = "the audit log"
		case name == attr.UnknownService:
			name = "other programs"
		}
		instances[name]++
	}
	names := slices.Sorted(maps.Keys(instances))
	for n, name := range names {
		if count := instances[name]; count > 1 {
			names[n] += fmt.Sprintf(" (%d)", count)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return words.List(names) + "."
}

// describeTotals leaves out what was not found, since the log that would show it may be missing.
func (b *reportBuilder) describeTotals() string {
	t := b.Totals
	var parts []string
	add := func(count int, thing string) {
		if count > 0 {
			parts = append(parts, words.Count(count, thing))
		}
	}
	if t.AllRequests > t.Requests {
		parts = append(parts, fmt.Sprintf("%s of %s were slow", words.Number(t.Requests), words.Count(t.AllRequests, "request")))
	} else {
		add(t.Requests, "slow request")
	}
	if t.Unanswered > 0 {
		parts = append(parts, words.Harm{Unanswered: t.Unanswered}.String())
	}
	add(t.Failed, "failed request")
	add(t.EtcdCalls, "slow etcd call")
	add(t.FailedEtcdCalls, "failed etcd call")
	// Where nothing needs action, the stalls are harmless, such as the elections of a rolling restart.
	if b.Verdict.Status != diagnosis.StatusOK || b.Everything {
		add(t.Stalls, "storage stall")
	}
	if len(parts) == 0 {
		return ""
	}
	return strings.Join(parts, ", ") + "."
}

func (b *reportBuilder) notes(opening Document) (d Document) {
	var notes []string
	for _, db := range b.Databases {
		if b.Everything || !db.FullAt.IsZero() {
			notes = append(notes, describeGrowth(db))
		}
	}
	for _, w := range b.Unread {
		isInVerdict := w == b.Unread[0] && b.Verdict.Status == diagnosis.StatusInconclusive && strings.Contains(b.Verdict.Text, w.File)
		if w.Alarming && !b.Everything && len(notes) < b.Rows/2 && !isInVerdict {
			notes = append(notes, fmt.Sprintf("%s not understood: %s (%s:%d).", words.Count(w.Count, "line"), w.Text, w.File, w.Line))
		}
	}
	notes = append(notes, b.Notes...)
	shown := notes
	switch {
	case b.Everything:
		shown = append(shown, "Only slow requests are traced, from 500 ms in the API server and 100 ms in etcd. hindspan top describes all of them.")
	case !b.Verdict.ActionNeeded:
		shown = fitting(notes, calmLines-1-linesOf(opening))
	default:
		shown = First(notes, 2*b.Rows)
	}
	for _, note := range shown {
		d.Paragraph(Faint, "Note", note)
	}
	if !b.Everything {
		more := "the minor findings and more tables"
		if left := len(notes) - len(shown); left > 0 {
			more = "the minor findings, more tables and " + words.Count(left, "more note")
		}
		d.Paragraph(Faint, "", "--verbose adds "+more+".")
	}
	return d
}

func describeGrowth(db diagnosis.Database) string {
	text := fmt.Sprintf("The database of %s grew from %s to %s in %s.",
		db.Member, words.Bytes(db.StartBytes), words.Fullness(db.EndBytes, db.QuotaBytes), words.Duration(db.End.Sub(db.Start)))
	if !db.FullAt.IsZero() {
		text += " The growth has been steady, and at that rate it is full at about " + db.FullAt.Format("2006-01-02 15:04") + " UTC."
	}
	return text
}

// calmLines is the most that a report takes to say that nothing needs action.
const calmLines = 12

// linesOf counts the lines that a document takes in a pipe.
func linesOf(d Document) int { return strings.Count(d.Text(terminal.Of(io.Discard)), "\n") }

// fitting returns the first notes, as far as they fit in some lines.
func fitting(notes []string, lines int) []string {
	var d Document
	for n, note := range notes {
		if d.Paragraph(Faint, "Note", note); linesOf(d) > lines {
			return notes[:n]
		}
	}
	return notes
}
