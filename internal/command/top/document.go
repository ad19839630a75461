package top

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/document"
)

// Document words the result.
func (r *Result) Document() (d document.Document) {
	if r.Requests > 0 {
		d.Paragraph(document.Strong, "", fmt.Sprintf("%s from %s, %s a second.",
			words.Count(r.Requests, "request"), words.Period(r.Start, r.End), rate(float64(r.Requests)/max(r.Covered, time.Second).Seconds())))
		d.Paragraph(document.Alarm, "", r.describeMisses())
	}
	table := func(title string, rows []Row, keys []Key, figures ...cell) {
		cells := []cell{document.Words("Cluster", func(r Row) string { return r.Cluster })}
		for _, key := range keys {
			cells = append(cells, document.Words(titles[key], func(r Row) string { return cmp.Or(r.values[key], "-") }))
		}
		document.AddTable(&d, title, rows, append(cells, figures...)...)
	}
	table("", r.Rows, r.by, requests, perSecond, failed, clientErrors, total, p50, p99, longest)
	table("Who sends the most, and takes the most time", r.heaviestClients(), []Key{Client}, requests, perSecond, total)
	title := "Latency"
	if len(r.Latency) < r.kinds {
		title = fmt.Sprintf("Latency: the worst %d of %d verbs and resources", len(r.Latency), r.kinds)
	}
	table(title, r.Latency, []Key{Verb, Resource}, requests, p50, p99, longest, objective)
	table("Errors", r.Failures, []Key{Client, Verb, Resource, Status}, requests)
	table("Lists without a limit", r.UnpagedLists, []Key{Client, Resource}, requests, total)
	table("Watches opened", r.Watches, []Key{Client, Resource}, requests)
	table("Objects rewritten most often", r.Rewritten, []Key{Object, Client}, requests, perSecond)
	if len(r.APIServers) > 1 {
		table("API servers", r.APIServers, []Key{APIServer}, requests, failed, p50, p99, longest)
	}
	for _, note := range r.Notes {
		d.Paragraph(document.Faint, "Note", note)
	}
	return d
}

// heaviestClients returns those that send the most, and after them any others that take the most time.
func (r *Result) heaviestClients() []Row {
	rows := slices.Clone(r.Clients)
	for _, heavy := range r.ClientsByTime {
		if !slices.ContainsFunc(rows, func(row Row) bool { return row.values == heavy.values && row.Cluster == heavy.Cluster }) {
			rows = append(rows, heavy)
		}
	}
	return rows
}

func (r *Result) describeMisses() string {
	var names []string
	for _, row := range r.Missed {
		names = append(names, row.values[Verb]+" "+row.values[Resource])
	}
	if len(names) == 0 {
		return ""
	}
	return "Over Kubernetes' latency objective: " + words.List(names) + "."
}

var titles = [keyCount]string{"Client", "User", "Verb", "Resource", "Namespace", "Object", "Status", "API server"}

type cell = document.Cell[Row]

var (
	requests = document.Figure("Requests", func(r Row) string {
		if r.Approximate {
			return "~" + words.Number(r.Requests)
		}
		return words.Number(r.Requests)
	})
	perSecond    = document.Figure("Per second", func(r Row) string { return rate(r.PerSecond) })
	failed       = document.Count("Failed", func(r Row) int { return r.Failed })
	clientErrors = document.Count("Other 4xx", func(r Row) int { return r.ClientErrors })
	total        = timeCell("Time", 1, func(r Row) time.Duration { return r.Total })
	p50          = timeCell("p50", 1, func(r Row) time.Duration { return r.P50 })
	p99          = timeCell("p99", FewestForP99, func(r Row) time.Duration { return r.P99 })
	longest      = timeCell("Max", 1, func(r Row) time.Duration { return r.Max })
	objective    = document.Words("Objective", describeObjective)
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
	case r.Objective == 0 || r.Timed < FewestForP99:
		return "-"
	case r.MissesObjective:
		return "misses " + r.Objective.String()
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
