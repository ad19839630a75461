package converter

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"go.opentelemetry.io/otel/attribute"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/emit"
	"github.com/hindspan/hindspan/converter/internal/input"
	"github.com/hindspan/hindspan/converter/internal/join"
	"github.com/hindspan/hindspan/converter/internal/layout"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/scan"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/attr"
)

const (
	defaultJoinWait = 3 * time.Second
	defaultMaxHeld  = 50000
	// A source is forgotten after forgetAfter without a line, or when there are more than maxSources.
	forgetAfter = 6 * stamp.Hour
	maxSources  = 10000
)

// Source is the log that a line comes from.
type Source struct {
	// ID tells one log from another, so that the lines of a block can arrive in separate calls.
	ID string
	// Path names the log in spans and errors, and may show the pod. It can be empty.
	Path string
	// Cluster overrides Options.Cluster. Nothing joins across clusters, and their
	// spans get ids of their own, even from identical lines.
	Cluster string
	// Resource is copied to the resource of the spans, as strings. It is read with the source's first line.
	Resource []attribute.KeyValue
}

// Line is one or more whole lines of a log.
type Line struct {
	Text string
	// Time is when a container runtime or shipper saw the line, if known. It reveals the zone of klog's clock.
	Time time.Time
}

// Converter converts lines as they are written. It never reads a clock: the
// caller tells it the time through [Converter.Advance]. It does not estimate
// offsets between clocks. It is not safe for concurrent use.
type Converter struct {
	options  Options
	consume  Consumer
	scanner  *scan.Scanner
	sources  map[sourceKey]*liveSource
	clusters map[string]*join.Engine
	summary  Summary
	now      int64
	held     int
	buffer   []byte
	// current is the source whose lines are being scanned.
	current *liveSource
	// ready holds traces that have left the join but that the consumer has not taken.
	ready []layout.Tree
}

type sourceKey struct{ cluster, id string }

type liveSource struct {
	stream  *scan.Stream
	cluster string
	salted  bool
	seen    int64
	// counted is set once the source is in the summary, ended once its pipe has closed.
	counted, ended bool
}

// mayClaim reports whether the source could still bring a request that waited for etcd.
func (s *liveSource) mayClaim() bool { return !s.ended && (s.stream.SawAPIServer || !s.stream.Known) }

// New returns a Converter that hands its spans to consume. If consume fails,
// the error is returned and the same spans are offered again at the next call.
func New(options Options, consume Consumer) *Converter {
	options.JoinWait, options.MaxHeld = cmp.Or(options.JoinWait, defaultJoinWait), cmp.Or(options.MaxHeld, defaultMaxHeld)
	c := &Converter{options: options, consume: consume, sources: map[sourceKey]*liveSource{}, clusters: map[string]*join.Engine{}}
	c.scanner = scan.NewScanner(options.Timezone, true, c.take)
	return c
}

// Push adds a line. A line with no text announces a source, which then holds
// back etcd's records as an API server's log would until it shows what it is.
// Push calls the consumer only when more than Options.MaxHeld records are held.
func (c *Converter) Push(ctx context.Context, source Source, line Line) error {
	if line.Text != "" && !strings.HasSuffix(line.Text, "\n") {
		line.Text += "\n"
	}
	s := c.source(source)
	if s.stream.Received = (stamp.Time{}); line.Time.Unix() > 0 {
		s.stream.Received = stamp.Time{Nanos: line.Time.UnixNano(), Form: stamp.Epoch}
	}
	return c.push(ctx, s, input.Chunk{Text: line.Text})
}

func (c *Converter) push(ctx context.Context, s *liveSource, chunk input.Chunk) error {
	c.current, s.seen = s, c.now
	c.summary.Bytes += int64(len(chunk.Text))
	if s.stream.Consume(scan.Lex(chunk)); s.stream.Known && !s.counted {
		s.counted = true
		c.summary.Files++
	}
	if c.held <= c.options.MaxHeld {
		return nil
	}
	return c.shed(ctx)
}

func (c *Converter) source(source Source) *liveSource {
	key := sourceKey{cmp.Or(source.Cluster, c.options.Cluster), source.ID}
	if s := c.sources[key]; s != nil {
		return s
	}
	if len(c.sources) >= maxSources {
		c.forget(slices.MinFunc(c.sourceKeys(), func(a, b sourceKey) int { return cmp.Compare(c.sources[a].seen, c.sources[b].seen) }))
	}
	description := scan.Source{Given: cmp.Or(source.Path, source.ID), Cluster: key.cluster}
	if source.Path != "" {
		description.Path = input.Name(source.Path)
	}
	labels := &description.Labels
	labelFor := map[string]*string{attr.Namespace: &labels.Namespace, attr.Pod: &labels.Pod, attr.Container: &labels.Container, attr.Node: &labels.Node}
	for _, each := range source.Resource {
		if label := labelFor[string(each.Key)]; label != nil {
			*label = each.Value.String()
		} else if each.Key != attribute.Key(attr.ServiceName) { // a collector's guess would merge etcd with the API server
			description.Extra = append(description.Extra, record.Field{Key: string(each.Key), Value: each.Value.String()})
		}
	}
	s := &liveSource{stream: c.scanner.Open(description), cluster: key.cluster, salted: source.Cluster != ""}
	c.sources[key] = s
	return s
}

func (c *Converter) sourceKeys() []sourceKey {
	return slices.SortedFunc(maps.Keys(c.sources), func(a, b sourceKey) int { return cmp.Or(cmp.Compare(a.cluster, b.cluster), cmp.Compare(a.id, b.id)) })
}

func (c *Converter) forget(key sourceKey) {
	c.current = c.sources[key]
	c.current.stream.Close()
	delete(c.sources, key)
}

// take moves a record from the scanner to its cluster's join.
func (c *Converter) take(lane *clock.Lane, scanned *record.Record, arrived int64) {
	if !lane.Dated() {
		if scanned.Event == nil || scanned.Event.Type != record.Started {
			c.scanner.Problems.Add(scan.Problem{Flaw: record.NoYear, File: lane.Origin.Given, Line: scanned.Line})
		}
		return
	}
	// A copy, so that a held record does not keep all the text that came with it.
	c.buffer = scanned.Append(c.buffer[:0])
	r := record.Decode(string(c.buffer))
	r.Origin, r.Start = lane.Origin, lane.UTC(r.End())-r.Duration
	if c.current.salted {
		r.ID = uint64(record.Hash(r.ID).Text(r.Origin.Cluster))
	}
	engine := c.clusters[r.Origin.Cluster]
	if engine == nil {
		engine = &join.Engine{Admitted: func(r *record.Record) { c.summary.admit(r, &c.scanner.Problems) }}
		c.clusters[r.Origin.Cluster] = engine
	}
	engine.Add(join.Prepare(r, max(arrived, 1)))
	c.held++
}

// Advance tells the converter the time, and hands over the traces that have waited long enough.
// Call it before the first line, and then several times in each Options.JoinWait.
//
// A request leaves JoinWait after its last line. An etcd record that no request
// has claimed waits until every API server's log has passed its end by 65
// seconds, or for 65 seconds and JoinWait if those logs are quiet.
func (c *Converter) Advance(ctx context.Context, now time.Time) error {
	c.now = max(c.now, now.UnixNano())
	c.scanner.SetNow(c.now)
	wait := int64(c.options.JoinWait)
	passed := map[string]int64{} // the earliest that any API server's log has reached
	for _, key := range c.sourceKeys() {
		s := c.sources[key]
		if c.current = s; s.seen == 0 {
			s.seen = c.now
		}
		if s.stream.Expire(wait / 2); c.now-s.seen > forgetAfter {
			c.forget(key)
		} else if latest, ok := passed[s.cluster]; s.mayClaim() && (!ok || s.stream.Reached() < latest) {
			passed[s.cluster] = s.stream.Reached()
		}
	}
	return c.settle(ctx, func(cluster string) join.Horizon {
		h := join.Horizon{Admit: math.MaxInt64, RequestEnd: math.MaxInt64, RequestArrival: c.now - wait, WorkEnd: math.MaxInt64, WorkArrival: c.now - wait - join.Window}
		if latest, ok := passed[cluster]; ok {
			h.WorkEnd = latest - join.Window
		}
		return h
	})
}

// shed lets the records that came earliest leave, until half the limit is free.
func (c *Converter) shed(ctx context.Context) error {
	const notice = "more records were held than the limit allows, so some left without waiting to be joined; none was lost"
	if !slices.Contains(c.summary.Notices, Notice{Text: notice}) {
		c.summary.Notices = append(c.summary.Notices, Notice{Text: notice})
	}
	var err error
	for age := join.Window / 2; err == nil && c.held > c.options.MaxHeld/2; age /= 4 {
		h := join.Everything
		if age >= stamp.Second/4 {
			h.RequestArrival, h.WorkArrival = c.now-min(age, int64(c.options.JoinWait)), c.now-age
			h.WorkEnd = 0
		}
		if err = c.settle(ctx, func(string) join.Horizon { return h }); h == join.Everything {
			break
		}
	}
	return err
}

// Flush hands over everything that is held. Lines may still be pushed afterwards.
func (c *Converter) Flush(ctx context.Context) error {
	for _, key := range c.sourceKeys() {
		c.current = c.sources[key]
		c.current.stream.Close()
	}
	return c.settle(ctx, func(string) join.Horizon { return join.Everything })
}

func (c *Converter) settle(ctx context.Context, horizon func(cluster string) join.Horizon) error {
	c.held = 0
	for _, cluster := range slices.Sorted(maps.Keys(c.clusters)) {
		engine := c.clusters[cluster]
		c.ready = append(c.ready, engine.Settle(horizon(cluster))...)
		c.summary.addCounts(engine.Counts)
		engine.Counts = join.Counts{}
		c.held += engine.Held()
	}
	for len(c.ready) > 0 {
		var m message
		for _, tree := range c.ready {
			if m.add(tree) {
				break
			}
		}
		traces := emit.Traces(m.trees)
		spans := traces.SpanCount()
		if err := c.consume(ctx, traces); err != nil {
			c.held += len(c.ready)
			return err
		}
		c.summary.Traces, c.summary.Spans = c.summary.Traces+len(m.trees), c.summary.Spans+spans
		clear(c.ready[:len(m.trees)])
		c.ready = c.ready[len(m.trees):]
	}
	return context.Cause(ctx)
}

// Held returns the number of records that are waiting to be joined or handed over.
func (c *Converter) Held() int { return c.held }

// Summary returns the counts so far.
func (c *Converter) Summary() Summary {
	s := c.summary
	s.Lines, s.Skipped = c.scanner.Lines, skipped(&c.scanner.Problems)
	s.Events, s.Notices = slices.Clone(s.Events), slices.Clone(s.Notices)
	var lanes []*clock.Lane
	for _, key := range c.sourceKeys() {
		lanes = append(lanes, c.sources[key].stream.Lanes...)
	}
	s.noteClocks(lanes, clock.Offsets{})
	s.noteSilences(lanes)
	return s
}
