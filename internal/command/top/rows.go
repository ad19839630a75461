package top

import (
	"cmp"
	"strconv"
	"strings"
	"time"
)

// FewestForP99 is how many latencies it takes for one in a hundred to exist.
const FewestForP99 = 100

// Row is one line of a table. It has the keys of its table, and no others.
type Row struct {
	Cluster   string  `json:"cluster,omitempty"`
	Client    *string `json:"client,omitempty"`
	User      *string `json:"user,omitempty"`
	Verb      *string `json:"verb,omitempty"`
	Resource  *string `json:"resource,omitempty"`
	Namespace *string `json:"namespace,omitempty"`
	Object    *string `json:"object,omitempty"`
	Status    *int    `json:"status,omitempty"`
	APIServer *string `json:"apiserver,omitempty"`

	Requests  int     `json:"requests"`
	PerSecond float64 `json:"per_second"`
	// Failed is as in [evidence.Request.IsFailure], and ClientErrors counts the other 4xx.
	Failed       int `json:"failed"`
	ClientErrors int `json:"client_errors"`
	// Unanswered counts the requests that never got an answer.
	Unanswered int `json:"unanswered"`
	// Timed counts the requests that have a latency. Watches and streams have none.
	Timed int           `json:"timed"`
	Total time.Duration `json:"total_ns"`
	P50   time.Duration `json:"p50_ns"`
	P99   time.Duration `json:"p99_ns"`
	Max   time.Duration `json:"max_ns"`
	// Objective is set in a table by verb and resource, if Kubernetes has one.
	Objective       time.Duration `json:"objective_ns,omitempty"`
	MissesObjective bool          `json:"misses_objective,omitempty"`
	// Miss is the period in which the objective was missed by most.
	Miss *Miss `json:"miss,omitempty"`
	// Approximate is set if the row may lack some early requests.
	Approximate bool `json:"approximate,omitempty"`

	values [keyCount]string
}

// Value returns the row's value for a key.
func (r *Row) Value(k Key) string { return r.values[k] }

// Rows returns the first rows in an order, or all if limit is 0. covered is the time that rates are over.
func (t *Table) Rows(by Sort, limit int, covered time.Duration) []Row {
	groups, rows := t.sorted(by), []Row{}
	for _, g := range groups[:min(cmp.Or(limit, len(groups)), len(groups))] {
		r := Row{
			Requests: int(g.requests), Failed: int(g.failed), ClientErrors: int(g.clientErrors), Unanswered: int(g.unanswered),
			Timed: int(g.timed), Approximate: g.isApproximate,
			Total: time.Duration(g.total), P50: time.Duration(g.quantile(0.5)), P99: time.Duration(g.quantile(0.99)), Max: time.Duration(g.longest),
			PerSecond: float64(g.requests) / max(covered, time.Second).Seconds(),
		}
		if g.objective != nil {
			r.Objective, r.Miss = time.Duration(g.objective.limit), g.objective.worstMiss()
			r.MissesObjective = r.Miss != nil
		}
		t.nameRow(&r, g.name)
		rows = append(rows, r)
	}
	return rows
}

func (t *Table) nameRow(r *Row, name string) {
	r.Cluster, name, _ = strings.Cut(name, "\x00")
	for _, key := range t.Keys {
		if key != Object {
			r.values[key], name, _ = strings.Cut(name, "\x00")
		}
	}
	r.values[Object] = name
	fields := [keyCount]**string{Client: &r.Client, User: &r.User, Verb: &r.Verb, Resource: &r.Resource, Namespace: &r.Namespace, Object: &r.Object, APIServer: &r.APIServer}
	for _, key := range t.Keys {
		if key == Status {
			status, _ := strconv.Atoi(r.values[key]) // which was made from a number
			r.Status = &status
		} else {
			*fields[key] = new(r.values[key])
		}
	}
}
