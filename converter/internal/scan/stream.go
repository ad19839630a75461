package scan

import (
	"cmp"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/gather"
	"github.com/hindspan/hindspan/converter/internal/inventory"
	"github.com/hindspan/hindspan/converter/internal/metrics"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/statuslog"
	"github.com/hindspan/hindspan/internal/base/scrape"
)

// morePatience multiplies the patience for a line or a block that is sure to be unfinished.
const morePatience = 4

// Stream is the state of one file or pipe.
type Stream struct {
	scanner *Scanner
	// File knows who writes the lines.
	File  *inventory.File
	given string
	// Known is set once a line of a known log has been seen.
	Known bool
	// IsStatus is set once a pod, a node, an event or a line of systemd's about the control plane has.
	IsStatus bool
	// Metrics is set once a line of a metrics dump has.
	Metrics *metrics.Reader
	// FirstUptimeLine is that of the first fault in a kernel's log that has no date, or 0.
	FirstUptimeLine int
	// Running holds the programs of the control plane that a table of containers lists.
	Running []statuslog.Container
	// Received is the time that a log shipper gave the lines being consumed, if any.
	Received stamp.Time

	line        int
	lastTooLong int
	// lastCutWidth is that of the last line that was continued; ragged is set once two such differ.
	lastCutWidth int
	ragged       bool
	pending      *unfinished
	pendingSince int64
	blocks       *gather.Gatherer
}

// Open begins a stream.
func (s *Scanner) Open(source inventory.Source) *Stream {
	return &Stream{
		scanner: s, File: s.Inventory.Open(source), given: source.Given, line: 1,
		blocks: gather.New(source.Given, source.Cluster, &s.Problems, &s.Halves),
	}
}

// Memory is what a live stream needs to go on after a restart. It is stored, so its fields keep their names.
type Memory struct {
	inventory.Memory
	NextLine int
}

// Remember returns what the stream has shown so far.
func (s *Stream) Remember() Memory { return Memory{s.File.Remember(), s.line} }

// Resume opens a stream where an earlier one stood.
func (s *Scanner) Resume(m Memory) *Stream {
	stream := s.Open(m.Source)
	stream.line, stream.Known = m.NextLine, len(m.Programs) > 0
	stream.File.Recall(m.Memory)
	return stream
}

func (s *Stream) now() int64 { return s.scanner.Inventory.Now }

// Consume takes the stream's next chunk.
func (s *Stream) Consume(chunk Lexed) {
	s.applyAll(chunk, s.line)
	s.line += chunk.lexer.line
	s.scanner.Lines += int64(chunk.lexer.line)
	s.blocks.Detach()
	chunk.lexer.recycle()
}

func (s *Stream) applyAll(chunk Lexed, firstLine int) {
	handled := s.continuePending(chunk.text, 0, firstLine)
	entries := chunk.lexer.entries
	for i := range entries {
		e := &entries[i]
		if e.from < handled {
			continue // its line has gone to finish an earlier one
		}
		s.apply(e, firstLine+e.line)
		isLastOfLine := i+1 == len(entries) || entries[i+1].from > e.from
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
	if s.pending != nil && s.now()-s.pendingSince >= morePatience*patience {
		s.release()
	}
	s.blocks.Expire(s.now(), patience, morePatience*patience)
}

// CloseEndedBlocks delivers the blocks that have had their last line. They otherwise wait, in case an export has shuffled the lines.
func (s *Stream) CloseEndedBlocks() { s.blocks.CloseFinished(0) }

// Close ends the stream.
func (s *Stream) Close() {
	s.release()
	s.blocks.CloseAll()
	s.File.Close()
}

func (s *Stream) report(flaw record.Flaw, line int) {
	if flaw == record.TooLong {
		if s.lastTooLong == line {
			return
		}
		s.lastTooLong = line
	}
	s.scanner.Problems.Add(record.Problem{Flaw: flaw, File: s.given, Line: line})
}

func (s *Stream) apply(e *entry, line int) {
	if e.wrapperTime.Form == stamp.None {
		e.wrapperTime = s.Received
	}
	switch e.kind {
	case unfinishedLine:
		s.hold(e.unfinished, line)
	case heading:
		s.release()
		s.blocks.CloseAll()
		s.File.BeginSection(*e.section)
	case blockLine:
		s.Known = true
		s.blocks.Add(&gather.Line{Line: e.block, Number: line, Printed: e.parsed.Time, WrapperTime: e.wrapperTime,
			Writer: s.File.Writer(e.labels), IsLabelled: e.labels != nil, Arrived: s.now()})
	case parsedLine, requestBatch:
		s.applyParsed(e, line)
	case metricLine:
		if s.Metrics == nil {
			s.Metrics = &metrics.Reader{Selector: s.scanner.Selector}
		}
		s.Metrics.Add(e.metric, line)
	case uptimeLine:
		s.IsStatus, s.FirstUptimeLine = true, cmp.Or(s.FirstUptimeLine, line)
	case presentState:
		s.File.NoteMembers(e.state.Members)
		s.IsStatus, s.Running = true, e.state.AddTo(s.Running, line)
	}
}

func (s *Stream) applyParsed(e *entry, line int) {
	p := &e.parsed
	if p.Flaw != record.NoFlaw {
		s.report(p.Flaw, line)
	}
	switch p.Component {
	case record.Unrecognised:
	case record.Host:
		if s.File.Writer(e.labels).TakeHosts(p, e.wrapperTime, max(e.until-p.Time.Nanos, 0), line) {
			s.Known = true
		}
	case record.LastWriter:
		isKnown, isUndated := s.File.Writer(e.labels).TakeCrash(p, e.wrapperTime, line)
		s.Known = s.Known || isKnown
		if isUndated {
			s.report(record.UndatedCrash, line)
		}
	default:
		s.Known = true
		s.IsStatus = s.IsStatus || p.Component == record.Overseer
		s.File.Writer(e.labels).Take(p, e.wrapperTime, max(e.until-p.Time.Nanos, 0), line)
	}
}

// Scanner holds what the streams of one run share. Only Lex is safe for concurrent use.
type Scanner struct {
	Inventory *inventory.Builder
	Problems  record.Problems
	// Halves holds the blocks that rotation may have split between two streams.
	Halves gather.Halves
	// Selector chooses among the series of Prometheus' history.
	Selector scrape.Selector
	// Lines counts lines read.
	Lines int64
	// WantsSignals turns on the reading of what only the diagnosis needs. It must not change once lexing has begun.
	WantsSignals bool
}
