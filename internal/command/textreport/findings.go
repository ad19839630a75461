package textreport

import (
	"fmt"
	"strings"
	"time"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/terminal"
)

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
	text := when + "; " + words.SlowAndFailed(f.Requests, f.EtcdCalls, f.Worst, f.Failed) + "."
	if f.Incidents > 1 && f.Signs != "" {
		text += " In all, " + f.Signs + "."
	}
	w.paragraph("", "   ", text)
}

func (w *writer) field(label, text string) {
	if text != "" {
		w.paragraph("", fmt.Sprintf("   %-9s ", label), text)
	}
}

// incident details a finding's worst incident.
func (w *writer) incident(f *diagnosis.Finding, i *diagnosis.Incident) {
	text := fmt.Sprintf("%s Confidence: %s.", i.Summary, i.Confidence)
	if f.Incidents > 1 {
		text = fmt.Sprintf("The worst time, %s to %s: %s", i.Start.Format(w.clock), i.End.Format(time.TimeOnly), text)
	}
	if f.Confidence != i.Confidence {
		text += fmt.Sprintf(" For some of the other times it is %s.", f.Confidence)
	}
	w.paragraph("", "   ", text)
	w.field("Members", i.Scope)
	w.chain(f, i)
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
}

// chain shows the longest of a finding's chains, which need not be the worst incident's.
func (w *writer) chain(f *diagnosis.Finding, worst *diagnosis.Incident) {
	longest := worst
	for _, i := range w.incidentsOf(f) {
		if len(i.Chain) > len(longest.Chain) {
			longest = i
		}
	}
	text := strings.Join(longest.Chain, ", then ")
	if longest != worst {
		text = "at " + longest.Start.Format(w.clock) + ", " + text
	}
	w.field("Chain", text)
}

func (w *writer) incidentsOf(f *diagnosis.Finding) (own []*diagnosis.Incident) {
	for n := range w.report.Incidents {
		if i := &w.report.Incidents[n]; f.Holds(i) {
			own = append(own, i)
		}
	}
	return own
}

// damage lists that of all a finding's incidents. Past the first few, only those that cost a lease are shown.
func (w *writer) damage(f *diagnosis.Finding) {
	label, shown, hidden := "Damage", 0, 0
	for _, i := range w.incidentsOf(f) {
		text := strings.Join(i.Damage, "; ")
		switch {
		case text == "":
			continue
		case shown >= damageShown && !strings.Contains(text, "lost its lease"):
			hidden++
			continue
		case f.Incidents > 1:
			text = "from " + i.Start.Format(w.clock) + ", " + text
		}
		w.field(label, text)
		label = ""
		shown++
	}
	if hidden > 0 {
		w.field("", "and in "+words.Count(hidden, "more incident")+"; --format json or html has more")
	}
}
