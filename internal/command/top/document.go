package top

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/document"
)

// Document words the result. Unless it is verbose, it leaves out the tables that would not fit one screen.
func (r *Result) Document(isVerbose bool) (d document.Document) {
	if r.Requests > 0 {
		d.Paragraph(document.Strong, "", fmt.Sprintf("%s from %s, %s a second.",
			words.Count(r.Requests, "request"), words.Period(r.Start, r.End), rate(float64(r.Requests)/max(r.Covered, time.Second).Seconds())))
		d.Paragraph(document.Alarm, "", r.describeMisses())
	}
	table := func(title string, rows []Row, keys []Key, figures ...cell) {
		cells := []cell{document.Words("From", r.describeStart), document.Words("Cluster", func(r Row) string { return r.Cluster })}
		for _, key := range keys {
			cells = append(cells, document.Words(titles[key], func(r Row) string { return r.describe(key) }))
		}
		cells = append(cells, requests)
		// A table by status has rows of its own for them.
		if !slices.Contains(keys, Status) && slices.ContainsFunc(rows, func(r Row) bool { return r.Unanswered > 0 }) {
			cells = append(cells, unanswered)
		}
		document.AddTable(&d, title, rows, append(cells, figures...)...)
	}
	table("", r.Rows, r.by, perSecond, peakRate, failed, clientErrors, total, p50, p99, longest)
	table("Who sends the most, and takes the most time", r.heaviestClients(), []Key{Client}, perSecond, peakRate, total)
	title := "Latency"
	if len(r.Latency) < r.kinds && r.Latency[0].Start.IsZero() {
		title = fmt.Sprintf("Latency: the worst %d of %d verbs and resources", len(r.Latency), r.kinds)
	}
	table(title, r.Latency, []Key{Verb, Resource}, p50, p99, longest, objectiveMet)
	table("Errors", r.Failures, []Key{Client, Verb, Resource, Status})
	if slices.ContainsFunc(r.APIServers, func(row Row) bool {
		return row.values != r.APIServers[0].values || row.Cluster != r.APIServers[0].Cluster
	}) {
		table("API servers", r.APIServers, []Key{APIServer}, failed, p50, p99, longest)
	}
	if isVerbose {
		table("Lists without a limit", r.UnpagedLists, []Key{Client, Resource}, total)
		table("Watches opened", r.Watches, []Key{Client, Resource})
		table("Objects rewritten most often", r.Rewritten, []Key{Object, Client}, perSecond)
	} else if len(r.UnpagedLists)+len(r.Watches)+len(r.Rewritten) > 0 {
		d.Paragraph(document.Faint, "", "--verbose adds lists without a limit, watches, and the objects rewritten most often.")
	}
	for _, note := range r.Notes {
		d.Paragraph(document.Faint, "Note", note)
	}
	return d
}

// describeStart leaves out the date if all requests are of one day.
func (r *Result) describeStart(row Row) string {
	switch {
	case row.Start.IsZero():
		return ""
	case r.Start.Format(time.DateOnly) == r.End.Format(time.DateOnly):
		return row.Start.Format(time.TimeOnly)
	}
	return row.Start.Format(time.DateTime)
}

func (r *Row) describe(key Key) string {
	switch {
	case key != Status || r.values[key] != "0":
		return cmp.Or(r.values[key], "-")
	case r.Unanswered > 0:
		return "no answer"
	}
	return "not logged"
}

// heaviestClients returns those that send the most, and after them any others that take the most time.
func (r *Result) heaviestClients() []Row {
	rows := slices.Clone(r.Clients)
	for _, heavy := range r.ClientsByTime {
		if !slices.ContainsFunc(rows, func(row Row) bool {
			return row.values == heavy.values && row.Cluster == heavy.Cluster && row.Start.Equal(heavy.Start)
		}) {
			rows = append(rows, heavy)
		}
	}
	slices.SortStableFunc(rows, func(a, b Row) int { return a.Start.Compare(b.Start) })
	return rows
}

func (r *Result) describeMisses() string {
	const mostNamed = 5
	if len(r.Missed) == 0 {
		return ""
	}
	byLate := func(a, b Row) int { return cmp.Compare(b.Miss.Late, a.Miss.Late) }
	missed := slices.SortedStableFunc(slices.Values(r.Missed), byLate)
	var names []string
	for _, row := range document.First(missed, mostNamed) {
		names = append(names, row.values[Verb]+" "+row.values[Resource])
	}
	if more := len(missed) - mostNamed; more > 0 {
		names = append(names, words.Number(more)+" more")
	}
	worst := missed[0].Miss
	return fmt.Sprintf("Over Kubernetes' latency objective: %s. From %s, %s of %s to %s took over %s or got no answer.", words.List(names),
		words.Period(worst.Start, worst.End), words.Number(worst.Late), words.Count(worst.Requests, "request"), names[0], missed[0].Objective)
}

var titles = [keyCount]string{"Client", "User", "Verb", "Resource", "Namespace", "Object", "Status", "API server", "IP"}

type cell = document.Cell[Row]

var (
	requests = document.Figure("Requests", func(r Row) string {
		if r.Approximate {
			return "~" + words.Number(r.Requests)
		}
		return words.Number(r.Requests)
	})
	perSecond    = document.Figure("Per second", func(r Row) string { return rate(r.PerSecond) })
	peakRate     = document.Figure("Peak", func(r Row) string { return rate(r.Peak) })
	failed       = document.Count("Failed", func(r Row) int { return r.Failed })
	unanswered   = document.Count("No answer", func(r Row) int { return r.Unanswered })
	clientErrors = document.Count("Other 4xx", func(r Row) int { return r.ClientErrors })
	total        = timeCell("Time", 1, func(r Row) time.Duration { return r.Total })
	p50          = timeCell("p50", 1, func(r Row) time.Duration { return r.P50 })
	p99          = timeCell("p99", FewestForP99, func(r Row) time.Duration { return r.P99 })
	longest      = timeCell("Max", 1, func(r Row) time.Duration { return r.Max })
	objectiveMet = document.Words("Objective", describeObjective)
)

func timeCell(title string, fewest int, of func(Row) time.Duration) cell {
	return document.Figure(title, func(r Row) string {
		switch {
		case r.Timed == 0:
			return "-"
		case r.Timed < fewest:
			return "too few"
		}
		return words.Duration(of(r))
	})
}

func describeObjective(r Row) string {
	switch {
	case r.MissesObjective && r.Unanswered == 0 && r.P99 <= r.Objective:
		return "misses " + r.Objective.String() + " at " + r.Miss.Start.Format("15:04")
	case r.MissesObjective:
		return "misses " + r.Objective.String()
	case r.Objective == 0 || r.Timed < FewestForP99:
		return "-"
	case r.P99 > r.Objective:
		return "meets " + r.Objective.String() + ", without webhooks and queueing"
	}
	return "meets " + r.Objective.String()
}

func rate(perSecond float64) string {
	if perSecond < 0.1 {
		return fmt.Sprintf("%.3f", perSecond)
	}
	return fmt.Sprintf("%.1f", perSecond)
}
