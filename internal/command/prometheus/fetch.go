package prometheus

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/common/model"

	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/scrape"
	"github.com/hindspan/hindspan/internal/catalog"
)

const (
	// longestQuery is the span of one of Prometheus' blocks. For three API servers that is under two million samples, of the fifty that it allows.
	longestQuery  = int64(2 * time.Hour)
	shortestQuery = int64(time.Minute)
)

// Fetch writes the replies for some periods, which must not be empty. If it fails, it also writes why, as one more reply.
func (s *Server) Fetch(ctx context.Context, periods period.List, out io.Writer) (err error) {
	f := &fetching{Server: s, out: out, whole: period.Period{Start: periods[0].Start, End: periods[len(periods)-1].End}}
	defer func() {
		if err != nil {
			_, _ = out.Write(scrape.Failure(err.Error())) // there is an error to return already
		}
	}()
	selectors, err := f.plan(ctx)
	if err != nil {
		return err
	}
	var done int64
	for _, p := range periods {
		for start := p.Start; start < p.End; start += longestQuery {
			part := period.Period{Start: start, End: min(start+longestQuery, p.End)}
			for _, selector := range selectors {
				if err := f.copyRange(ctx, selector, part); err != nil {
					return err
				}
				if done += (part.End - part.Start) / int64(len(selectors)); s.Progress != nil {
					s.Progress(done/1e9, periods.Total()/1e9)
				}
			}
		}
	}
	return nil
}

type fetching struct {
	*Server
	out   io.Writer
	whole period.Period
}

func seconds(nanos int64) string { return strconv.FormatFloat(float64(nanos/1e6)/1e3, 'f', 3, 64) }

func (f *fetching) copyRange(ctx context.Context, selector string, p period.Period) error {
	query := fmt.Sprintf("%s[%ds]", selector, (p.End-p.Start)/1e9+1)
	a, err := f.ask(ctx, "query", url.Values{"query": {query}, "time": {seconds(p.End)}})
	if middle := p.Start + (p.End-p.Start)/2; errors.Is(err, errTooMuch) && p.End-p.Start > shortestQuery {
		if err := f.copyRange(ctx, selector, period.Period{Start: p.Start, End: middle}); err != nil {
			return err
		}
		return f.copyRange(ctx, selector, period.Period{Start: middle, End: p.End})
	}
	if err == nil {
		_, err = fmt.Fprintf(f.out, "{\"status\":\"success\",\"data\":%s}\n", a.Data)
	}
	return err
}

// ask writes down that an answer is partial, and returns it all the same.
func (f *fetching) ask(ctx context.Context, endpoint string, query url.Values) (*answer, error) {
	a, err := f.get(ctx, endpoint, query)
	if err == nil && (a.IsPartial || len(a.Warnings) > 0) {
		_, err = f.out.Write(scrape.Failure(strings.TrimSuffix("the server warned that its answer may be partial: "+f.hide(strings.Join(a.Warnings, "; ")), ": ")))
	}
	return a, err
}

// find returns the labels of the series that some matchers choose.
func (f *fetching) find(ctx context.Context, matchers string) (found []model.Metric, err error) {
	a, err := f.ask(ctx, "series", url.Values{"match[]": {"{" + f.Selector.PromQL() + matchers + "}"}, "start": {seconds(f.whole.Start)}, "end": {seconds(f.whole.End)}})
	if err == nil && json.Unmarshal(a.Data, &found) != nil {
		err = errors.New("the answer is not that of Prometheus' query API")
	}
	return found, err
}

// markers holds, for each service, a few series that only it has. Jobs have other names in each cluster.
var markers = []struct{ service, matchers string }{
	{attr.Etcd, `__name__=~"etcd_server_has_leader|etcd_disk_wal_fsync_duration_seconds_count"`},
	{attr.APIServer, `__name__="apiserver_request_total",group=~"|coordination.k8s.io",resource=~"leases|namespaces|configmaps"`},
	{attr.Kine, `__name__="kine_sql_time_seconds_count"`},
}

// plan finds the control plane and its hosts, and returns the selectors of their series. Every target has "up", and every node a disk.
func (f *fetching) plan(ctx context.Context) (selectors []string, err error) {
	var all []scrape.Process
	for _, marker := range markers {
		found, err := f.find(ctx, marker.matchers)
		if err != nil {
			return nil, err
		}
		for _, labels := range found {
			if p := (scrape.Process{Target: scrape.TargetOf(labels), Service: marker.service}); !slices.Contains(all, p) {
				all = append(all, p)
			}
		}
	}
	ours := slices.DeleteFunc(slices.Clone(all), func(p scrape.Process) bool { return scrape.IsBystander(p, all) })
	if labels := scrape.ClusterLabels(ours); labels != nil {
		return nil, errors.New(scrape.SeveralClusters(labels))
	}
	if len(ours) == 0 {
		return nil, errors.New("the server has no series of etcd or an API server for this time")
	}
	processes, hosts := scrape.Selector{}, []string{}
	for _, p := range ours {
		processes["job"], processes["instance"] = append(processes["job"], p.Job), append(processes["instance"], p.Instance)
		hosts = append(hosts, p.Address(), p.NodeName(p.Service))
	}
	selectors = slices.Concat(f.selectors(processes, attr.Etcd, attr.APIServer, attr.Kine, catalog.AnyProcess), f.selectors(nil, catalog.Container))
	more, err := f.planHosts(ctx, slices.DeleteFunc(hosts, func(name string) bool { return name == "" }))
	return append(selectors, more...), err
}

// planHosts takes the addresses and the names that are known of the control plane's hosts.
func (f *fetching) planHosts(ctx context.Context, hosts []string) (selectors []string, err error) {
	if len(hosts) == 0 {
		return nil, nil
	}
	byAddress := scrape.Selector{"internal_ip": hosts}
	nodes, nodesErr := f.find(ctx, byAddress.PromQL()+`__name__="`+catalog.NodeAddress.Name()+`"`)
	for _, labels := range nodes {
		hosts, selectors = append(hosts, string(labels["node"])), f.selectors(byAddress, catalog.NodeList)
	}
	exporters, err := f.find(ctx, `__name__="`+catalog.NodeName.Name()+`"`)
	ours := scrape.Selector{}
	for _, labels := range exporters {
		t := scrape.TargetOf(labels)
		isIt := func(host string) bool {
			return scrape.IsSameHost(host, t.Address()) || scrape.IsSameHost(host, t.Node) || scrape.IsSameHost(host, string(labels["nodename"]))
		}
		if slices.ContainsFunc(hosts, isIt) {
			ours["instance"] = append(ours["instance"], t.Instance)
		}
	}
	if len(ours) > 0 {
		selectors = append(selectors, f.selectors(ours, catalog.Host)...)
	}
	return selectors, cmp.Or(nodesErr, err)
}

// selectors words the catalog's rows for some owners. The rows that ask for no particular labels share one.
func (f *fetching) selectors(targets scrape.Selector, owners ...string) (all []string) {
	var conditions []string
	names := map[string][]string{}
	for n := range catalog.Metrics {
		row := &catalog.Metrics[n]
		condition := strings.Trim(strings.TrimPrefix(string(row.Metric), row.Metric.Name()), "{}")
		for _, series := range row.Series(true) {
			if !slices.Contains(owners, row.Of) || series.Part == catalog.Bucket { // a server has the sums, which are exact
				continue
			}
			if names[condition] == nil {
				conditions = append(conditions, condition)
			}
			names[condition] = append(names[condition], series.Name)
		}
	}
	for _, condition := range conditions {
		matchers := scrape.Selector{model.MetricNameLabel: names[condition]}.PromQL() + f.Selector.PromQL() + targets.PromQL() + condition
		all = append(all, "{"+strings.TrimSuffix(matchers, ",")+"}")
	}
	return all
}
