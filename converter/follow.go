package converter

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/hindspan/hindspan/converter/internal/input"
	"github.com/hindspan/hindspan/internal/base/spanfile"
)

// arrival is a chunk of a pipe or, with done set, its end.
type arrival struct {
	argument
	chunk input.Chunk
	done  bool
	err   error
}

// Follow reads all paths at once, as plain text, and hands over spans while
// they stay open. It returns when all have ended or Options.Stop closes, having
// handed over everything that it held. Errors are as for [Convert].
func Follow(ctx context.Context, paths []string, options Options, consume Consumer) (Summary, error) {
	wait := defaultJoinWait
	if options.JoinWait > 0 {
		wait = options.JoinWait
	}
	// A line is dated by the tick before it and leaves at a tick, so waiting one less keeps within the promise.
	interval := max(min(wait/8, 250*time.Millisecond), time.Millisecond)
	options.JoinWait = max(wait-interval, time.Nanosecond)
	f := follower{Converter: New(options, consume), arrivals: make(chan arrival), sources: map[string]*liveSource{}}
	readers, stopReaders := context.WithCancel(ctx)
	defer stopReaders()
	err := f.Advance(ctx, time.Now())
	for _, a := range arrange(paths, options) {
		source := Source{ID: a.path, Path: a.path}
		if options.Separate {
			source.Cluster = a.cluster
		}
		f.sources[a.path] = f.source(source)
		go f.read(readers, a)
	}
	if err == nil {
		err = f.run(ctx, interval)
	}
	if err == nil {
		err = f.Flush(ctx)
	}
	summary := f.Summary()
	if summary.Stopped = f.stopped; f.stopped {
		summary.Unread = -1
	}
	if err == nil && summary.Files == 0 && len(f.failures) == 0 && !f.stopped {
		err = ErrNoLogs
	}
	if err != nil {
		return summary, err
	}
	return summary, errors.Join(f.failures...)
}

type follower struct {
	*Converter
	arrivals chan arrival
	sources  map[string]*liveSource
	failures []error
	stopped  bool
}

func (f *follower) run(ctx context.Context, interval time.Duration) error {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	now, last := time.Unix(0, f.now), time.Now()
	for len(f.sources) > 0 {
		var err error
		select {
		case a := <-f.arrivals:
			err = f.receive(ctx, a)
		case <-ticker.C:
			// Time spent blocked on the consumer does not count as waiting, since no line could arrive in it.
			now, last = now.Add(min(time.Since(last), 2*interval)), time.Now()
			for _, s := range f.sources {
				s.seen = max(s.seen, now.UnixNano()-forgetAfter/2) // an open pipe is never forgotten
			}
			err = f.Advance(ctx, now)
		case <-f.options.Stop:
			f.stopped = true
			return nil
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *follower) receive(ctx context.Context, a arrival) error {
	s := f.sources[a.path]
	if !a.done {
		return f.push(ctx, s, a.chunk)
	}
	if pathError := (*fs.PathError)(nil); errors.As(a.err, &pathError) {
		a.err = pathError.Err
	}
	if a.err != nil {
		f.failures = append(f.failures, &InputError{File: a.path, Err: a.err})
	}
	f.current = s
	s.stream.Close()
	s.ended = true
	delete(f.sources, a.path)
	return nil
}

// read may stay blocked on its pipe after Follow has returned, since such a read cannot be cancelled.
func (f *follower) read(ctx context.Context, a argument) {
	send := func(next arrival) error {
		select {
		case f.arrivals <- next:
			return nil
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	copyFrom := func(source io.Reader) error {
		chunker := input.Chunker{Eager: true}
		text, err := plainText(source)
		if err != nil {
			return err
		}
		return chunker.Each(text, func(chunk input.Chunk) error { return send(arrival{argument: a, chunk: chunk}) })
	}
	var err error
	if a.path == input.Stdin {
		err = copyFrom(f.options.stdin())
	} else if file, openErr := os.Open(a.path); openErr != nil {
		err = openErr
	} else {
		err = errors.Join(copyFrom(file), file.Close())
	}
	_ = send(arrival{argument: a, done: true, err: err}) // fails only when nobody is listening
}

// plainText refuses what cannot be followed. It looks only at what the first read brings, since more may be long in coming.
func plainText(source io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(source, input.HeadSize)
	if _, err := buffered.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	head, _ := buffered.Peek(buffered.Buffered()) // cannot fail
	if packing := input.PackingOf(head); packing != input.Plain {
		return nil, fmt.Errorf("a %s file cannot be followed; read it without following, or unpack it into the pipe", packing)
	}
	if spanfile.Detect(head) != spanfile.None {
		return nil, errors.New("a file of spans cannot be followed; read it without following")
	}
	return input.Decode(buffered), nil
}
