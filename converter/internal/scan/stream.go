package scan

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/clock"
	"github.com/hindspan/hindspan/converter/internal/metrics"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

// maxWriters bounds the sets of labels that one stream can tell apart.
const maxWriters = 4096

// maxWritersKept bounds those from earlier sections, so that a new section has room for its own.
const maxWritersKept = maxWriters / 2

// morePatience multiplies the patience for a line or a block that is sure to be unfinished.
const morePatience = 4

// Source describes a stream.
type Source struct {
	// Path goes into spans, Given into messages.
	Path, Given string
	Cluster     string
	// OwnIDs makes the ids of the records depend on the cluster.
	OwnIDs bool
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
	// IsStatus is set once a pod, a node, an event or a line of systemd's about the control plane has.
	IsStatus bool
	// Metrics is set once a line of a metrics dump has.
	Metrics *metrics.Reader
	// SawAPIServer is set once a line of an API server has.
	SawAPIServer bool
	// Received is the time that a log shipper gave the lines being consumed, if any.
	Received stamp.Time

	progress    progress
	section     unwrap.Section
	writers     map[record.Labels]*writer
	programs    []*program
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

// Scanner returns the scanner that opened the stream.
func (s *Stream) Scanner() *Scanner { return s.scanner }

// Consume takes the stream's next chunk.
func (s *Stream) Consume(chunk Lexed) {
	s.applyAll(chunk, s.line)
	s.line += chunk.lines
	s.scanner.Lines += int64(chunk.lines)
	s.blocks.detach()
	chunk.lexer.recycle()
}

func (s *Stream) applyAll(chunk Lexed, firstLine int) {
	handled := s.continuePending(chunk.text, 0, firstLine)
	for i := range chunk.entries {
		e := &chunk.entries[i]
		if e.from < handled {
			continue // its line has gone to finish an earlier one
		}
		s.apply(e, firstLine+e.line)
		isLastOfLine := i+1 == len(chunk.entries) || chunk.entries[i+1].from > e.from
		if s.pending != nil && isLastOfLine {
			handled = s.continuePending(chunk.text, e.to, firstLine+e.line+1)
		}
	}
}

// continuePending offers lines to the pending one until it is finished or given up, and returns the offset reached.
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
	if s.pending != nil && s.scanner.now-s.pendingSince >= morePatience*patience {
		s.release()
	}
	s.blocks.expire(s.scanner.now, patience)
}

// CloseEndedBlocks delivers the blocks that have had their last line. They otherwise wait, in case an export has shuffled the lines.
func (s *Stream) CloseEndedBlocks() { s.blocks.closeFinished(0) }

// Close ends the stream.
func (s *Stream) Close() {
	s.release()
	s.blocks.closeAll()
	s.forgetWriters()
}

// beginSection keeps the writers of a section that has a name, since tail -F returns to each file again and again.
func (s *Stream) beginSection(next unwrap.Section) {
	s.release()
	s.blocks.closeAll()
	hadLines := s.lastWriter != nil
	hadNoName := s.section.Labels == record.Labels{}
	if hadLines && hadNoName || len(s.writers) >= maxWritersKept {
		s.forgetWriters()
	}
	if next.File == "" {
		s.endCoverage() // two dumps of one container may have any gap between them
	}
	s.section, s.lastWriter = next, nil
}

func (s *Stream) endCoverage() {
	for _, p := range s.programs {
		p.endCoverage()
	}
}

func (s *Stream) forgetWriters() {
	s.endCoverage()
	clear(s.writers)
	s.programs, s.lastWriter = nil, nil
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
		s.beginSection(*e.section)
	case blockLine:
		s.Known = true
		s.blocks.add(e, s.writer(e.labels), line)
	case parsedLine:
		s.applyParsed(e, line)
	case metricLine:
		s.addMetric(e.metric, line)
	}
}

func (s *Stream) addMetric(text string, line int) {
	if s.Metrics == nil {
		s.Metrics = new(metrics.Reader)
	}
	if text != "" {
		text, isWhole := strings.CutSuffix(text, "\n")
		s.Metrics.Add(text, line, isWhole)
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
	s.IsStatus = s.IsStatus || p.Component == record.Overseer
	w := s.writer(e.labels)
	if p.Time.Form == stamp.None {
		return
	}
	if p.Time.Absolute() {
		zoneEvidence := clock.Shown
		if p.Component.IsStorage() {
			zoneEvidence = clock.Beside // storage writes no klog, so it may be another process on another host
		}
		w.wall.Observe(p.Time, zoneEvidence)
	}
	at, stretch := w.place(p.Time, e.wrapperTime)
	program := w.program(p.Component)
	extra := program.learn(p, at)
	lane := program.lane(stretch)
	until := at + max(e.until-p.Time.Nanos, 0)
	if p.Component != record.Overseer {
		program.cover(lane, at, until, line)
	}
	if p.Component != record.Overseer && !p.Component.IsStorage() {
		s.advance(lane, until)
	}
	for _, r := range [...]*record.Record{p.Record, p.Beside, extra} {
		if r != nil {
			r.Start += at - p.Time.Nanos
			s.deliver(program, lane, r, line, s.scanner.now)
		}
	}
}

// advance notes how far an API server's log has come.
func (s *Stream) advance(lane *clock.Lane, at int64) {
	if lane.Dated() {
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
	s.scanner.sink.Record(lane, r, arrived)
}

func (s *Stream) writer(own *record.Labels) *writer {
	if s.lastWriter != nil && own == s.lastLabels {
		return s.lastWriter
	}
	labels := s.section.Labels.Over(s.source.Labels)
	if own != nil && len(s.writers) < maxWriters {
		labels = own.Over(labels)
	}
	w := s.writers[labels]
	if w == nil {
		w = newWriter(s, labels)
		s.writers[labels] = w
	}
	w.enter(s.section.File)
	s.lastLabels, s.lastWriter = own, w
	return w
}
