package compare

import (
	"fmt"
	"time"

	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/document"
)

// Document words the comparison.
func (c *Comparison) Document(isVerbose bool) (d document.Document) {
	const rowsShown = 5
	rate := func(n float64) string { return fmt.Sprintf("%.1f", n) }
	d.Paragraph(document.Strong, "", c.Text)
	type line struct {
		name string
		of   func(*Outline) string
	}
	document.AddTable(&d, "", []line{
		{"Verdict", func(o *Outline) string { return string(o.Status) }},
		{"Logs", func(o *Outline) string { return listLogs(o.Logs) }},
		{"Time covered", func(o *Outline) string { return words.Duration(o.Covered) }},
		{"Slow requests a minute", func(o *Outline) string { return rate(o.SlowPerMinute) }},
		{"Failed requests a minute", func(o *Outline) string { return rate(o.FailedPerMinute) }},
	}, document.Words("Side", func(l line) string { return l.name }),
		document.Words("Before", func(l line) string { return l.of(&c.Before) }),
		document.Words("After", func(l line) string { return l.of(&c.After) }))
	document.AddTable(&d, "Findings, in slow or failed work a minute", document.First(c.Findings, mostNamed),
		document.Words("Finding", func(f Finding) string { return f.name() }),
		document.Figure("Before", func(f Finding) string { return rate(f.Before) }),
		document.Figure("After", func(f Finding) string { return rate(f.After) }),
		document.Words("Change", func(f Finding) string { return string(f.Change) }))
	table := func(title, name string, rows []Row, word func(float64) string) {
		document.AddTable(&d, title, document.First(rows, rowsShown),
			document.Words(name, func(r Row) string { return r.Name }),
			document.Figure("Before", func(r Row) string { return word(r.Before) }),
			document.Figure("After", func(r Row) string { return word(r.After) }))
	}
	table("p99 of all requests", "Verb and resource", c.P99, func(seconds float64) string { return words.Duration(time.Duration(seconds * 1e9)) })
	table("Load, in requests a second", "Client", c.Load, rate)
	if !isVerbose {
		d.Paragraph(document.Faint, "", "--verbose adds the slow seconds by activity, client and resource.")
		return d
	}
	table("Slow seconds a minute, by activity", "Activity", c.Activities, rate)
	table("Slow seconds a minute, by client", "Client", c.Clients, rate)
	table("Slow seconds a minute, by resource", "Resource", c.Resources, rate)
	return d
}
