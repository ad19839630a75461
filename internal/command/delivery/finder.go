package delivery

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/spantree"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/semconv"
)

const (
	slowestShown = 5
	// TempoDataSource is the uid of the data source that deploy/grafana provisions.
	TempoDataSource = "tempo"
	// tempoSlack and tempoRetention are Tempo's defaults for how old a span may be, to be searched and to be kept.
	tempoSlack     = 2 * time.Minute
	tempoRetention = 14 * 24 * time.Hour
)

// searchFloors are the durations that a search may ask for. A backend returns the
// first matches and not the slowest, so the lowest is taken that leaves at most mostFound.
var searchFloors = [...]time.Duration{0, 500 * time.Millisecond, time.Second, 2 * time.Second, 5 * time.Second, 10 * time.Second, 30 * time.Second}

const mostFound, mostServices = 500, 8

// finder remembers what a person needs to find old spans in a backend.
type finder struct {
	summaries, incidents, slowest []foundTrace
	start, end                    time.Time
	// byService is in the order in which their first traces came.
	byService []*searchable
}

// searchable counts the traces whose roots are one service's. Jaeger searches only one service at a time.
type searchable struct {
	service string
	// reaching counts those that last at least each of searchFloors.
	reaching [len(searchFloors)]int
	// cluster is empty unless they are all of one.
	cluster string
}

type foundTrace struct {
	id, name string
	duration int64
}

func (f *finder) note(traces ptrace.Traces) {
	spantree.Each(traces, func(resource pcommon.Map, span ptrace.Span) {
		if !span.ParentSpanID().IsEmpty() {
			return
		}
		cluster := attr.Str(resource, attr.Cluster)
		if attr.Str(span.Attributes(), semconv.Kind) == semconv.KindSummary { // whose start is no real time
			f.summaries = keepLongest(f.summaries, strings.TrimSuffix(span.Name()+" in "+cluster, " in "), span)
			return
		}
		start, end := span.StartTimestamp().AsTime(), span.EndTimestamp().AsTime()
		if f.start.IsZero() || start.Before(f.start) {
			f.start = start
		}
		if end.After(f.end) {
			f.end = end
		}
		if spantree.IsOfIncidentTrace(span) {
			f.incidents = keepLongest(f.incidents, span.Name(), span)
			return
		}
		if !attr.Bool(span.Attributes(), semconv.LongRunning) {
			f.slowest = keepLongest(f.slowest, span.Name(), span)
		}
		f.count(attr.Str(resource, attr.ServiceName), cluster, end.Sub(start))
	})
}

func (f *finder) count(service, cluster string, duration time.Duration) {
	at := slices.IndexFunc(f.byService, func(s *searchable) bool { return s.service == service })
	if at < 0 && len(f.byService) == mostServices {
		return
	}
	if at < 0 {
		at, f.byService = len(f.byService), append(f.byService, &searchable{service: strings.Clone(service), cluster: strings.Clone(cluster)})
	}
	s := f.byService[at]
	if s.cluster != cluster {
		s.cluster = ""
	}
	for n, floor := range searchFloors {
		if duration >= floor {
			s.reaching[n]++
		}
	}
}

func keepLongest(kept []foundTrace, name string, span ptrace.Span) []foundTrace {
	duration := int64(span.EndTimestamp() - span.StartTimestamp())
	if len(kept) == slowestShown && duration <= kept[slowestShown-1].duration {
		return kept
	}
	kept = append(kept, foundTrace{span.TraceID().String(), name, duration})
	slices.SortStableFunc(kept, func(a, b foundTrace) int { return cmp.Compare(b.duration, a.duration) })
	return kept[:min(len(kept), slowestShown)]
}

// floor returns the least duration to search for, and words what that finds.
func (s *searchable) floor() (floor time.Duration, finds string) {
	n := 0
	for n+1 < len(searchFloors) && s.reaching[n] > mostFound && s.reaching[n+1] > 0 {
		n++
	}
	finds = terminal.Safe(s.service) + "'s " + words.Count(s.reaching[n], "trace")
	if n > 0 {
		finds += " of " + searchFloors[n].String() + " or more"
	}
	return searchFloors[n], finds
}

// backends holds the addresses of the UIs that were given, and the time to look in.
type backends struct {
	jaeger, grafana string
	from, to        time.Time
}

func (f *finder) write(w io.Writer, o Options, now time.Time) {
	b := backends{base(o.JaegerURL), base(o.GrafanaURL), f.start.Add(-time.Minute), f.end.Add(time.Minute)}
	b.list(w, "Summary, best seen as a flame graph:", f.summaries)
	b.list(w, "Incidents:", f.incidents)
	b.list(w, "Slowest traces:", f.slowest)
	for _, s := range f.byService {
		b.search(w, s)
	}
	if len(f.byService) > 0 && b.jaeger+b.grafana == "" {
		fmt.Fprintf(w, "Search from %s to %s; --jaeger-url or --grafana-url prints links.\n", b.from.Format(time.RFC3339), b.to.Format(time.RFC3339))
	}
	if len(f.incidents) > 0 {
		b.searchIncidents(w)
	}
	if len(f.slowest) == 0 {
		return
	}
	onlyJaeger := b.jaeger != "" && b.grafana == ""
	areRecent := o.ShiftToNow || o.Live
	if age := now.Sub(f.start); age > tempoSlack && !areRecent && !onlyJaeger {
		consequence := "hides them from search"
		if age > tempoRetention {
			consequence += " and deletes them within an hour"
		}
		fmt.Fprintf(w, "Warning: the spans are up to %s old. Tempo with its default settings %s; see docs/tempo.md, or use --shift-to-now.\n",
			words.Duration(int64(age)), consequence)
	}
}

func (b backends) list(w io.Writer, title string, traces []foundTrace) {
	if len(traces) > 0 {
		fmt.Fprintln(w, title)
	}
	for _, t := range traces {
		fmt.Fprintf(w, "  %8s  %s  %s\n", words.Duration(t.duration), t.id, terminal.Clip(terminal.Safe(t.name), 60))
		if b.jaeger != "" {
			fmt.Fprintf(w, "            %s/trace/%s\n", b.jaeger, t.id)
		}
		if b.grafana != "" {
			fmt.Fprintf(w, "            %s\n", b.explore(t.id))
		}
	}
}

// search links to the traces of one service.
func (b backends) search(w io.Writer, like *searchable) {
	floor, finds := like.floor()
	query := b.jaegerQuery(like.service)
	conditions := []string{"nestedSetParent < 0", "span." + semconv.Kind + ` =~ "trace|request|stall"`}
	conditions = append(conditions, "resource."+attr.ServiceName+" = "+strconv.Quote(like.service))
	if floor > 0 {
		query.Set("minDuration", floor.String())
		conditions = append(conditions, "duration >= "+floor.String())
	}
	if like.cluster != "" {
		name, _ := json.Marshal(like.cluster) // a string always can be
		query.Set("tags", `{"`+attr.Cluster+`":`+string(name)+"}")
		conditions = append(conditions, "resource."+attr.Cluster+" = "+strconv.Quote(like.cluster))
	}
	if b.jaeger != "" {
		fmt.Fprintf(w, "Search in Jaeger for %s: %s/search?%s\n", finds, b.jaeger, query.Encode())
	}
	if b.grafana != "" {
		fmt.Fprintf(w, "Search in Grafana for %s: %s\n", finds, b.explore("{ "+strings.Join(conditions, " && ")+" }"))
	}
}

// searchIncidents links to the list of all incidents.
func (b backends) searchIncidents(w io.Writer) {
	if b.jaeger != "" {
		query := b.jaegerQuery(attr.Hindspan)
		query.Set("tags", `{"`+semconv.Kind+`":"`+semconv.KindIncident+`"}`)
		fmt.Fprintf(w, "All incidents in Jaeger: %s/search?%s\n", b.jaeger, query.Encode())
	}
	if b.grafana != "" {
		query := "{ span." + semconv.Kind + " = " + strconv.Quote(semconv.KindIncident) + " }"
		fmt.Fprintf(w, "All incidents in Grafana: %s\n", b.explore(query))
	}
}

func (b backends) jaegerQuery(service string) url.Values {
	return url.Values{"service": {service}, "lookback": {"custom"}, "limit": {"1000"},
		"start": {strconv.FormatInt(b.from.UnixMicro(), 10)}, "end": {strconv.FormatInt(b.to.UnixMicro(), 10)}}
}

// base returns a UI's address without credentials, query or final slash.
func base(address string) string {
	if address != "" && !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" {
		return ""
	}
	return u.Scheme + "://" + u.Host + strings.TrimSuffix(u.EscapedPath(), "/")
}

// grafanaPanes is the state of Grafana's Explore page. It takes a query in JSON, and two times in milliseconds.
const grafanaPanes = `{"a":{"datasource":"` + TempoDataSource + `",` +
	`"queries":[{"refId":"A","datasource":{"type":"tempo","uid":"` + TempoDataSource + `"},"queryType":"traceql","query":%s}],` +
	`"range":{"from":"%d","to":"%d"}}}`

// explore links to a trace id or a TraceQL query in Grafana.
func (b backends) explore(query string) string {
	quoted, _ := json.Marshal(query) // a string always can be
	panes := fmt.Sprintf(grafanaPanes, quoted, b.from.UnixMilli(), b.to.UnixMilli())
	return b.grafana + "/explore?schemaVersion=1&orgId=1&panes=" + url.QueryEscape(panes)
}
