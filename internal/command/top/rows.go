package top

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/hindspan/hindspan/internal/base/period"
)

// FewestForP99 is how many latencies it takes for one in a hundred to exist.
const FewestForP99 = 100

// Row is one line of a table. It has the keys of its table, and no others.
type Row struct {
	// Start is that of the row's period, if the table has periods.
	Start     time.Time `json:"start,omitzero"`
	Cluster   string    `json:"cluster,omitempty"`
	Client    *string   `json:"client,omitempty"`
	User      *string   `json:"user,omitempty"`
	Verb      *string   `json:"verb,omitempty"`
	Resource  *string   `json:"resource,omitempty"`
	Namespace *string   `json:"namespace,omitempty"`
	Object    *string   `json:"object,omitempty"`
	Status    *int      `json:"status,omitempty"`
	APIServer *string   `json:"apiserver,omitempty"`
	IP        *string   `json:"ip,omitempty"`

	Requests  int     `json:"requests"`
	PerSecond float64 `json:"per_second"`
	// Peak is the rate in the row's busiest ten seconds.
	Peak float64 `json:"peak_per_second"`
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

	values    [keyCount]string
	isInDoubt bool
}

// Value returns the row's value for a key.
func (r *Row) Value(k Key) string { return r.values[k] }

// Rows returns each period's first rows in an order, or all if limit is 0. covered is the time that rates are over.
func (t *Table) Rows(by Sort, limit int, covered period.List) []Row {
	groups, rows := t.sorted(by), []Row{}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Compare(a.start, b.start) })
	for _, g := range groups {
		length := t.timeOf(g, covered)
		r := Row{
			Requests: int(g.requests), Failed: int(g.failed), ClientErrors: int(g.clientErrors), Unanswered: int(g.unanswered),
			Timed: int(g.timed), Approximate: g.isApproximate,
			Total: time.Duration(g.total), P50: time.Duration(g.quantile(0.5)), P99: time.Duration(g.quantile(0.99)), Max: time.Duration(g.longest),
			PerSecond: float64(g.requests) / length.Seconds(), Peak: g.peak.perSecond(length),
		}
		if t.Every > 0 {
			r.Start = period.At(g.start)
		}
		if g.objective != nil {
			r.Objective, r.Miss = time.Duration(g.objective.limit), g.objective.worstMiss()
			r.MissesObjective = r.Miss != nil
			r.isInDoubt = g.objective.whole.isInDoubt()
			if r.Miss != nil && len(covered) > 0 { // its bounds are whole minutes, which may lie outside the logs
				r.Miss.Start = period.At(max(r.Miss.Start.UnixNano(), covered[0].Start))
				r.Miss.End = period.At(min(r.Miss.End.UnixNano(), covered[len(covered)-1].End))
			}
		}
		t.nameRow(&r, g.name)
		rows = append(rows, r)
	}
	return firstOfEachPeriod(rows, limit)
}

// firstOfEachPeriod takes rows in the order of their periods. A limit of 0 keeps all.
func firstOfEachPeriod(rows []Row, limit int) []Row {
	kept := []Row{}
	for n := range rows {
		if limit == 0 || n < limit || !rows[n-limit].Start.Equal(rows[n].Start) {
			kept = append(kept, rows[n])
		}
	}
	return kept
}

// timeOf returns how much of a group's period is covered. It is at least a second, since a rate over less means nothing.
func (t *Table) timeOf(g *group, covered period.List) time.Duration {
	if t.Every == 0 {
		return max(time.Duration(covered.Total()), time.Second)
	}
	return max(time.Duration(covered.Overlap(g.start, g.start+int64(t.Every))), time.Second)
}

func (t *Table) nameRow(r *Row, name string) {
	r.Cluster, name, _ = strings.Cut(name, "\x00")
	for _, key := range t.Keys {
		if key != Object {
			r.values[key], name, _ = strings.Cut(name, "\x00")
		}
	}
	r.values[Object] = name
	fields := [keyCount]**string{
		Client: &r.Client, User: &r.User, Verb: &r.Verb, Resource: &r.Resource, Namespace: &r.Namespace, Object: &r.Object, APIServer: &r.APIServer, IP: &r.IP,
	}
	for _, key := range t.Keys {
		if key == Status {
			status, _ := strconv.Atoi(r.values[key]) // which was made from a number
			r.Status = &status
		} else {
			*fields[key] = new(r.values[key])
		}
	}
}
