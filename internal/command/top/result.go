package top

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/words"
)

// Query says which tables are wanted. With no keys, it is the default ones.
type Query struct {
	By   []Key
	Sort Sort
	// Every splits each table into periods of this length, unless it is 0.
	Every time.Duration
	// Limit is the most rows in a table, or in each of its periods. It is 0 for all.
	Limit int
	// IsFiltered is set if some requests are kept out for their content, so that what is absent says nothing of the log.
	// HasPeriod is set if some are kept out for their time.
	IsFiltered, HasPeriod bool
}

// UsualLimit stands for the limit that suits the output.
const UsualLimit = -1

// ForPeople returns the query with a usual limit that fits a screen. For programs that limit is none.
func (q Query) ForPeople(isForPeople bool) Query {
	switch {
	case q.Limit != UsualLimit:
	case !isForPeople:
		q.Limit = 0
	case len(q.By) > 0 && q.Every == 0:
		q.Limit = 20
	default:
		q.Limit = 3
	}
	return q
}

// Top answers a query.
type Top struct {
	*Counter
	query Query
	// objectives is always kept, and has no periods.
	objectives, latency, chosen                           *Table
	clients, failures, unpaged, watches, objects, servers *Table
}

// New returns a Top that has counted nothing.
func New(q Query) *Top {
	t := &Top{query: q, objectives: &Table{Keys: []Key{Verb, Resource}, HasQuantiles: len(q.By) == 0}}
	t.Counter = NewCounter(t.objectives)
	add := func(table Table) *Table {
		table.Every = q.Every
		t.tables = append(t.tables, &table)
		return &table
	}
	if len(q.By) > 0 {
		t.chosen = add(Table{Keys: q.By, Sort: q.Sort, HasQuantiles: true})
		return t
	}
	t.latency = t.objectives
	if q.Every > 0 {
		t.latency = add(*t.objectives)
	}
	type request = *evidence.Request
	t.clients = add(Table{Keys: []Key{Client}})
	t.servers = add(Table{Keys: []Key{APIServer}, HasQuantiles: true})
	t.failures = add(Table{Keys: []Key{Client, Status, Verb, Resource}, Takes: func(r request) bool {
		return r.Status >= http.StatusBadRequest || r.IsUnanswered
	}})
	t.unpaged = add(Table{Keys: []Key{Client, Resource}, Takes: func(r request) bool { return r.IsUnpaged }})
	t.watches = add(Table{Keys: []Key{Client, Resource}, Takes: func(r request) bool { return r.Verb == "watch" }})
	t.objects = add(Table{Keys: []Key{Object, Client}, Takes: func(r request) bool {
		return (r.Verb == "update" || r.Verb == "patch") && r.Status < http.StatusBadRequest
	}})
	return t
}

// Result is what top says. Its JSON form is documented in docs/top.md.
type Result struct {
	Requests int           `json:"requests"`
	Start    time.Time     `json:"start,omitzero"`
	End      time.Time     `json:"end,omitzero"`
	Covered  time.Duration `json:"covered_ns"`
	// Rows is the table that --by asks for. The other tables are the default ones.
	Rows          []Row `json:"rows,omitzero"`
	Clients       []Row `json:"clients,omitzero"`
	ClientsByTime []Row `json:"clients_by_time,omitzero"`
	Latency       []Row `json:"latency,omitzero"`
	Failures      []Row `json:"failures,omitzero"`
	UnpagedLists  []Row `json:"unpaged_lists,omitzero"`
	Watches       []Row `json:"watches,omitzero"`
	Rewritten     []Row `json:"rewritten,omitzero"`
	APIServers    []Row `json:"apiservers,omitzero"`
	// Missed holds each verb and resource that misses its objective.
	Missed []Row    `json:"missed_objectives"`
	Notes  []string `json:"notes"`
	// Unchecked says why nobody should rely on the objectives having been met, or is empty.
	Unchecked string `json:"-"`

	by []Key
	// kinds counts the verbs and resources.
	kinds int
}

// Result returns the tables.
func (t *Top) Result() *Result {
	covered := t.Time()
	r := &Result{Requests: t.requests, Covered: time.Duration(covered.Total()), Notes: []string{}, by: t.query.By}
	if len(covered) > 0 {
		r.Start, r.End = period.At(covered[0].Start), period.At(covered[len(covered)-1].End)
	}
	rows := func(table *Table, by Sort) []Row { return table.Rows(by, t.query.Limit, covered) }
	judged := t.objectives.Rows(cmp.Or(t.query.Sort, "p99"), 0, covered)
	r.Missed = slices.DeleteFunc(slices.Clone(judged), func(row Row) bool { return !row.MissesObjective })
	if len(r.Missed) == 0 && slices.ContainsFunc(judged, func(row Row) bool { return row.isInDoubt }) {
		r.Unchecked = "several requests of one kind were late, but a p99 needs " + words.Number(FewestForP99) + " of a kind"
		r.Notes = append(r.Notes, "The objectives could not be checked: "+r.Unchecked+". Give a longer time.")
	}
	if t.chosen != nil {
		r.Rows = rows(t.chosen, t.query.Sort)
	} else {
		latency := worstFirst(t.latency.Rows("p99", 0, covered))
		r.kinds, r.Latency = len(latency), firstOfEachPeriod(latency, 2*t.query.Limit)
		r.Clients, r.ClientsByTime, r.Failures = rows(t.clients, ""), rows(t.clients, "total"), rows(t.failures, "")
		r.UnpagedLists, r.Watches, r.Rewritten = rows(t.unpaged, ""), rows(t.watches, ""), rows(t.objects, "")
		r.APIServers = t.servers.Rows("", 0, covered)
	}
	t.addNotes(r)
	return r
}

// worstFirst puts the rows that miss their objective first, and those with too few requests for a p99 last.
func worstFirst(rows []Row) []Row {
	rank := func(r Row) int {
		switch {
		case r.MissesObjective:
			return 0
		case r.Timed >= FewestForP99, r.Unanswered > 0, r.Max >= cmp.Or(r.Objective, time.Second):
			return 1
		}
		return 2
	}
	rows = slices.DeleteFunc(rows, func(r Row) bool { return r.Timed+r.Unanswered == 0 })
	slices.SortStableFunc(rows, func(a, b Row) int { return cmp.Or(a.Start.Compare(b.Start), rank(a)-rank(b)) })
	return rows
}

func (t *Top) addNotes(r *Result) {
	switch names := t.serversLeftOut(); {
	case t.requests == 0 && (t.query.IsFiltered || t.query.HasPeriod):
		r.Unchecked = "no request passed the filters"
		r.Notes = append(r.Notes, "No request passed the filters. Run it without them, to see which times, verbs and resources the logs have.")
	case t.requests == 0:
		r.Unchecked = "no log here has all requests"
		r.Notes = append(r.Notes, "No log here has all requests. Trace blocks and etcd's log have only the slow ones, "+
			"which say nothing of the load. Add the audit log, or the API server's log at -v=3.")
	case len(names) > 0:
		r.Notes = append(r.Notes, "The requests of "+words.List(names)+" are not counted. Add each API server's audit log.")
	}
	if t.lacksEvents() && !t.query.IsFiltered {
		r.Notes = append(r.Notes, "The audit log has no request about events. The audit policies of EKS, OpenShift and GCE leave out "+
			"events and some routine requests, so a flood of those would not show here.")
	}
	if slices.ContainsFunc(t.tables, func(table *Table) bool { return table.isPruned }) {
		r.Notes = append(r.Notes, "A table had over "+words.Number(mostGroups)+" rows, so its lightest were dropped along the way. "+
			"A row that is marked with ~ is approximate, since it may lack some early requests. The others are exact.")
	}
}
