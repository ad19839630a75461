package scan

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/known"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

// Nearly all of a real log is lines that tell us only that the log covers their
// time. Once the lexer has read one, it passes over those that follow in the
// same minute, behind the same prefix, with a few vectorised searches, and reads
// just the last one's clock.

const (
	klogMinute = len("I0304 10:00")
	klogSource = len("I0304 10:00:01.700100       1 ")
	zapOpening = `{"level":"info","ts":"`
	zapMinute  = len(zapOpening + "2020-03-04T10:00")
)

// quietModel is a routine line that the following ones are compared with.
type quietModel struct {
	prefix unwrap.Template
	line   string
	isZap  bool
	writer record.Component
}

// modelOf reports whether a routine line is in a form that the quick path knows.
func modelOf(lexed string, parsed *record.Parsed) (quietModel, bool) {
	start, shape := unwrap.Find(lexed)
	prefix, line := lexed[:start], lexed[start:]
	isZap := strings.HasPrefix(line, zapOpening) && parsed.Component == record.EtcdServer
	isKlog := shape == unwrap.KlogLine && parsed.Time.Form == stamp.Yearless
	isQuoted := strings.Contains(prefix, `"`) // then names may follow the record, too
	if !isZap && !isKlog || isQuoted || len(line) <= zapMinute {
		return quietModel{}, false
	}
	return quietModel{prefix: unwrap.TemplateOf(prefix), line: line, isZap: isZap, writer: parsed.Component}, true
}

func (m *quietModel) clock(line string) stamp.Time {
	if m.isZap {
		at, _ := stamp.ISO(line[len(zapOpening):])
		return at
	}
	at, _ := stamp.Klog(line)
	return at
}

// skipQuiet passes over the quiet lines that follow the one that has just been lexed.
func (l *lexer) skipQuiet(text, lexed string) {
	run := l.openRun()
	if run == nil {
		return
	}
	model, ok := modelOf(lexed, &run.parsed)
	if !ok {
		return
	}
	last := ""
	for {
		whole, _, hasEnd := strings.Cut(text[l.to:], "\n")
		line, fits := model.prefix.Cut(whole)
		if !hasEnd || !fits || len(line) <= zapMinute || !l.isQuiet(line, &model) {
			break
		}
		last = line
		l.to += len(whole) + 1
		l.line++
	}
	if last == "" {
		return
	}
	run.to = l.to
	if at := model.clock(last); at.SameClock(run.parsed.Time) {
		run.until = max(run.until, at.Nanos)
	}
}

// openRun returns the run that ends with the line just lexed, or nil.
func (l *lexer) openRun() *entry {
	if len(l.entries) == 0 {
		return nil
	}
	run := &l.entries[len(l.entries)-1]
	if !run.isRun() || run.to != l.to {
		return nil
	}
	return run
}

func (l *lexer) isQuiet(line string, model *quietModel) bool {
	if model.isZap {
		return quietZap(line, model.line)
	}
	return l.quietKlog(line, model.line, model.writer)
}

func (l *lexer) quietKlog(line, model string, writer record.Component) bool {
	if line[1:klogMinute] != model[1:klogMinute] || line[klogSource-1] != ' ' {
		return false
	}
	end := klogSource + strings.IndexByte(line[klogSource:], ']')
	if end < klogSource || end+2 >= len(line) {
		return false
	}
	file := kubelog.FileOf(line[klogSource:end])
	message := line[end+2:]
	needsTrimming := message[0] <= ' ' || message[0] == '#' // syslog writes a tab as #011
	if line[end+1] != ' ' || needsTrimming {
		return false
	}
	level := logline.LevelOf(line)
	if level == logline.Fatal || l.wantsSignals && level > logline.Info && !known.IsHarmless(file, message) {
		return false
	}
	return known.RoutineKlog(file, message, writer == record.APIServer) && !mayQuoteRecord(message)
}

// mayQuoteRecord looks for the bytes of which every record has one. Three vectorised searches beat one with ContainsAny.
func mayQuoteRecord(message string) bool {
	return strings.IndexByte(message, ']') >= 0 || strings.IndexByte(message, '{') >= 0 || strings.IndexByte(message, '|') >= 0
}

func quietZap(line, model string) bool {
	if line[:zapMinute] != model[:zapMinute] || line[len(line)-1] != '}' {
		return false
	}
	header, message, found := strings.Cut(line[zapMinute:], `,"msg":"`)
	if !found || strings.Contains(header, "-client") || strings.HasPrefix(message, "Trace[") {
		return false
	}
	_, caller, _ := strings.Cut(header, `"caller":"`)
	return etcdlog.IsServerCaller(caller) && known.RoutineEtcd(message) && strings.IndexByte(line[1:], '{') < 0
}
