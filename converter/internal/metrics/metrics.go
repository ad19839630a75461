// Package metrics reads a dump of Prometheus metrics from etcd, the API server or kine.
package metrics

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"regexp"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"github.com/zeebo/xxh3"

	"github.com/hindspan/hindspan/evidence"
)

// mostReadings bounds what one dump gives.
const mostReadings = 4096

var opensDump = regexp.MustCompile(`^\s*(# (HELP|TYPE) [a-z_:]\w* |(etcd|apiserver|aggregator|kine)_\w+(\{.*\})? [-+\d.e]+\r?\n)`)

// IsDump reports whether a file that begins with head is a dump.
func IsDump(head []byte) bool { return opensDump.Match(head) }

// Dump is what a dump gave.
type Dump struct {
	// Readings lack their file and cluster.
	Readings []evidence.Signal
	// FirstBadLine is that of the first wanted series that could not be read, or 0.
	FirstBadLine int
}

type reader struct {
	Dump
	process
}

// process is what one dump has given so far. A file may hold several, one after the other.
type process struct {
	sums  []*sum
	index map[sumKey]*sum
	// series holds the names, with labels, that have come. One that comes again begins the next dump.
	series   map[uint64]bool
	started  time.Time
	memberID string
}

func newProcess() process {
	return process{index: map[sumKey]*sum{}, series: map[uint64]bool{}, started: time.Unix(0, 0)}
}

// Read parses only the lines that are wanted, each by itself: an API server's dump can have a million, and a cut one must not cost the rest.
func Read(text io.Reader) (Dump, error) {
	r := reader{process: newProcess()}
	lines := bufio.NewReader(text)
	var err error
	for number := 1; err == nil; number++ {
		var line []byte
		line, err = lines.ReadSlice('\n')
		if errors.Is(err, bufio.ErrBufferFull) { // no wanted series is so long
			number, err = number-1, nil
			continue
		}
		r.readLine(strings.TrimSpace(string(line)), number, err == nil)
	}
	r.endProcess()
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return r.Dump, err
}

func (r *reader) endProcess() {
	for _, s := range r.sums {
		r.Readings = append(r.Readings, evidence.Signal{
			Kind: evidence.Measured, Start: r.started.UTC(), End: r.started.UTC(), Line: s.line, Count: 1,
			Source:  evidence.Source{Service: s.metric.service, MemberID: r.memberID},
			Subject: evidence.Subject{Type: s.metric.subject, Name: s.subject}, Reading: s.reading(),
		})
	}
	r.process = newProcess()
}

// readLine does not believe a line that lacks its end, since its number may be cut.
func (r *reader) readLine(line string, number int, isWhole bool) {
	const startTime, serverID = "process_start_time_seconds", "etcd_server_id"
	name := line[:max(strings.IndexAny(line, "{ "), 0)]
	m, part := findMetric(name, line)
	if m == nil && name != startTime && name != serverID {
		return
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(line + "\n"))
	if !isWhole || err != nil || len(families[name].GetMetric()) != 1 {
		r.FirstBadLine = cmp.Or(r.FirstBadLine, number)
		return
	}
	id := xxh3.HashString(line[:max(strings.LastIndexAny(line, " \t"), 0)])
	if r.series[id] {
		r.endProcess()
	}
	r.series[id] = true
	series := families[name].GetMetric()[0]
	value := series.GetUntyped().GetValue()
	switch name {
	case startTime:
		r.started = time.UnixMilli(int64(value * 1000))
	case serverID:
		r.memberID = label(series, "server_id")
	default:
		r.add(m, part, series, number)
	}
}

func (r *reader) add(m *metric, part string, series *dto.Metric, line int) {
	key := sumKey{m, label(series, m.label)}
	if m.name == evidence.MetricAdmissionTime && strings.HasSuffix(key.subject, "AdmissionWebhook") {
		return // these two plug-ins only call the webhooks, which have a metric of their own
	}
	s := r.index[key]
	if s == nil && len(r.Readings)+len(r.sums) >= mostReadings {
		return
	}
	if s == nil {
		s = &sum{sumKey: key, line: line, buckets: map[float64]float64{}}
		r.index[key], r.sums = s, append(r.sums, s)
	}
	s.add(part, label(series, "le"), series.GetUntyped().GetValue())
}

func label(series *dto.Metric, name string) string {
	for _, pair := range series.GetLabel() {
		if pair.GetName() == name {
			return strings.Clone(pair.GetValue())
		}
	}
	return ""
}
