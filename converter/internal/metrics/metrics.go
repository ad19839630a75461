// Package metrics reads dumps of Prometheus metrics from etcd, the API server or kine.
//
// A file may hold many dumps: of several processes, side by side under an instance label or one
// after the other, and of one process again and again. Of each metric of each process only the
// lowest and the highest reading are kept. For a histogram those are the first and the last,
// and for a gauge one of them is the worst. So a loop of any length takes the same memory.
package metrics

import (
	"cmp"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/zeebo/xxh3"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
)

// mostSums bounds the memory for one file. A real process has a few hundred.
const mostSums = 1 << 16

// Reader takes the wanted lines of one file. The zero value is ready to use.
type Reader struct {
	// FirstBadLine is that of the first wanted series that could not be read, or 0.
	FirstBadLine int
	// FirstDroppedLine is that of the first series for which there was no room, or 0.
	FirstDroppedLine int

	// dumps holds the latest dump of each scrape target, and open counts their sums.
	dumps   map[string]*dump
	targets []string
	open    int
	// ranges sums up the dumps that have ended.
	ranges []readingRange
	index  map[rangeKey]int
}

// dump is what one scrape of one process has given so far.
type dump struct {
	instance string
	sums     []*sum
	index    map[sumKey]*sum
	// values holds each series that has come. One that comes again begins the next dump.
	values     map[uint64]float64
	lastSeries uint64
	started    time.Time
	memberID   string
}

type rangeKey struct {
	sumKey
	target, memberID string
	started          time.Time
}

type readingRange struct{ lowest, highest evidence.Signal }

// Add parses a line by itself, so that a cut one does not cost the rest.
// It does not believe a line that lacks its end, since its number may be cut.
func (r *Reader) Add(line string, number int, isWhole bool) {
	parts := sample.FindStringSubmatch(strings.Trim(line, pasteMarks))
	var series *dto.Metric
	if parts != nil && isWhole {
		series = parse(parts[1], parts[2])
	}
	if series == nil {
		r.FirstBadLine = cmp.Or(r.FirstBadLine, number)
		return
	}
	name, value, hasTimestamp := nameOf(parts[1]), series.GetUntyped().GetValue(), parts[3] != ""
	d, change := r.place(series, xxh3.HashString(parts[1]), hasTimestamp)
	switch {
	case d == nil:
		r.FirstDroppedLine = cmp.Or(r.FirstDroppedLine, number)
	case name == startTime:
		d.started = time.UnixMilli(int64(value * 1000))
	case name == serverID:
		d.memberID = label(series, "server_id")
	default:
		m, part := findMetric(name, line)
		if s := r.sumOf(d, m, series, number); s != nil {
			s.add(part, label(series, "le"), change)
		}
	}
}

func parse(series, value string) *dto.Metric {
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(series + " " + value + "\n"))
	if found := families[nameOf(series)].GetMetric(); err == nil && len(found) == 1 {
		return found[0]
	}
	return nil
}

// place returns the dump to which a sample belongs, or nil if there is no room, and how much the sample adds to it.
func (r *Reader) place(series *dto.Metric, id uint64, hasTimestamp bool) (d *dump, change float64) {
	target, value := targetOf(series), series.GetUntyped().GetValue()
	d = r.dumps[target]
	if d == nil && len(r.targets) == mostSums {
		return nil, 0
	}
	if d == nil {
		r.targets = append(r.targets, target)
		d = r.begin(target, series)
	}
	earlier, isRepeat := d.values[id]
	// An export of a range of time has all the samples of a series in a row. Each replaces the one before.
	isLaterSample := hasTimestamp && id == d.lastSeries
	if isRepeat && !isLaterSample {
		r.end(target)
		d, earlier = r.begin(target, series), 0
	}
	d.values[id], d.lastSeries = value, id
	return d, value - earlier
}

// targetOf joins the labels with which Prometheus tells the processes that it scrapes apart.
func targetOf(series *dto.Metric) (target string) {
	for _, name := range [...]string{"cluster", "job", "instance", "pod", "node"} {
		target += label(series, name) + "\n"
	}
	return target
}

func (r *Reader) begin(target string, series *dto.Metric) *dump {
	if r.dumps == nil {
		r.dumps, r.index = map[string]*dump{}, map[rangeKey]int{}
	}
	r.dumps[target] = &dump{
		instance: cmp.Or(label(series, "pod"), label(series, "instance"), label(series, "node")),
		index:    map[sumKey]*sum{}, values: map[uint64]float64{}, started: time.Unix(0, 0),
	}
	return r.dumps[target]
}

// sumOf returns the sum to which a series adds, or nil.
func (r *Reader) sumOf(d *dump, m *metric, series *dto.Metric, line int) *sum {
	key := sumKey{m, label(series, m.label)}
	if m.name == evidence.MetricAdmissionTime && strings.HasSuffix(key.subject, "AdmissionWebhook") {
		return nil // these two plug-ins only call the webhooks, which have a metric of their own
	}
	if s := d.index[key]; s != nil {
		return s
	}
	if r.open+len(r.ranges) >= mostSums {
		r.FirstDroppedLine = cmp.Or(r.FirstDroppedLine, line)
		return nil
	}
	s := newSum(key, line)
	d.index[key], d.sums = s, append(d.sums, s)
	r.open++
	return s
}

// end folds a target's latest dump into the ranges.
func (r *Reader) end(target string) {
	d := r.dumps[target]
	for _, s := range d.sums {
		for _, reading := range s.readings() {
			r.fold(rangeKey{s.sumKey, target, d.memberID, d.started}, evidence.Signal{
				Kind: evidence.Measured, Start: d.started.UTC(), End: d.started.UTC(), Line: s.line, Count: 1,
				Source:  evidence.Source{Service: s.metric.service, Instance: d.instance, MemberID: d.memberID},
				Subject: evidence.Subject{Type: s.metric.subject, Name: s.subject}, Reading: reading,
			})
		}
	}
	r.open -= len(d.sums)
}

func (r *Reader) fold(key rangeKey, next evidence.Signal) {
	at, isKnown := r.index[key]
	switch {
	case !isKnown:
		r.index[key] = len(r.ranges)
		r.ranges = append(r.ranges, readingRange{next, next})
	case next.Reading.Count < r.ranges[at].lowest.Reading.Count:
		r.ranges[at].lowest = next
	case next.Reading.Count > r.ranges[at].highest.Reading.Count:
		r.ranges[at].highest = next
	}
}

// Finish returns the readings, which lack their file and cluster.
func (r *Reader) Finish() (readings []evidence.Signal) {
	for _, target := range r.targets {
		r.end(target)
	}
	for _, each := range r.ranges {
		readings = append(readings, each.lowest)
		if each.highest != each.lowest {
			readings = append(readings, each.highest)
		}
	}
	return readings
}

func label(series *dto.Metric, name string) string {
	for _, pair := range series.GetLabel() {
		if pair.GetName() == name {
			return strings.Clone(pair.GetValue())
		}
	}
	return ""
}

// metric says how to read one metric.
type metric struct {
	// name may end in one label that a series must have.
	name    evidence.Metric
	service string
	// slow is the length, in seconds, from which an observation of a histogram can hold up a request that is logged. It is 0 for a gauge.
	slow float64
	// label holds the subject.
	label   string
	subject evidence.SubjectType
}

var table = []metric{
	{name: evidence.MetricSyncTime, service: attr.Etcd, slow: 0.03},
	{name: evidence.MetricCommitTime, service: attr.Etcd, slow: 0.25},
	{name: evidence.MetricPeerRoundTripTime, service: attr.Etcd, slow: 0.05, label: "To", subject: evidence.SubjectMember},
	{name: evidence.MetricDatabaseBytes, service: attr.Etcd},
	{name: evidence.MetricQuotaBytes, service: attr.Etcd},
	{name: evidence.MetricAlarms, service: attr.Etcd, label: "alarm_type", subject: evidence.SubjectText},
	{name: evidence.MetricProposalsCommitted, service: attr.Etcd},
	{name: evidence.MetricProposalsApplied, service: attr.Etcd},
	{name: evidence.MetricIsLeader, service: attr.Etcd},
	{name: evidence.MetricHasLeader, service: attr.Etcd},
	{name: evidence.MetricWebhookTime, service: attr.APIServer, slow: 0.5, label: "name", subject: evidence.SubjectWebhook},
	{name: evidence.MetricAdmissionTime, service: attr.APIServer, slow: 0.5, label: "name", subject: evidence.SubjectText},
	{name: evidence.MetricConversionTime, service: attr.APIServer, slow: 0.25, label: "crd_name", subject: evidence.SubjectCustomResource},
	{name: evidence.MetricQueueTime, service: attr.APIServer, slow: 0.2, label: "priority_level", subject: evidence.SubjectText},
	{name: evidence.MetricKMSTime, service: attr.APIServer, slow: 0.1, label: "provider_name", subject: evidence.SubjectProvider},
	{name: evidence.MetricAuthenticationTime, service: attr.APIServer, slow: 0.25},
	{name: evidence.MetricAuthorizationTime, service: attr.APIServer, slow: 0.25},
	{name: evidence.MetricAPIServiceDown, service: attr.APIServer, label: "name", subject: evidence.SubjectAPIService},
	{name: evidence.MetricStoredObjects, service: attr.APIServer, label: "resource", subject: evidence.SubjectResource},
	{name: evidence.MetricResourceObjects, service: attr.APIServer, label: "resource", subject: evidence.SubjectResource},
	{name: evidence.MetricObjectBytes, service: attr.APIServer, label: "resource", subject: evidence.SubjectResource},
	{name: evidence.MetricCreatedBytes, service: attr.APIServer, label: "resource", subject: evidence.SubjectResource},
	{name: evidence.MetricQueueRefusals, service: attr.APIServer, label: "priority_level", subject: evidence.SubjectText},
	{name: evidence.MetricSQLTime, service: attr.Kine, slow: 0.5},
}

// findMetric returns the metric that a line belongs to, or nil, and which part of a histogram the line is.
func findMetric(name, line string) (found *metric, part string) {
	for i := range table {
		family, required, _ := strings.Cut(strings.TrimSuffix(string(table[i].name), "}"), "{")
		part, isOfFamily := strings.CutPrefix(name, family)
		isPart := part == "" || part == bucketPart || part == sumPart
		if isOfFamily && isPart && strings.Contains(line, required) {
			return &table[i], part
		}
	}
	return nil, ""
}
