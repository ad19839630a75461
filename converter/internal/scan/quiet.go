package scan

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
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
	n := len(l.entries)
	if n == 0 || len(model) <= zapMinute {
		return
	}
	run := &l.entries[n-1]
	if !run.isRun() || run.labels != nil || run.to != l.to {
		return
	}
	isZap, last := strings.HasPrefix(model, zapOpening), ""
	if isZap && run.parsed.Component != record.EtcdServer || !isZap && run.parsed.Time.Form != stamp.Yearless {
		return
	}
	for {
		rest := text[l.to:]
		end := strings.IndexByte(rest, '\n')
		if end <= zapMinute {
			break
		}
		line := rest[:end]
		if isZap && !quietZap(line, model) || !isZap && !quietKlog(line, model, run.parsed.Component) {
			break
		}
		last, l.to, l.line = line, l.to+end+1, l.line+1
	}
	at, _ := stamp.Klog(last)
	if isZap && last != "" {
		at, _ = stamp.ISO(last[len(zapOpening):])
	}
	if run.to = l.to; at.Form == run.parsed.Time.Form && at.Offset == run.parsed.Time.Offset {
		run.until = max(run.until, at.Nanos)
	}
}

func quietKlog(line, model string, known record.Component) bool {
	if line[1:klogMinute] != model[1:klogMinute] || line[klogSource-1] != ' ' {
		return false
	}
	end := klogSource + strings.IndexByte(line[klogSource:], ']')
	if end < klogSource || end+2 > len(line) {
		return false
	}
	message := line[end+2:]
	return kubelog.Routine(line[klogSource:end], message, known == record.APIServer) &&
		strings.IndexByte(message, ']') < 0 && strings.IndexByte(message, '{') < 0 && strings.IndexByte(message, '|') < 0
}

func quietZap(line, model string) bool {
	const key = `,"msg":"`
	if line[:zapMinute] != model[:zapMinute] || line[len(line)-1] != '}' {
		return false
	}
	at := strings.Index(line, key)
	return at > 0 && etcdlog.Routine(line[at+len(key):]) && strings.IndexByte(line[1:], '{') < 0 &&
		!strings.Contains(line[:at], "etcd-client")
}
