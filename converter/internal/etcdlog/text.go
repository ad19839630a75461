package etcdlog

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// TextLine takes apart the "package: message" of the text log that etcd 3.3 and 3.4 write.
func TextLine(at stamp.Time, text string) *logline.Line {
	source, message, _ := strings.Cut(strings.TrimSpace(text), ": ")
	if source == "INFO" {
		source = "raft" // the library has a logger of its own, which prints a level there
	}
	return &logline.Line{Time: at, Caller: source, Message: strings.TrimSpace(message)}
}

// ReadTextWarning reads `PREFIX request "REQUEST" with result "RESULT" took too long (D) to execute`.
func ReadTextWarning(l *logline.Line, p *record.Parsed) {
	body, took, found := cutLast(l.Message, " took too long (")
	took, _, closed := strings.Cut(took, ")")
	if !found || !closed {
		p.Flaw = record.CutRecord
		return
	}
	e := &record.Etcd{}
	e.Prefix, body, _ = strings.Cut(body, `request "`)
	request, result, _ := strings.Cut(strings.TrimSuffix(body, `"`), `" with result "`)
	e.Request = request
	if strings.Contains(request, `:\"`) { // a paste may have lost the outer escaping
		e.Request = jsonscan.Unescape(request)
	}
	result, failed := strings.CutPrefix(jsonscan.Unescape(result), "error:")
	if failed {
		e.Error = result
	} else {
		e.Response = result
	}
	warning(p, e, took, false)
}

// ReadSlowEntries reads "apply entries took too long [D for N entries]".
func ReadSlowEntries(l *logline.Line, p *record.Parsed) {
	wordAfter := func(mark string) string {
		_, rest, _ := strings.Cut(l.Message, mark)
		word, _, _ := strings.Cut(rest, " ")
		return word
	}
	warning(p, &record.Etcd{Request: "entries:" + wordAfter(" for ")}, wordAfter("["), false)
}

func cutLast(s, separator string) (before, after string, found bool) {
	if at := strings.LastIndex(s, separator); at >= 0 {
		return s[:at], s[at+len(separator):], true
	}
	return s, "", false
}
