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

// skipQuiet passes over the quiet lines that follow the one that has just been lexed, which is the model that they are compared with.
func (l *lexer) skipQuiet(text, lexed string) {
	run := l.openRun()
	if run == nil {
		return
	}
	start, shape := unwrap.Find(lexed)
	prefix, model := lexed[:start], lexed[start:]
	isQuoted := strings.Contains(prefix, `"`) // then names may follow the record, too
	if isQuoted || len(model) <= zapMinute {
		return
	}
	var last stamp.Time
	switch writer := run.parsed.Component; {
	case strings.HasPrefix(model, zapOpening) && writer == record.EtcdServer:
		line := l.skipWhile(text, prefix, func(line string) bool { return quietZap(line, model) })
		last, _ = stamp.ISO(strings.TrimPrefix(line, zapOpening))
	case shape == unwrap.KlogLine && run.parsed.Time.Form == stamp.Yearless:
		line := l.skipWhile(text, prefix, func(line string) bool { return l.quietKlog(line, model, writer) })
		last, _ = stamp.Klog(line)
	}
	run.to = l.to
	if last.SameClock(run.parsed.Time) {
		run.until = max(run.until, last.Nanos)
	}
}

// skipWhile passes over the quiet lines behind a prefix like the given one. It returns the last without its prefix, or "".
func (l *lexer) skipWhile(text, prefix string, isQuiet func(line string) bool) (last string) {
	template := unwrap.TemplateOf(prefix)
	for {
		whole, _, hasEnd := strings.Cut(text[l.to:], "\n")
		line, fits := template.Cut(whole)
		if !hasEnd || !fits || len(line) <= zapMinute || !isQuiet(line) {
			return last
		}
		last = line
		l.to += len(whole) + 1
		l.line++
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
