package scan

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

// maxWriters bounds the sets of labels that one stream can tell apart.
const maxWriters = 4096

// Source describes a stream.
type Source struct {
	// Path goes into spans, Given into messages.
	Path, Given string
	Cluster     string
	// Labels and Extra come from the caller, and win over what the path shows.
	Labels record.Labels
	Extra  []record.Field
}

// Stream is the state of one file or pipe.
type Stream struct {
	scanner *Scanner
	source  Source
	// Known is set once a line of a known log has been seen.
	Known bool
	// SawAPIServer is set once a line of an API server has.
	SawAPIServer bool
	// Received is the time that a log shipper gave the lines being consumed, if any.
	Received stamp.Time
	// Lanes holds the first few lanes of a live stream.
	Lanes []*clock.Lane

	progress    progress
	section     record.Labels
	writers     map[record.Labels]*writer
	lastLabels  *record.Labels
	lastWriter  *writer
	line        int
	lastTooLong int
	// lastCutWidth is that of the last line that was continued; ragged is set once two such differ.
	lastCutWidth int
	ragged       bool
	pending      *unfinished
	pendingSince int64
	blocks       gatherer
}

// Open begins a stream.
func (s *Scanner) Open(source Source) *Stream {
	source.Labels = source.Labels.Over(unwrap.PathLabels(source.Given))
	stream := &Stream{scanner: s, source: source, writers: map[record.Labels]*writer{}, line: 1}
	stream.blocks.stream = stream
	return stream
}

// Consume takes the stream's next chunk.
func (s *Stream) Consume(chunk Lexed) {
	handled := s.continuePending(chunk.text, 0, s.line)
	for i := range chunk.entries {
		if e := &chunk.entries[i]; e.from >= handled {
			if s.apply(e, s.line+e.line); s.pending != nil && (i+1 == len(chunk.entries) || chunk.entries[i+1].from > e.from) {
				handled = s.continuePending(chunk.text, e.to, s.line+e.line+1)
			}
		}
	}
	s.line += chunk.lines
	s.scanner.Lines += int64(chunk.lines)
	s.blocks.detach()
	clear(chunk.entries)
	lexers.Put(chunk.lexer)
}

// continuePending offers lines to the pending one until it is settled, and returns the offset reached.
func (s *Stream) continuePending(text string, offset, number int) int {
	for ; s.pending != nil && offset < len(text); number++ {
		line, _, _ := strings.Cut(text[offset:], "\n")
		if !s.offer(line, number) {
			s.release()
			break
		}
		offset += len(line) + 1
	}
	return offset
}

// Expire gives up on lines and blocks of a live stream that have had nothing added for a while.
func (s *Stream) Expire(patience int64) {
	if s.pending != nil && s.scanner.now-s.pendingSince >= 4*patience {
		s.release()
	}
	s.blocks.expire(s.scanner.now, patience)
}

// Close ends the stream.
func (s *Stream) Close() {
	s.release()
	s.blocks.closeAll()
	s.writers, s.lastWriter = map[record.Labels]*writer{}, nil
}

func (s *Stream) report(flaw record.Flaw, line int) {
	if flaw == record.TooLong {
		if s.lastTooLong == line {
			return
		}
		s.lastTooLong = line
	}
	s.scanner.Problems.Add(Problem{flaw, s.source.Given, line})
}

func (s *Stream) apply(e *entry, line int) {
	if e.wrapperTime.Form == stamp.None {
		e.wrapperTime = s.Received
	}
	switch e.kind {
	case unfinishedLine:
		s.hold(e.unfinished, line)
	case heading:
		s.Close()
		if s.section = (record.Labels{}); e.labels != nil {
			s.section = *e.labels
		}
	case blockLine:
		s.Known = true
		s.blocks.add(e, s.writer(e.labels), line)
	case parsedLine:
		s.applyParsed(e, line)
	}
}

func (s *Stream) applyParsed(e *entry, line int) {
	p := &e.parsed
	if p.Flaw != record.NoFlaw {
		s.report(p.Flaw, line)
	}
	if p.Component == record.Unrecognised {
		return
	}
	s.Known = true
	w := s.writer(e.labels)
	if p.Time.Form == stamp.None {
		return
	}
	if p.Time.Absolute() {
		evidence := clock.Shown
		if p.Component == record.EtcdServer {
			evidence = clock.Beside
		}
		w.wall.Observe(p.Time, evidence)
	}
	at, stretch := w.place(p.Time, e.wrapperTime)
	program := w.program(p.Component)
	extra := w.learn(program, p, at)
	lane := program.lane(stretch)
	lane.Cover(at, at+e.until-p.Time.Nanos)
	if p.Component != record.EtcdServer {
		s.advance(lane, at+e.until-p.Time.Nanos)
	}
	for _, r := range [...]*record.Record{p.Record, extra} {
		if r != nil {
			r.Start += at - p.Time.Nanos
			s.deliver(program, lane, r, line, s.scanner.now)
		}
	}
}

// advance notes how far an API server's log has come.
func (s *Stream) advance(lane *clock.Lane, at int64) {
	if s.scanner.live && lane.Dated() {
		s.SawAPIServer = s.SawAPIServer || !isOtherProgram(lane.Origin.Service)
		s.progress.note(lane.UTC(at), s.scanner.now)
	}
}

// Reached returns the time, in UTC, up to which the stream has an API server's lines. It is 0 until two lines agree.
func (s *Stream) Reached() int64 { return s.progress.reached }

func (s *Stream) deliver(p *program, lane *clock.Lane, r *record.Record, line int, arrived int64) {
	r.Line = line
	if r.Kind != record.KindEvent {
		p.used = true
		lane.Records++
	}
	if r.Kind == record.KindBlock || r.Kind == record.KindEtcdTrace {
		lane.Traces++
	}
	s.scanner.sink(lane, r, arrived)
}

func (s *Stream) writer(own *record.Labels) *writer {
	if s.lastWriter != nil && own == s.lastLabels {
		return s.lastWriter
	}
	labels := s.section.Over(s.source.Labels)
	if own != nil && len(s.writers) < maxWriters {
		labels = own.Over(labels)
	}
	w := s.writers[labels]
	if w == nil {
		w = newWriter(s, labels)
		s.writers[labels] = w
	}
	s.lastLabels, s.lastWriter = own, w
	return w
}
