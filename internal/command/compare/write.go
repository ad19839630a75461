package compare

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/hindspan/hindspan/internal/base/safejson"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/markdown"
	"github.com/hindspan/hindspan/internal/command/terminal"
)

// rowsShown is how many of each table's rows people get.
const rowsShown = 5

// table has its header first.
type table [][]string

func (c *Comparison) tables() []table {
	rate := func(n float64) string { return fmt.Sprintf("%.1f", n) }
	b, a := c.Before, c.After
	all := []table{{
		{"Side", "Before", "After"},
		{"Verdict", string(b.Status), string(a.Status)},
		{"Logs", listLogs(b.Logs), listLogs(a.Logs)},
		{"Time covered", words.Duration(int64(b.Covered)), words.Duration(int64(a.Covered))},
		{"Slow requests a minute", rate(b.SlowPerMinute), rate(a.SlowPerMinute)},
		{"Failed requests a minute", rate(b.FailedPerMinute), rate(a.FailedPerMinute)},
	}}
	findings := table{{"Finding, in slow or failed work a minute", "Before", "After", "Change"}}
	for _, f := range c.Findings {
		findings = append(findings, []string{f.name(), rate(f.Before), rate(f.After), string(f.Change)})
	}
	all = append(all, findings)
	for n, rows := range [][]Row{c.Activities, c.Clients, c.Resources} {
		t := table{{[]string{"Activity", "Client", "Resource"}[n] + ", in slow seconds a minute", "Before", "After"}}
		for _, row := range rows[:min(len(rows), rowsShown)] {
			t = append(t, []string{row.Name, rate(row.Before), rate(row.After)})
		}
		all = append(all, t)
	}
	return slices.DeleteFunc(all, func(t table) bool { return len(t) == 1 })
}

// WriteText writes for a terminal.
func (c *Comparison) WriteText(out io.Writer) error {
	w := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, terminal.Wrap("", terminal.Safe(c.Text), terminal.Of(out).Width))
	for _, t := range c.tables() {
		fmt.Fprintln(w)
		for _, cells := range t {
			fmt.Fprintln(w, strings.Join(each(cells, terminal.Safe), "\t"))
		}
	}
	return w.Flush()
}

// WriteMarkdown writes for an issue.
func (c *Comparison) WriteMarkdown(out io.Writer) error {
	var text strings.Builder
	fmt.Fprintln(&text, markdown.Text(c.Text))
	for _, t := range c.tables() {
		fmt.Fprintf(&text, "\n| %s |\n|%s\n", strings.Join(t[0], " | "), strings.Repeat("---|", len(t[0])))
		for _, cells := range t[1:] {
			fmt.Fprintf(&text, "| %s |\n", strings.Join(each(cells, markdown.Text), " | "))
		}
	}
	_, err := io.WriteString(out, text.String())
	return err
}

// WriteJSON writes for a program.
func (c *Comparison) WriteJSON(out io.Writer) error {
	document, err := safejson.Marshal(c, "  ")
	if err == nil {
		_, err = out.Write(document)
	}
	return err
}

func each(cells []string, change func(string) string) (changed []string) {
	for _, cell := range cells {
		changed = append(changed, change(cell))
	}
	return changed
}
