package scan

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/known"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// Nearly all of a real log is lines that tell us only that the log covers their
// time. Once the lexer has read one, it passes over those that follow in the
// same minute with a few vectorised searches, and reads just the last one's clock.

const (
	klogMinute = len("I0304 10:00")
	klogSource = len("I0304 10:00:01.700100       1 ")
	zapOpening = `{"level":"info","ts":"`
	zapMinute  = len(zapOpening + "2020-03-04T10:00")
)

// skipQuiet passes over the quiet lines that follow model, which has just been lexed.
func (l *lexer) skipQuiet(text, model string) {
	run := l.openRun()
	if run == nil || len(model) <= zapMinute {
		return
	}
	isZap := strings.HasPrefix(model, zapOpening) && run.parsed.Component == record.EtcdServer
	if !isZap && run.parsed.Time.Form != stamp.Yearless {
		return
	}
	last := ""
	for {
		line, _, whole := strings.Cut(text[l.to:], "\n")
		if !whole || len(line) <= zapMinute || !l.isQuiet(line, model, isZap, run.parsed.Component) {
			break
		}
		last = line
		l.to += len(line) + 1
		l.line++
	}
	run.to = l.to
	at, _ := stamp.Klog(last)
	if isZap && last != "" {
		at, _ = stamp.ISO(last[len(zapOpening):])
	}
	if at.SameClock(run.parsed.Time) {
		run.until = max(run.until, at.Nanos)
	}
}

// openRun returns the run of bare lines that ends with the line just lexed, or nil.
func (l *lexer) openRun() *entry {
	if len(l.entries) == 0 {
		return nil
	}
	run := &l.entries[len(l.entries)-1]
	if !run.isRun() || run.labels != nil || run.to != l.to {
		return nil
	}
	return run
}

func (l *lexer) isQuiet(line, model string, isZap bool, writer record.Component) bool {
	if isZap {
		return quietZap(line, model)
	}
	return l.quietKlog(line, model, writer)
}

func (l *lexer) quietKlog(line, model string, writer record.Component) bool {
	if line[1:klogMinute] != model[1:klogMinute] || line[klogSource-1] != ' ' {
		return false
	}
	end := klogSource + strings.IndexByte(line[klogSource:], ']')
	if end < klogSource || end+2 > len(line) {
		return false
	}
	file, _, _ := strings.Cut(line[klogSource:end], ":")
	message := line[end+2:]
	if l.wantsSignals && logline.IsWarning(line) && !known.IsHarmless(file, message) {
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
	header, message, found := strings.Cut(line, `,"msg":"`)
	if !found || strings.Contains(header, "etcd-client") || strings.HasPrefix(message, "Trace[") {
		return false
	}
	return known.RoutineEtcd(message) && strings.IndexByte(line[1:], '{') < 0
}
