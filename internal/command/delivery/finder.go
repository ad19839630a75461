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
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/command/terminal"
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

// finder remembers what a person needs to find old spans in a backend.
type finder struct {
	slowest    []slowTrace
	start, end time.Time
}

type slowTrace struct {
	id, name, service string
	duration          int64
}

func (f *finder) note(traces ptrace.Traces) {
	spantree.Each(traces, func(resource pcommon.Map, span ptrace.Span) {
		if !span.ParentSpanID().IsEmpty() {
			return
		}
		start, end := span.StartTimestamp().AsTime(), span.EndTimestamp().AsTime()
		if f.start.IsZero() || start.Before(f.start) {
			f.start = start
		}
		if end.After(f.end) {
			f.end = end
		}
		duration := int64(end.Sub(start))
		if len(f.slowest) == slowestShown && duration <= f.slowest[slowestShown-1].duration || attr.Bool(span.Attributes(), semconv.LongRunning) {
			return
		}
		f.slowest = append(f.slowest, slowTrace{span.TraceID().String(), span.Name(), attr.Str(resource, attr.ServiceName), duration})
		slices.SortStableFunc(f.slowest, func(a, b slowTrace) int { return cmp.Compare(b.duration, a.duration) })
		f.slowest = f.slowest[:min(len(f.slowest), slowestShown)]
	})
}

func (f *finder) write(w io.Writer, o Options, now time.Time) {
	if len(f.slowest) == 0 {
		return
	}
	jaeger, grafana := base(o.JaegerURL), base(o.GrafanaURL)
	from, to := f.start.Add(-time.Minute), f.end.Add(time.Minute)
	fmt.Fprintln(w, "Slowest traces:")
	for _, t := range f.slowest {
		fmt.Fprintf(w, "  %8s  %s  %s\n", words.Duration(t.duration), t.id, terminal.Clip(terminal.Safe(t.name), 60))
		if jaeger != "" {
			fmt.Fprintf(w, "            %s/trace/%s\n", jaeger, t.id)
		}
		if grafana != "" {
			fmt.Fprintf(w, "            %s\n", explore(grafana, t.id, from, to))
		}
	}
	if jaeger != "" {
		fmt.Fprintf(w, "Search in Jaeger: %s/search?%s\n", jaeger, url.Values{"service": {f.slowest[0].service}, "lookback": {"custom"},
			"start": {strconv.FormatInt(from.UnixMicro(), 10)}, "end": {strconv.FormatInt(to.UnixMicro(), 10)}, "limit": {"1000"}}.Encode())
	}
	if grafana != "" {
		fmt.Fprintf(w, "Search in Grafana: %s\n", explore(grafana, `{ span.`+semconv.Kind+` =~ "trace|request|stall" }`, from, to))
	}
	if jaeger+grafana == "" {
		fmt.Fprintf(w, "Search from %s to %s; --jaeger-url or --grafana-url prints links.\n", from.Format(time.RFC3339), to.Format(time.RFC3339))
	}
	if age := now.Sub(f.start); age > tempoSlack && !o.ShiftToNow && !o.Live {
		consequence := "hides them from search"
		if age > tempoRetention {
			consequence += " and deletes them within an hour"
		}
		fmt.Fprintf(w, "Warning: the spans are up to %s old. Tempo with its default settings %s; see docs/tempo.md, or use --shift-to-now.\n",
			words.Duration(int64(age)), consequence)
	}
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

// explore links to a trace id or a TraceQL query in Grafana.
func explore(grafana, query string, from, to time.Time) string {
	type source struct {
		Type string `json:"type"`
		UID  string `json:"uid"`
	}
	type target struct {
		RefID      string `json:"refId"`
		DataSource source `json:"datasource"`
		QueryType  string `json:"queryType"`
		Query      string `json:"query"`
	}
	var panes struct {
		A struct {
			DataSource string   `json:"datasource"`
			Queries    []target `json:"queries"`
			Range      struct {
				From int64 `json:"from,string"`
				To   int64 `json:"to,string"`
			} `json:"range"`
		} `json:"a"`
	}
	panes.A.DataSource, panes.A.Queries = TempoDataSource, []target{{"A", source{"tempo", TempoDataSource}, "traceql", query}}
	panes.A.Range.From, panes.A.Range.To = from.UnixMilli(), to.UnixMilli()
	encoded, _ := json.Marshal(panes) // strings and numbers only
	return grafana + "/explore?schemaVersion=1&orgId=1&panes=" + url.QueryEscape(string(encoded))
}
