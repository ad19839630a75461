package textreport

import (
	"cmp"
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/terminal"
)

func (w *writer) heading(text string) {
	w.WriteByte('\n')
	w.paragraph(terminal.Bold, "", text)
}

// columns lines up rows of cells. On a screen a row is cut to fit; a pipe gets all of it.
func (w *writer) columns(rows [][]string) {
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, cells := range rows {
		for _, cell := range cells {
			fmt.Fprint(table, "\t", terminal.Safe(cell))
		}
		fmt.Fprintln(table)
	}
	_ = table.Flush() // a builder takes anything
	for line := range strings.Lines(text.String()) {
		line = strings.TrimRight(line, " \n")
		if w.screen.Interactive {
			line = terminal.Clip(line, w.screen.Width)
		}
		w.WriteString(line + "\n")
	}
}

func (w *writer) members() {
	if len(w.report.Members) == 0 {
		return
	}
	w.heading("etcd members")
	rows := [][]string{MemberTitles}
	for _, m := range w.report.Members {
		rows = append(rows, MemberCells(m))
	}
	w.columns(rows)
}

// MemberTitles heads the table of members.
var MemberTitles = []string{"Name", "Role", "Slow calls", "Slow syncs", "Late heartbeats", "Peer trouble", "Database"}

// MemberCells words one row of it. Only the first cell holds text from a log.
func MemberCells(m diagnosis.Member) []string {
	return []string{strings.TrimSpace(m.Cluster + " " + m.Name), cmp.Or(m.Role, "?"), words.Number(m.SlowCalls),
		words.Number(m.SlowSyncs), words.Number(m.LateHeartbeats), words.Number(m.PeerTrouble), words.Fullness(m.DatabaseBytes, m.QuotaBytes)}
}

func (w *writer) tables() {
	r := w.report
	if len(r.Time) == 0 {
		return
	}
	w.heading("Where the time went (self time, so nothing counts twice)")
	var rows [][]string
	for _, row := range r.Time[:min(len(r.Time), rowsShown)] {
		rows = append(rows, []string{fmt.Sprintf("%3.0f%% %8s", 100*row.Share, words.Duration(row.Total)), row.Name, row.Meaning})
	}
	w.columns(rows)

	w.WriteByte('\n')
	w.names("Clients", r.Clients)
	w.names("Resources", r.Resources)
	w.names("etcd keys", r.Keys)
	w.names("Webhooks", r.Webhooks)

	w.heading("Slowest")
	rows = nil
	for _, s := range r.Slowest[:min(len(r.Slowest), rowsShown)] {
		rows = append(rows, []string{fmt.Sprintf("%8s", words.Duration(s.Duration)), s.Start.Format(w.clock), s.TraceID, s.Name, s.Client})
	}
	w.columns(rows)
}

func (w *writer) names(title string, rows []diagnosis.Row) {
	var cells []string
	for _, row := range rows[:min(len(rows), namesShown)] {
		cells = append(cells, fmt.Sprintf("%s (%s, %s)", row.Name, words.Number(row.Count), words.Duration(row.Total)))
	}
	if len(cells) > 0 {
		w.paragraph("", fmt.Sprintf("%-10s ", title), strings.Join(cells, ", "))
	}
}

func (w *writer) unread() {
	all := w.report.Unread
	if len(all) == 0 {
		return
	}
	w.heading("The commonest warnings that were not understood")
	for _, warning := range all[:min(len(all), namesShown)] {
		w.paragraph("", fmt.Sprintf("  %6s  ", words.Number(warning.Count)), fmt.Sprintf("%s (%s:%d)", warning.Text, warning.File, warning.Line))
	}
}
