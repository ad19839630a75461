package converter

import (
	"bufio"
	"context"
	"errors"
	"io"

	"go.opentelemetry.io/collector/pdata/ptrace"

	"github.com/hindspan/hindspan/converter/internal/input"
	"github.com/hindspan/hindspan/converter/internal/scan"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/parallel"
	"github.com/hindspan/hindspan/internal/base/spanfile"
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
}

type openFile struct {
	input.File
	cluster string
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
	}
	r.lexing = parallel.Start(lex, b.assemble)
	walkErr := walk(r)
	err = r.lexing.Close()
	s := &b.summary
	s.Bytes, s.Files, s.PassedOver = r.walker.BytesRead.Load(), s.Files+r.tally.Files, s.PassedOver+r.tally.PassedOver
	s.Traces, s.Spans, s.Notices = r.tally.Traces, r.tally.Spans, append(s.Notices, r.tally.Notices...)
	if s.Stopped = errors.Is(walkErr, input.ErrStopped); s.Stopped {
		if s.Unread = max(r.total-s.Bytes, 0); r.total < 0 {
			s.Unread = -1
		}
		walkErr = nil
	}
	if err == nil {
		err = walkErr
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return r.failures, err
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
	format := spanfile.Detect(head)
	switch {
	case format != spanfile.None && !file.Found:
		return r.passOn(ctx, file, text, format)
	case format != spanfile.None:
		// It may well have been made from the logs beside it, whose spans would then come twice.
		r.tally.Notices = append(r.tally.Notices, Notice{file.Given, "passed over a file of spans in a folder or archive; name it directly to read it"})
		fallthrough
	case file.Found && input.IsBinary(head):
		r.tally.PassedOver++
		if headErr != nil && headErr != io.EOF {
			return input.ReadError{Err: headErr}
		}
		return nil
	}
	open := &openFile{File: file, cluster: r.cluster}
	err := r.chunker.Each(text, func(chunk input.Chunk) error {
		r.progress()
		return r.lexing.Put(piece{file: open, chunk: chunk})
	})
	if closeErr := r.lexing.Put(piece{file: open, last: true, failed: err != nil}); closeErr != nil {
		return closeErr
	}
	return err
}

func (r *reading) progress() {
	if report := r.batch.options.Progress; report != nil {
		report(r.walker.BytesRead.Load(), r.total)
	}
}

// passOn hands over the spans of a converted file.
func (r *reading) passOn(ctx context.Context, file input.File, source io.Reader, format spanfile.Format) error {
	r.tally.Files++
	var stopped error
	err := spanfile.Read(source, format, func(traces ptrace.Traces) error {
		r.progress()
		for _, resource := range traces.ResourceSpans().All() {
			if attributes := resource.Resource().Attributes(); r.cluster != "" && attr.Str(attributes, attr.Cluster) == "" {
				attributes.PutStr(attr.Cluster, r.cluster)
			}
			for _, scope := range resource.ScopeSpans().All() {
				for _, span := range scope.Spans().All() {
					if r.tally.Spans++; span.ParentSpanID().IsEmpty() {
						r.tally.Traces++
					}
				}
			}
		}
		return r.batch.consume(ctx, traces)
	}, func(number int, err error) {
		if errors.Is(err, input.ErrStopped) {
			stopped = err
		} else {
			r.fail(file, number, err)
		}
	})
	return errors.Join(err, stopped)
}

func lex(p piece) piece {
	if !p.last {
		p.lexed = scan.Lex(p.chunk)
	}
	return p
}

func (b *batch) assemble(p piece) error {
	file := p.file
	if file.stream == nil {
		file.stream = b.scanner.Open(scan.Source{Path: file.Path, Given: file.Given, Cluster: file.cluster})
	}
	if !p.last {
		file.stream.Consume(p.lexed)
		return b.sortErr
	}
	if file.stream.Close(); file.stream.Known {
		b.summary.Files++
		return b.sortErr
	}
	if p.failed {
		return b.sortErr // it has an error of its own, and may well be a log
	}
	if b.summary.PassedOver++; !file.Found {
		b.summary.Notices = append(b.summary.Notices, Notice{file.Given, "no line of an etcd, Kubernetes or audit log was found here"})
	}
	return b.sortErr
}
