// Package scan turns the text of a log into records, in two stages. Lex reads
// each line by itself, so any number of chunks can be lexed at once. A Stream
// then takes the chunks in order, and puts together again what lies on several
// lines: a wrapped record, a runtime's pieces, pretty-printed JSON and YAML.
// It hands the lines of Trace blocks to package gather, and every other line to
// package inventory, which knows who wrote it and on which clock.
package scan

import (
	"slices"
	"strings"
	"sync"

	"github.com/hindspan/hindspan/converter/internal/ascii"
	"github.com/hindspan/hindspan/converter/internal/input"
	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/metrics"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/statuslog"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

const maxEnvelopes = 12

type entryKind uint8

const (
	parsedLine entryKind = iota
	requestBatch
	blockLine
	heading
	unfinishedLine
	// metricLine is the lines of one metric. Their text is set only if it is wanted.
	metricLine
	presentState
	// uptimeLine is a fault in the kernel's log, whose only time is the seconds since a boot.
	uptimeLine
)

// entry is what the lexer made of a line, or of a run of lines that only show the time.
type entry struct {
	kind entryKind
	// line counts from the start of the chunk; from and to are the line's offsets in it.
	line, from, to int
	labels         *record.Labels
	wrapperTime    stamp.Time
	parsed         record.Parsed
	// until is the time of the last line of a run.
	until      int64
	block      kubelog.Line
	unfinished *unfinished
	section    *unwrap.Section
	metric     string
	state      *statuslog.State
}

// isRun reports an entry that only shows the time.
func (e *entry) isRun() bool {
	return e.kind == parsedLine && e.parsed.ShowsOnlyTime()
}

// Lexed is a chunk that is ready for its Stream.
type Lexed struct {
	text  string
	lexer *lexer
}

type lexer struct {
	entries        []entry
	members        []jsonscan.Member
	line, from, to int
	// wantsSignals is set if what only the diagnosis needs is to be read too.
	wantsSignals bool
	// final is set when no later line can finish this one.
	final bool
	// multiline is set while lexing pretty-printed JSON.
	multiline bool
	// skipsYAML is set for lines that have turned out to be no Kubernetes object.
	skipsYAML  bool
	lastLabels *record.Labels
	event      kubelog.QuickEvent
	batches    []*openBatch
	// These two serve events in envelopes.
	unescaped []byte
	envelopes []*knownEnvelope
}

// context is what is known about a piece of text from the layers around it.
type context struct {
	unwrap.Wrapping
	depth int
	// prefix, key and quoted say how to find the same layer on the next line.
	prefix, key string
	quoted      bool
	// fragment is set for the end of a record that has lost its beginning, which is no envelope.
	fragment bool
	// printed is the clock of the klog header or JSON line that holds the text.
	printed stamp.Time
}

var lexers = sync.Pool{New: func() any { return new(lexer) }}

// recycle returns the lexer to the pool, without the text that it has read or the room that a huge object took.
func (l *lexer) recycle() {
	const mostMembersKept = 4096
	if cap(l.members) > mostMembersKept {
		l.members = nil
	}
	if cap(l.unescaped) > record.MaxLine/16 {
		l.unescaped = nil
	}
	clear(l.members[:cap(l.members)])
	clear(l.entries)
	l.event, l.envelopes = kubelog.QuickEvent{}, nil
	lexers.Put(l)
}

// Lex reads the lines of a chunk. It is safe for concurrent use.
func (s *Scanner) Lex(chunk input.Chunk) Lexed {
	l := lexers.Get().(*lexer)
	l.entries, l.line, l.to, l.final = l.entries[:0], 0, 0, false
	l.wantsSignals = s.WantsSignals
	// Lines that are exactly as the API server wrote them need no cleaning, and are often the whole chunk.
	text := chunk.Text
	l.quickEvents(text)
	if rest := unwrap.Clean(text[l.to:]); rest != text[l.to:] {
		text = text[:l.to] + rest
	}
	return l.lex(text, chunk.Split, chunk.Overlong)
}

// lex reads clean text. isSplit and isOverlong are as in a chunk.
func (l *lexer) lex(text string, isSplit, isOverlong bool) Lexed {
	if text == "" && isOverlong {
		l.from = 0
		l.flaw(&context{}, record.TooLong)
	}
	for l.to < len(text) {
		l.from = l.to
		line, _, whole := strings.Cut(text[l.from:], "\n")
		l.to = min(l.from+len(line)+1, len(text))
		if !whole && isSplit {
			l.splitLine(line, isOverlong)
			break
		}
		if l.quickLine(line) || l.metric(text, line) {
			l.line++
			continue
		}
		if len(line) > record.MaxLine {
			l.splitLine(line, false)
		} else {
			l.wholeLine(line)
		}
		l.line++
		l.skipQuiet(text, line)
	}
	l.finishBatches()
	return Lexed{text: text, lexer: l}
}

// splitLine lexes a piece of a line that is longer than any record may be.
func (l *lexer) splitLine(piece string, overlong bool) {
	before := len(l.entries)
	l.text(context{}, piece)
	if n := len(l.entries); n > before && l.entries[n-1].kind == unfinishedLine {
		overlong = overlong || len(l.entries[n-1].unfinished.text) > record.MaxBytes/2
		if overlong {
			l.entries = l.entries[:n-1]
		}
	}
	if overlong {
		l.flaw(&context{}, record.TooLong)
	}
}

func (l *lexer) wholeLine(line string) {
	if line == "" {
		return
	}
	var c context
	if !ascii.OpensWith(line, "{TIW") { // most bare records begin with one of these, and no prefix or heading does
		if prefix, piece, partial, ok := unwrap.CRI(line); ok {
			c.prefix = prefix
			c.ReadCRIPrefix(prefix)
			line = piece
			if partial && !l.final {
				l.unfinished(&c, runtimePiece, piece)
				return
			}
		} else if section, ok := unwrap.Heading(line); ok {
			l.finishBatches()
			l.add(&c, heading).section = &unwrap.Section{Labels: section.Labels.Detached(), File: strings.Clone(section.File)}
			return
		} else if !l.skipsYAML && opensYAML(line) {
			l.unfinished(&c, yamlDocument, line)
			return
		}
	}
	if !l.final && opensDocument(line) {
		l.unfinished(&c, prettyJSON, line)
		return
	}
	if !unwrap.OpensLogLine(line) && strings.HasSuffix(line, "}") && unwrap.IsAuditTail(line) {
		l.flaw(&c, record.CutRecord) // what stands before its last fields is the body, which may quote logs
		return
	}
	if strings.Contains(line, "#01") { // syslog's escapes
		line = strings.ReplaceAll(strings.ReplaceAll(line, "#011", "\t"), "#012", " ")
	}
	l.text(c, line)
}

// metric reports whether a line belongs to a dump of metrics, and then takes the following lines of the same metric with it.
// It keeps the last line's end, which shows that its number is whole.
func (l *lexer) metric(text, line string) bool {
	if ascii.OpensWith(line, "TIWE2") || strings.HasPrefix(line, `{"`) { // as most records do
		return false
	}
	relevance, opening := metrics.Judge(line)
	if _, _, _, isWrapped := unwrap.CRI(line); relevance == metrics.NoMetric || isWrapped {
		return false
	}
	more := 0
	for opening != "" && strings.HasPrefix(text[l.to:], opening) {
		end := strings.IndexByte(text[l.to:], '\n')
		if end < 0 {
			break
		}
		l.to, more = l.to+end+1, more+1
	}
	switch followsAnother := len(l.entries) > 0 && l.entries[len(l.entries)-1].kind == metricLine; {
	case relevance == metrics.Wanted && l.wantsSignals:
		l.add(&context{}, metricLine).metric = text[l.from:l.to]
	case !followsAnother:
		l.add(&context{}, metricLine)
	}
	l.line += more
	return true
}

// lines lexes the content of a string, which may hold a whole block.
func (l *lexer) lines(c context, text string) {
	if !l.descend(&c, text) {
		return
	}
	text = unwrap.StripColours(text)
	for text != "" {
		end := strings.IndexByte(text, '\n')
		if end < 0 {
			end = len(text)
		} else if _, shape := unwrap.Find(text[:end]); shape == unwrap.BlockLine || shape == unwrap.KlogLine {
			// A field may run over several lines, so a message lasts until the next record.
			end += unwrap.NextRecord(text[end:])
			end = strings.LastIndexByte(text[:end], '\n') + 1
			if rest := text[end:]; unwrap.NextRecord(rest) == len(rest) {
				end = len(text)
			}
		}
		piece := strings.TrimRight(text[:end], "\r\n")
		text = strings.TrimLeft(text[end:], "\n")
		final := l.final
		l.final = final || text != ""
		l.text(c, piece)
		l.final = final
	}
}

// descend enters one more envelope, and reports whether that is allowed.
// Text that lies too deep is a flaw only if it holds slow work. Most deep JSON is no log at all.
func (l *lexer) descend(c *context, text string) bool {
	c.depth++
	isTooDeep := c.depth > maxEnvelopes
	holds := func(sign string) bool { return strings.Contains(text, sign) }
	if isTooDeep && slices.ContainsFunc([]string{"Trace[", "trace[", "took too long", "auditID"}, holds) {
		l.flaw(c, record.TooManyWrappers)
	}
	return !isTooDeep
}

// text lexes every record in one line, whatever stands before each.
func (l *lexer) text(c context, s string) {
	for first := true; s != ""; first = false {
		at, shape := unwrap.Find(s)
		if shape == unwrap.NoShape {
			if !first || !l.bareMessage(c, s) {
				l.remnant(&c, s, first)
			}
			return
		}
		if at > 0 {
			if before, content, after, ok := unwrap.Quoted(s, at); ok {
				inner := c
				inner.prefix, inner.quoted = c.prefix+before, true
				inner.ReadPrefix(before)
				if next, _ := unwrap.Find(after); next == len(after) {
					inner.ReadPrefix(after)
				}
				l.lines(inner, content)
				s = after
				continue
			}
			if shape == unwrap.Object && strings.Contains(s[:at], `"msg":"`) {
				l.remnant(&c, s[:at], first)
			}
			c.ReadPrefix(s[:at])
			if first && c.depth == 0 {
				c.prefix += s[:at]
			}
		}
		s = l.record(&c, shape, s[at:])
		c.printed = stamp.Time{}
	}
}

func (l *lexer) add(c *context, kind entryKind) *entry {
	l.entries = append(l.entries, entry{kind: kind, line: l.line, from: l.from, to: l.to, labels: l.labels(c), wrapperTime: c.Time})
	return &l.entries[len(l.entries)-1]
}

// labels returns a copy of the context's labels that equal neighbours share.
func (l *lexer) labels(c *context) *record.Labels {
	if c.Labels == (record.Labels{}) {
		return nil
	}
	if l.lastLabels == nil || *l.lastLabels != c.Labels {
		labels := c.Labels.Detached()
		l.lastLabels = &labels
	}
	return l.lastLabels
}

func (l *lexer) flaw(c *context, flaw record.Flaw) {
	l.add(c, parsedLine).parsed.Flaw = flaw
}

// parsed adds a line. One that only shows the time extends the run before it.
func (l *lexer) parsed(c *context, p record.Parsed) {
	if p.Counted != nil {
		l.count(c, p.Component, *p.Counted, p.Time)
	}
	if !l.wantsSignals {
		p.DropEvidence()
	}
	if p.ShowsOnlyTime() {
		if p.Component == record.Unrecognised || p.Time.Form == stamp.None {
			return
		}
		if n := len(l.entries); n > 0 && l.entries[n-1].takes(&p, l.labels(c)) {
			run := &l.entries[n-1]
			run.parsed.Time.Nanos = min(run.parsed.Time.Nanos, p.Time.Nanos)
			run.until = max(run.until, p.Time.Nanos)
			run.to = l.to
			return
		}
	}
	e := l.add(c, parsedLine)
	e.parsed, e.until = p, p.Time.Nanos
}

// takes reports whether e is a run that a line which shows only the time can extend.
func (e *entry) takes(p *record.Parsed, labels *record.Labels) bool {
	first := &e.parsed
	// Once a line has shown the writer to be an API server, its other klog lines add nothing but time.
	sameProgram := first.Component == p.Component || first.Component == record.APIServer && p.Component == record.Klog
	sameMinute := first.Time.SameClock(p.Time) && stamp.Abs(p.Time.Nanos-first.Time.Nanos) < stamp.Minute
	sameWriter := sameProgram && e.labels == labels && first.Program == p.Program
	mayBeOtherLog := e.until-p.Time.Nanos > record.FurthestOutOfOrder
	return e.isRun() && sameWriter && sameMinute && !mayBeOtherLog
}
