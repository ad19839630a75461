package scan

import (
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/tally"
)

// mostOpenBatches is more API servers than take turns in one export.
const mostOpenBatches = 16

// openBatch is the requests of one writer since its last batch. Its entry gets its record when the batch is finished.
type openBatch struct {
	tally.Batcher
	labels    *record.Labels
	component record.Component
	entry     int
	isOpen    bool
}

// quickEvent reports whether text is an audit event that only has to be counted, and counts it.
func (l *lexer) quickEvent(c *context, text string) bool {
	if !strings.HasPrefix(text, kubelog.AuditOpening) || !l.event.Read(text) {
		return false
	}
	e := &l.event
	l.count(c, record.AuditLog, record.Counted{Request: &e.Request, Duration: e.Duration, Stage: e.Stage}, e.Time)
	l.parsed(c, record.Parsed{Component: record.AuditLog, Time: e.Time})
	return true
}

func (l *lexer) count(c *context, component record.Component, counted record.Counted, at stamp.Time) {
	b := l.batchOf(l.labels(c), component)
	if b.isOpen && !b.Takes(at) {
		l.finishBatch(b)
	}
	if !b.isOpen {
		l.add(c, requestBatch).parsed = record.Parsed{Component: component, Time: at}
		b.entry, b.isOpen = len(l.entries)-1, true
		b.Begin(at, l.line)
	}
	b.Add(counted, at, l.line)
}

func (l *lexer) batchOf(labels *record.Labels, component record.Component) *openBatch {
	at := slices.IndexFunc(l.batches, func(b *openBatch) bool {
		sameLabels := b.labels == labels || b.labels != nil && labels != nil && *b.labels == *labels
		return sameLabels && b.component == component
	})
	if at >= 0 {
		return l.batches[at]
	}
	if len(l.batches) == mostOpenBatches {
		l.finishBatches()
		l.batches = l.batches[:0]
	}
	l.batches = append(l.batches, &openBatch{labels: labels, component: component})
	return l.batches[len(l.batches)-1]
}

func (l *lexer) finishBatch(b *openBatch) {
	if b.isOpen {
		l.entries[b.entry].parsed.Record, b.isOpen = b.Finish(), false
	}
}

func (l *lexer) finishBatches() {
	for _, b := range l.batches {
		l.finishBatch(b)
	}
}

// quickLine is quickEvent for a whole line, which may be an envelope.
func (l *lexer) quickLine(line string) bool {
	return l.quickEvent(&context{}, line) || l.quickWrappedEvent(line)
}

// quickEvents counts the lines that open a chunk, for as long as they are such events.
func (l *lexer) quickEvents(text string) {
	for line := range strings.Lines(text) {
		l.from, l.to = l.to, l.to+len(line)
		if line, isWhole := strings.CutSuffix(line, "\n"); !isWhole || !l.quickLine(line) {
			l.to = l.from
			return
		}
		l.line++
	}
}
