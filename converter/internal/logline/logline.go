// Package logline is one line of a log taken apart, whichever library wrote it.
//
// klog and zap, as text or as JSON, all have a time, a level, a caller, a message and some fields. With this one
// form for them, the table of known lines needs a row for each message, and not for each format.
package logline

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/secrets"
	"github.com/hindspan/hindspan/internal/catalog/failure"
)

// Line is a line that is not part of a Trace block.
type Line struct {
	Time stamp.Time
	// Caller is the code that logged: etcd's path or package, or klog's file without its folder and line.
	Caller  string
	Message string
	// Members holds the fields of a line in JSON. klog's text has them in Message.
	Members []jsonscan.Member
	Level   Level
	// Cut is set when the line did not reach its end.
	Cut bool
}

// Member returns the value of a field of a line in JSON, or "".
func (l *Line) Member(key string) string { return jsonscan.Lookup(l.Members, key).Text() }

// Pairs returns the fields that belong to the message, and whether the last is whole.
func (l *Line) Pairs() (fields []record.Field, whole bool) {
	if l.Members == nil {
		return textPairs(l.Message)
	}
	for _, m := range l.Members {
		if !IsHeaderKey(m.Key) {
			fields = append(fields, record.Field{Key: m.Key, Value: m.Text()})
		}
	}
	return fields, true
}

// LongestQuote bounds what is kept of a line that is quoted in a report.
const LongestQuote = 240

// Quote makes text from a log fit for a report. Secrets go first, since a cut could leave one without what marks it.
func Quote(text string) string { return failure.Shorten(secrets.Quote(text), LongestQuote) }

// Level is how grave its program takes a line to be.
type Level uint8

// The levels. A program exits after a line that is Fatal.
const (
	Info Level = iota
	Warning
	Error
	Fatal
)

// LevelOf reads a level by its first letter, as any library spells it.
func LevelOf(level string) Level {
	if level == "" {
		return Info
	}
	switch level[0] {
	case 'W', 'w':
		return Warning
	case 'E', 'e':
		return Error
	case 'F', 'f', 'C', 'c', 'P', 'p': // fatal, critical, panic
		return Fatal
	}
	return Info
}

// IsHeaderKey reports the keys that every structured line has.
func IsHeaderKey(key string) bool {
	switch key {
	case "level", "v", "ts", "caller", "logger", "msg", "message":
		return true
	}
	return false
}

// textPairs reads key=value and key="value".
func textPairs(text string) (fields []record.Field, whole bool) {
	for {
		before, rest, found := strings.Cut(text, "=")
		if !found {
			return fields, true
		}
		field := record.Field{Key: before[strings.LastIndexByte(before, ' ')+1:]}
		if strings.HasPrefix(rest, `"`) {
			end := jsonscan.StringEnd(rest, 0)
			if end < 0 {
				return fields, false
			}
			field.Value, text = jsonscan.Unescape(rest[1:end-1]), rest[end:]
		} else {
			field.Value, text, _ = strings.Cut(rest, " ")
		}
		fields = append(fields, field)
	}
}
