package document

import (
	"fmt"
	"strings"

	"github.com/hindspan/hindspan/diagnosis"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog/failure"
)

func (b *reportBuilder) tables(d *Document) {
	type member = diagnosis.Member
	AddTable(d, "etcd members, over the whole time", b.Members,
		Words("Cluster", func(m member) string { return m.Cluster }),
		Words("Name", func(m member) string { return m.Name }),
		Words("Role", func(m member) string { return strings.Replace(m.Role, "both", "leader at times", 1) }),
		Count("Slow calls", func(m member) int { return m.SlowCalls }),
		Count("Syncs over 1 s", func(m member) int { return m.SlowSyncs }),
		Count("Late heartbeats", func(m member) int { return m.LateHeartbeats }),
		Count("Errors about peers", func(m member) int { return m.PeerTrouble }),
		Figure("Database", func(m member) string { return strings.TrimPrefix(words.Fullness(m.DatabaseBytes, m.QuotaBytes), "?") }))
	b.timeTable(d, "Where the slow time went", b.Time)
	if !b.Everything {
		return
	}
	b.timeTable(d, "Slow time by client", b.Clients)
	b.timeTable(d, "Slow time by resource", b.Resources)
	b.timeTable(d, "Slow time by etcd key", b.Keys)
	b.timeTable(d, "Slow time by webhook", b.Webhooks)
	type request = diagnosis.Request
	AddTable(d, "Slowest requests", First(b.Slowest, b.Rows),
		Figure("Took", func(r request) string { return words.Duration(r.Duration) }),
		Words("Start", func(r request) string { return r.Start.Format(b.clock) }),
		Words("Trace", func(r request) string { return r.TraceID }),
		Words("Request", func(r request) string {
			return r.Name + prefixed(" from ", r.Client) + prefixed(": ", failure.MainPhrase(r.Error))
		}))
	type log = diagnosis.Coverage
	AddTable(d, "What the logs cover", First(b.Coverage, b.BriefFindings),
		Words("Log", func(c log) string {
			return strings.Join(strings.Fields(c.Cluster+" "+strings.TrimPrefix(c.Service, attr.UnknownService)+" "+c.Instance+map[bool]string{true: " audit"}[c.Audit]), " ")
		}),
		Words("Shows", func(c log) string { return string(c.Shows) }),
		Words("Time", func(c log) string { return words.Period(c.Start, c.End) }))
	type warning = diagnosis.Warning
	AddTable(d, "Warnings that were not understood", First(b.Unread, b.Rows),
		Count("Count", func(w warning) int { return w.Count }),
		Words("The first", func(w warning) string { return withPlace(Item{Text: w.Text, File: w.File, Line: w.Line}) }))
}

func (b *reportBuilder) timeTable(d *Document, title string, rows []diagnosis.Row) {
	type row = diagnosis.Row
	AddTable(d, title, First(rows, b.Rows),
		Figure("Share", func(r row) string { return fmt.Sprintf("%.0f%%", 100*r.Share) }),
		Figure("Time", func(r row) string { return words.Duration(r.Total) }),
		Count("Count", func(r row) int { return r.Count }),
		Figure("Worst", func(r row) string { return words.Duration(r.Worst) }),
		Words("Name", func(r row) string { return strings.TrimSuffix(r.Name+" ("+r.Meaning+")", " ()") }))
}
