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
	"github.com/hindspan/hindspan/converter/internal/input"
	"github.com/hindspan/hindspan/converter/internal/inventory"
	"github.com/hindspan/hindspan/converter/internal/join"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/scan"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/parallel"
	"github.com/hindspan/hindspan/internal/base/tap"
)

const (
	defaultJoinWait = 3 * time.Second
	defaultMaxHeld  = 50000
	// A source is forgotten after forgetAfter without a line, or when there are more than maxSources.
	forgetAfter = 6 * stamp.Hour
	maxSources  = 10000
	// maxLogs bounds what the inventory keeps of one cluster: months of daily restarts.
	maxLogs = 256
	// encodedAtOnce is how many waiting messages are built on all cores before any is handed over.
	encodedAtOnce = 8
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
	pipeline *pipeline
	cluster  string
	sources  map[sourceKey]*liveSource
	now      int64
	buffer   []byte
	// scanned holds the records whose writers the inventory has not looked at yet.
	scanned []join.Item
	// reached holds, for each cluster with an API server's log, the time that all such logs had passed at the last Advance.
	reached map[string]int64
	logs    map[string][]tap.Log
}

type sourceKey struct{ cluster, id string }

type liveSource struct {
	stream *scan.Stream
	// seen is when the last line came.
	seen int64
	// counted is set once the source is in the summary.
	counted bool
}

// mayClaim reports whether the source could still bring a request that waited for etcd.
func (s *liveSource) mayClaim() bool { return s.stream.File.SawAPIServer() || !s.stream.Known }

// New returns a Converter that hands its spans to consume. If consume fails,
// the error is returned and the same spans are offered again at the next call.
func New(options Options, consume Consumer) *Converter {
	c := &Converter{cluster: options.Cluster, sources: map[sourceKey]*liveSource{}, reached: map[string]int64{}}
	pace := pace{requestWait: int64(cmp.Or(options.JoinWait, defaultJoinWait)), maxHeld: cmp.Or(options.MaxHeld, defaultMaxHeld), isLive: true, reached: c.logsReached}
	c.pipeline = newPipeline(options, consume, pace, c.take)
	c.pipeline.inventory.MostLogs = maxLogs
	if t := options.Tap; t != nil {
		t.Snapshot, t.Logs, t.Remember, t.Recall = c.Snapshot, func() map[string][]tap.Log { return c.logs }, c.remember, c.recall
	}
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
	s.stream.Received = stamp.Time{}
	if line.Time.Unix() > 0 {
		s.stream.Received = stamp.Time{Nanos: line.Time.UnixNano(), Form: stamp.Epoch}
	}
	return c.push(ctx, s, c.pipeline.scanner.Lex(input.Chunk{Text: line.Text}), len(line.Text))
}

func (c *Converter) push(ctx context.Context, s *liveSource, lines scan.Lexed, size int) error {
	s.seen = c.now
	s.stream.Consume(lines)
	s.stream.CloseEndedBlocks() // live lines come in order, so no more of such a block can follow
	c.pipeline.summary.Bytes += int64(size)
	if s.stream.Known && !s.counted {
		s.counted = true
		c.pipeline.summary.Files++
	}
	if c.Held() <= c.pipeline.pace.maxHeld && c.pipeline.load() <= 1 {
		return nil
	}
	c.admitScanned()
	c.pipeline.relieve(c.now)
	return c.deliver(ctx)
}

// End says that a source has no more lines. Its unfinished block is kept as it is, and etcd's records
// stop waiting for it, from the next [Converter.Advance] on. A later Push begins the source anew.
func (c *Converter) End(source Source) {
	if key := c.keyOf(source); c.sources[key] != nil {
		c.forget(key)
	}
}

func (c *Converter) keyOf(source Source) sourceKey {
	return sourceKey{cmp.Or(source.Cluster, c.cluster), source.ID}
}

func (c *Converter) source(source Source) *liveSource {
	key := c.keyOf(source)
	if s := c.sources[key]; s != nil {
		return s
	}
	if len(c.sources) >= maxSources {
		bySeen := func(a, b sourceKey) int { return cmp.Compare(c.sources[a].seen, c.sources[b].seen) }
		c.forget(slices.MinFunc(c.sourceKeys(), bySeen))
	}
	s := &liveSource{stream: c.pipeline.scanner.Open(source.describe(key.cluster))}
	c.sources[key] = s
	return s
}

func (s Source) describe(cluster string) inventory.Source {
	d := inventory.Source{Given: cmp.Or(s.Path, s.ID), Cluster: cluster, OwnIDs: s.Cluster != ""}
	if s.Path != "" {
		d.Path = input.Name(s.Path)
	}
	for _, each := range s.Resource {
		switch key, value := string(each.Key), each.Value.String(); key {
		case attr.Namespace:
			d.Labels.Namespace = value
		case attr.Pod:
			d.Labels.Pod = value
		case attr.Container:
			d.Labels.Container = value
		case attr.Node:
			d.Labels.Node = value
		case attr.ServiceName: // a collector's guess would merge etcd with the API server
		default:
			d.Extra = append(d.Extra, record.Field{Key: key, Value: value})
		}
	}
	return d
}

func (c *Converter) sourceKeys() []sourceKey {
	return slices.SortedFunc(maps.Keys(c.sources), func(a, b sourceKey) int { return cmp.Or(cmp.Compare(a.cluster, b.cluster), cmp.Compare(a.id, b.id)) })
}

func (c *Converter) forget(key sourceKey) {
	c.sources[key].stream.Close()
	delete(c.sources, key)
}

// take moves a record from the scanner to the pipeline.
func (c *Converter) take(lane *clock.Lane, scanned *record.Record, arrived int64) {
	// A copy, so that a held record does not keep all the text that came with it.
	c.buffer = scanned.Append(c.buffer[:0])
	r := decode(string(c.buffer), lane)
	if lane.Dated() {
		c.scanned = append(c.scanned, join.Prepare(r, arrived))
	} else {
		c.pipeline.skipUndated(r)
	}
}

// admitScanned moves records on to the pipeline, once it is known whose they are.
func (c *Converter) admitScanned() {
	c.pipeline.inventory.Identify()
	for _, item := range c.scanned {
		c.pipeline.add(item)
	}
	clear(c.scanned)
	c.scanned = c.scanned[:0]
}

// Advance tells the converter the time, and hands over the traces that have waited long enough.
// Call it before the first line, and then several times in each Options.JoinWait.
//
// A request leaves JoinWait after its last line. An etcd record that no request
// has claimed waits until every API server's log has passed its end by 65
// seconds, or for 65 seconds and JoinWait if those logs are quiet.
func (c *Converter) Advance(ctx context.Context, now time.Time) error {
	c.now = max(c.now, now.UnixNano())
	c.pipeline.inventory.Now = c.now
	clear(c.reached)
	for _, key := range c.sourceKeys() {
		c.tend(key)
	}
	c.pipeline.scanner.Halves.Rejoin()
	c.admitScanned()
	c.readClocks()
	c.pipeline.giveUpOnAnswers(c.answeredUntil)
	c.pipeline.advance(c.now)
	c.pipeline.scanner.Halves.ReportStrayTails()
	return c.deliver(ctx)
}

// tend gives up on what a source has left unfinished for too long, and notes how far it has come.
func (c *Converter) tend(key sourceKey) {
	s := c.sources[key]
	s.seen = cmp.Or(s.seen, c.now) // its lines may have come before the first Advance
	s.stream.Expire(c.pipeline.pace.requestWait / 2)
	if c.now-s.seen > forgetAfter {
		c.forget(key)
	} else if s.mayClaim() {
		c.reached[key.cluster] = min(c.logsReached(key.cluster), s.stream.File.Reached())
	}
}

func (c *Converter) logsReached(cluster string) int64 {
	if reached, hasLog := c.reached[cluster]; hasLog {
		return reached
	}
	return math.MaxInt64 // there is no log to wait for
}

// Flush hands over everything that is held. Lines may still be pushed afterwards.
func (c *Converter) Flush(ctx context.Context) error {
	c.admitScanned()
	c.readClocks()
	for _, key := range c.sourceKeys() {
		c.sources[key].stream.Close()
	}
	c.pipeline.scanner.Halves.Rejoin()
	c.admitScanned()
	c.pipeline.flush()
	c.pipeline.scanner.Halves.ReportStrayTails()
	return c.deliver(ctx)
}

func (c *Converter) deliver(ctx context.Context) error {
	out := &c.pipeline.outbox
	out.closeMessages()
	var ahead []message
	err := out.drain(func(message) error {
		if len(ahead) == 0 {
			ahead = parallel.Map(out.ready[:min(len(out.ready), encodedAtOnce)], encode)
		}
		next := ahead[0]
		ahead = ahead[1:]
		return out.deliver(ctx, next)
	})
	// A consumer that cancels the context may have dropped spans without an error of its own.
	return cmp.Or(err, context.Cause(ctx))
}

// Held returns the number of records that are waiting to be joined or handed over.
func (c *Converter) Held() int {
	return len(c.scanned) + c.pipeline.held + c.pipeline.outbox.waitingTraces()
}

// Summary returns the counts so far.
func (c *Converter) Summary() Summary { return c.pipeline.describe() }
