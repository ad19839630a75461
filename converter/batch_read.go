package converter

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/input"
	"github.com/hindspan/hindspan/converter/internal/inventory"
	"github.com/hindspan/hindspan/converter/internal/metrics"
	"github.com/hindspan/hindspan/converter/internal/scan"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/bundle"
	"github.com/hindspan/hindspan/internal/base/parallel"
	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/base/scrape"
	"github.com/hindspan/hindspan/internal/base/spanfile"
	"github.com/hindspan/hindspan/internal/base/spantree"
)

// maxFailures bounds the errors kept for a bundle in which nothing can be read.
const maxFailures = 100

// reading is the first half of a batch. One goroutine cuts files into chunks,
// all cores lex them, and one goroutine assembles the records in order.
type reading struct {
	batch   *batch
	walker  input.Walker
	chunker input.Chunker
	lexing  *parallel.Stage[piece, piece]
	// cluster is that of the path being walked. total is the size of all paths, or -1.
	cluster string
	total   int64

	failures []error
	// tally belongs to the goroutine that walks, as the batch's summary does to the one that assembles.
	tally Summary
}

// piece is a chunk of a file, or the end of the file.
type piece struct {
	file  *openFile
	chunk input.Chunk
	lexed scan.Lexed
	// last marks the end. failed is then set if the file could not be read to it.
	last, failed bool
	// replies is set for a file of answers of Prometheus' query API, which is one piece.
	replies *metrics.Reader
}

type openFile struct {
	input.File
	cluster string
	binary  bool
	stream  *scan.Stream
}

func (b *batch) read(ctx context.Context, walk func(*reading) error) (failures []error, err error) {
	stop, release := stopOnEither(ctx, b.options.Stop)
	defer release()
	r := &reading{batch: b}
	r.walker = input.Walker{
		Stdin:  b.options.stdin(),
		Stop:   stop,
		Visit:  func(file input.File, text io.Reader) error { return r.visit(ctx, file, text) },
		Failed: func(file input.File, err error) { r.fail(file, 0, err) },
		NotFollowed: func(file input.File) {
			r.tally.note(NoticeNotRead, file.Given, "this link to a folder was not followed; give it as a PATH of its own")
		},
	}
	r.lexing = parallel.Start(b.lex, b.assemble)
	walkErr := walk(r)
	lexErr := r.lexing.Close()
	r.addTally(&b.summary)
	if errors.Is(walkErr, input.ErrStopped) {
		b.summary.Stopped, b.summary.Unread = true, r.unread()
		walkErr = nil
	}
	return r.failures, cmp.Or(context.Cause(ctx), lexErr, walkErr)
}

func (r *reading) addTally(s *Summary) {
	s.Bytes = r.walker.BytesRead.Load()
	s.Files += r.tally.Files
	s.PassedOver += r.tally.PassedOver
	s.Traces += r.tally.Traces
	s.Spans += r.tally.Spans
	s.Notices = append(s.Notices, r.tally.Notices...)
	for _, other := range r.tally.OtherFiles {
		s.addOther(other.File, other.Content)
	}
}

func (r *reading) unread() int64 {
	if r.total < 0 {
		return -1
	}
	return max(r.total-r.walker.BytesRead.Load(), 0)
}

// stopOnEither returns a channel that closes when stop does or the context ends.
func stopOnEither(ctx context.Context, stop <-chan struct{}) (<-chan struct{}, func()) {
	either, cancel := context.WithCancel(ctx)
	go func() {
		select {
		case <-stop:
			cancel()
		case <-either.Done():
		}
	}()
	return either.Done(), cancel
}

func (r *reading) fail(file input.File, line int, err error) {
	if len(r.failures) < maxFailures {
		r.failures = append(r.failures, &InputError{File: file.Given, Line: line, Err: err})
	}
}

func (r *reading) visit(ctx context.Context, file input.File, source io.Reader) error {
	text := bufio.NewReaderSize(source, input.HeadSize)
	head, headErr := text.Peek(input.HeadSize)
	format, binary := spanfile.Detect(head), input.IsBinary(head)
	if format != spanfile.None && !file.Found {
		return r.passOn(ctx, file, text, format)
	}
	if bundle.IsContents(head) {
		return r.readBundleContents(file, text)
	}
	if scrape.IsReply(head) {
		replies, err := r.batch.readReplies(text)
		return cmp.Or(r.lexing.Put(piece{file: &openFile{File: file, cluster: r.cluster}, last: true, replies: replies}), err)
	}
	if format != spanfile.None {
		// It may well have been made from the logs beside it, whose spans would then come twice.
		r.tally.note(NoticeSpanFilePassedOver, file.Given, "passed over a file of spans in a folder or archive; name it directly to read it")
	} else if !binary || !file.Found {
		return r.lexFile(&openFile{File: file, cluster: r.cluster, binary: binary}, input.Lines(head, text))
	}
	if headErr != nil && !errors.Is(headErr, io.EOF) {
		return input.ReadError{Err: headErr}
	}
	r.tally.PassedOver++
	content := ContentBinary
	if format != spanfile.None {
		content = ContentSpansInFolder
	}
	r.tally.addOther(file.Path, content)
	return nil
}

func (r *reading) lexFile(file *openFile, text io.Reader) error {
	err := r.chunker.Each(text, func(chunk input.Chunk) error {
		r.progress()
		return r.lexing.Put(piece{file: file, chunk: chunk})
	})
	return cmp.Or(r.lexing.Put(piece{file: file, last: true, failed: err != nil}), err)
}

func (r *reading) progress() {
	if report := r.batch.options.Progress; report != nil {
		report(r.walker.BytesRead.Load(), r.total)
	}
}

// passOn hands over the spans of a converted file.
func (r *reading) passOn(ctx context.Context, file input.File, source io.Reader, format spanfile.Format) error {
	r.tally.Files++
	r.tally.addOther(file.Path, ContentSpans)
	var stopped error
	onDamage := func(number int, err error) {
		if errors.Is(err, input.ErrStopped) {
			stopped = err
		} else {
			r.fail(file, number, err)
		}
	}
	err := spanfile.Read(source, format, func(traces ptrace.Traces) error {
		r.progress()
		spanfile.Upgrade(traces)
		r.adopt(traces)
		return r.batch.outbox.consumeTraces(ctx, traces)
	}, onDamage)
	return errors.Join(err, stopped)
}

// adopt counts converted spans, and gives the cluster's name to those that have none.
func (r *reading) adopt(traces ptrace.Traces) {
	spantree.Each(traces, func(resource pcommon.Map, span ptrace.Span) {
		if r.cluster != "" && attr.Str(resource, attr.Cluster) == "" {
			resource.PutStr(attr.Cluster, r.cluster)
		}
		r.tally.Spans++
		if span.ParentSpanID().IsEmpty() {
			r.tally.Traces++
		}
	})
}

func (b *batch) lex(p piece) piece {
	if !p.last {
		p.lexed = b.scanner.Lex(p.chunk)
	}
	return p
}

func (b *batch) assemble(p piece) error {
	file := p.file
	if file.stream == nil {
		file.stream = b.scanner.Open(inventory.Source{Path: file.Path, Given: file.Given, Cluster: file.cluster})
	}
	if !p.last {
		file.stream.Consume(p.lexed)
		return b.sortErr
	}
	file.stream.Close()
	if file.stream.IsStatus {
		b.summary.addOther(file.Path, ContentStatus)
	}
	if line := file.stream.FirstUptimeLine; line > 0 {
		b.summary.note(NoticeUndatedKernelLog, file.Given,
			fmt.Sprintf("the kernel reports a fault at line %d, but gives only the seconds since its boot; save it with journalctl -k -o short-iso", line))
	}
	for _, c := range file.stream.Running {
		b.outbox.addSignal(evidence.Signal{
			Kind: evidence.Measured, Start: period.At(0), End: period.At(0), Source: evidence.Source{Cluster: file.cluster, Service: c.Program},
			File: file.Path, Line: c.Line, Count: 1, Reading: evidence.Reading{Metric: evidence.MetricRunning, Count: c.Running},
		})
	}
	if file.stream.Metrics = cmp.Or(p.replies, file.stream.Metrics); file.stream.Metrics != nil {
		b.takeMetrics(file, file.stream.Metrics)
	}
	switch {
	case file.stream.Known, file.stream.IsStatus, file.stream.Metrics != nil:
		b.summary.Files++
	case p.failed: // it has an error of its own, and may well be a log
	case file.Found:
		b.summary.PassedOver++
		b.summary.addOther(file.Path, ContentUnrelated)
	default:
		b.summary.addOther(file.Path, ContentUnrelated)
		b.summary.passOver(file.Given, file.binary)
	}
	return b.sortErr
}

// readBundleContents tells of the logs that collect could not fetch, since their absence could pass for health.
func (r *reading) readBundleContents(file input.File, text io.Reader) error {
	const longest = 16 << 20
	r.tally.addOther(file.Path, ContentBundleList)
	var contents bundle.Contents
	if err := json.NewDecoder(io.LimitReader(text, longest)).Decode(&contents); err != nil {
		return input.ReadError{Err: fmt.Errorf("the bundle's list of contents is damaged (%w); copy the bundle again", err)}
	}
	for _, piece := range contents.Pieces {
		name := path.Join(path.Dir(file.Given), path.Clean("/"+piece.File))
		switch {
		case !piece.Vital:
		case piece.State != bundle.Whole:
			r.tally.note(NoticeNotCollected, name, "collect could not fetch all of this; "+bundle.ContentsFile+" in the bundle says why")
		case piece.Bytes == 0:
			r.tally.note(NoticeEmptyLog, name, "this log came empty, so it shows nothing either way; collect again with a longer --since")
		}
	}
	return nil
}
