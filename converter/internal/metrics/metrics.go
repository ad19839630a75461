// Package metrics reads Prometheus metrics of etcd, the API server, kine and their hosts.
//
// Samples without a time are dumps of /metrics, which hold totals: totals.go. Samples with
// times are history: history.go. One scrape that has a time, as from /federate, is a dump too.
package metrics

import (
	"cmp"
	"strings"

	"github.com/prometheus/common/model"
	"github.com/zeebo/xxh3"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/scrape"
)

// Reader takes the wanted lines of one file. The zero value is ready to use.
type Reader struct {
	// Selector chooses the series of history that are read.
	Selector scrape.Selector
	// FirstBadLine is that of the first wanted series that could not be read, or 0.
	FirstBadLine int
	// Problems holds what a server's replies say is missing from them.
	Problems []string

	plain, stamped totals
	history        history
	// opening and latest are the series of the line before, which in history is nearly always this line's too.
	opening string
	latest  *stream
}

// Add parses each line by itself, so that a cut one does not cost the rest.
// It does not believe a line that lacks its end, since its number may be cut.
func (r *Reader) Add(lines string, number int) {
	for line := range strings.Lines(lines) {
		line, isWhole := strings.CutSuffix(line, "\n")
		if !isWhole || !r.addLine(strings.TrimLeft(line, pasteMarks), number) {
			r.FirstBadLine = cmp.Or(r.FirstBadLine, number)
		}
		number++
	}
}

func (r *Reader) addLine(line string, number int) (isGood bool) {
	if r.opening == "" || !strings.HasPrefix(line, r.opening) {
		r.opening, r.latest = seriesForm.FindString(line), nil
	}
	value, at, ok := parseSample(line[len(r.opening):])
	if r.opening == "" || !ok {
		return false
	}
	if r.latest == nil || at == 0 {
		id := xxh3.HashString(r.opening)
		if name, _ := nameOf(line); at == 0 && inDumps[name] == nil && !namesADump(name) {
			return true
		}
		if r.latest = r.history.streams[id]; r.latest == nil || at == 0 {
			labels := parseLabels(r.opening)
			if labels == nil {
				return false
			}
			r.latest = r.begin(labels, id, value, at, number)
		}
	}
	r.history.add(r.latest, value, at)
	return true
}

// begin takes the first sample of a series. It returns nil if the series is no history.
func (r *Reader) begin(labels model.Metric, id uint64, value float64, at int64, line int) *stream {
	if at == 0 {
		r.plain.add(labels, id, value, line)
		return nil
	}
	isChosen := r.Selector.Matches(labels)
	if isChosen && !r.history.hasTime {
		r.stamped.add(labels, id, value, line)
	}
	return r.history.open(labels, id, line, isChosen)
}

// AddReply takes an answer of the query API.
func (r *Reader) AddReply(reply *scrape.Reply) {
	r.Problems = append(r.Problems, reply.Warnings...)
	switch {
	case reply.Status == "error":
		r.Problems = append(r.Problems, reply.Error)
	case reply.IsPartial:
		r.Problems = append(r.Problems, "the server says that its answer is partial")
	}
	for _, series := range reply.Data.Result {
		if series.Value != nil {
			series.Values = append(series.Values, *series.Value)
		}
		if series.Metric[model.MetricNameLabel] == "" && len(r.Problems) == 0 {
			r.Problems = append(r.Problems, "a series has no name, as after rate(); save the metrics themselves")
		}
		id := uint64(series.Metric.Fingerprint())
		s := r.history.streams[id]
		for _, sample := range series.Values {
			if s == nil {
				s = r.begin(series.Metric, id, float64(sample.Value), sample.Timestamp.UnixNano(), 0)
			}
			r.history.add(s, float64(sample.Value), sample.Timestamp.UnixNano())
		}
	}
}

// IsFull reports whether some series were left out for want of room.
func (r *Reader) IsFull() bool {
	return r.plain.isFull || r.history.isFull || r.stamped.isFull && !r.history.hasTime
}

// HasHistory reports whether any series had samples of several times.
func (r *Reader) HasHistory() bool { return r.history.hasTime }

// Finish returns the readings of the dumps, which lack their file and cluster, and the targets of the history.
func (r *Reader) Finish(file string) ([]evidence.Signal, []*Target) {
	if !r.history.hasTime {
		return append(r.plain.finish(), r.stamped.finish()...), nil
	}
	return r.plain.finish(), r.history.finish(file)
}
