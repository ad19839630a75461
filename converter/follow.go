package converter

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/hindspan/hindspan/converter/internal/input"
	"github.com/hindspan/hindspan/converter/internal/scan"
	"github.com/hindspan/hindspan/internal/base/spanfile"
	"github.com/hindspan/hindspan/internal/base/tap"
)

// arrival is some lines of a pipe or, with done set, its end.
type arrival struct {
	from  *pipe
	lines scan.Lexed
	size  int
	done  bool
	err   error
}

// Follow reads all paths at once, as plain text, and hands over spans while
// they stay open. It returns when all have ended or Options.Stop closes, having
// handed over everything that it held. Errors are as for [Convert].
func Follow(ctx context.Context, paths []string, options Options, consume Consumer) (Summary, error) {
	const ticksPerWait, longestTick = 8, 250 * time.Millisecond
	wait := cmp.Or(max(options.JoinWait, 0), defaultJoinWait)
	tick := max(min(wait/ticksPerWait, longestTick), time.Millisecond)
	// Traces leave only at a tick, which may come almost a tick after they are
	// due. Making them due a tick early keeps the whole wait within JoinWait.
	options.JoinWait = max(wait-tick, time.Nanosecond)
	options.Tap = cmp.Or(options.Tap, new(tap.Tap[Snapshot]))
	f := follower{Converter: New(options, consume), options: options, open: map[string]*pipe{}}
	readers, stopReaders := context.WithCancel(ctx)
	defer stopReaders()
	err := f.Advance(ctx, time.Now())
	paths, clusters := arrange(paths, options)
	f.arrivals, f.hasSeveral = make(chan arrival, len(paths)*readAhead), len(paths) > 1
	for i, path := range paths {
		source := Source{ID: path, Path: path}
		if options.Separate {
			source.Cluster = clusters[i]
		}
		p := &pipe{liveSource: f.source(source), source: source, places: make(chan struct{}, readAhead)}
		f.open[path] = p
		go f.read(readers, p)
	}
	if err == nil {
		err = f.run(ctx, tick)
	}
	if err == nil {
		err = f.Flush(ctx)
	}
	if err == nil {
		err = f.tell(ctx, true)
	}
	summary := f.Summary()
	return summary, outcome(&summary, err, f.failures)
}

type follower struct {
	*Converter
	options  Options
	arrivals chan arrival
	// open holds the sources that have not ended, by path.
	open       map[string]*pipe
	hasSeveral bool
	// caughtUp is the time in the logs at which a backlog was last handed over.
	caughtUp int64
	failures []error
}

func (f *follower) run(ctx context.Context, tick time.Duration) error {
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	now, lastTick := time.Unix(0, f.now), time.Now()
	for len(f.open) > 0 {
		var err error
		select {
		case a := <-f.arrivals:
			a.from.waiting = append(a.from.waiting, a)
		case <-ticker.C:
			// Time spent blocked on the consumer does not count as waiting, since no line could arrive in it.
			now = now.Add(min(time.Since(lastTick), 2*tick))
			lastTick = time.Now()
			for _, p := range f.open {
				p.seen = now.UnixNano() // an open pipe is never forgotten
				p.noteTick(tick)
			}
			if err = f.Advance(ctx, now); err == nil {
				err = f.tell(ctx, false)
			}
		case <-f.options.Stop:
			f.pipeline.summary.Stopped, f.pipeline.summary.Unread = true, -1
			return f.takeAll(ctx)
		case <-ctx.Done():
			err = context.Cause(ctx)
		}
		if err == nil {
			err = f.takeInStep(ctx)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *follower) tell(ctx context.Context, isLast bool) error {
	if f.options.Tap.Advanced == nil {
		return nil
	}
	return f.options.Tap.Advanced(ctx, time.Unix(0, f.now), isLast)
}

// take takes the first of a pipe's waiting arrivals.
func (f *follower) take(ctx context.Context, p *pipe) error {
	a := p.waiting[0]
	p.waiting = slices.Delete(p.waiting, 0, 1)
	<-p.places
	if !a.done {
		return f.push(ctx, p.liveSource, a.lines, a.size)
	}
	f.End(p.source)
	delete(f.open, p.source.Path)
	if a.err != nil {
		f.failures = append(f.failures, &InputError{File: p.source.Path, Err: input.WithoutPath(a.err)})
	} else if !p.stream.Known {
		f.pipeline.summary.passOver(p.source.Path, false)
	}
	if len(f.open) > 0 && f.options.Tap.Ended != nil {
		f.options.Tap.Ended(endedNotice(a).String())
	}
	return nil
}

// read may stay blocked on its pipe after Follow has returned, since such a read cannot be cancelled.
func (f *follower) read(ctx context.Context, p *pipe) {
	send := func(next arrival) error {
		select {
		case p.places <- struct{}{}:
			f.arrivals <- next // which has room for every pipe's places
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
		return chunker.Each(text, func(chunk input.Chunk) error {
			return send(arrival{from: p, lines: f.pipeline.scanner.Lex(chunk), size: len(chunk.Text)})
		})
	}
	var err error
	if p.source.Path == input.Stdin {
		err = copyFrom(f.options.stdin())
	} else if file, openErr := os.Open(p.source.Path); openErr != nil {
		err = openErr
	} else {
		err = errors.Join(copyFrom(file), file.Close())
	}
	_ = send(arrival{from: p, done: true, err: err}) // fails only when nobody is listening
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

// endedNotice tells of a pipe that has ended while others go on, which would otherwise pass for a quiet log.
func endedNotice(end arrival) Notice {
	text := "this input has ended, so from now on its log is missing; kubectl logs -f ends when its container restarts"
	if end.err != nil {
		text = "this input cannot be read, so from now on its log is missing: " + input.WithoutPath(end.err).Error()
	}
	return Notice{File: end.from.source.Path, Text: text, Code: NoticeInputEnded}
}
