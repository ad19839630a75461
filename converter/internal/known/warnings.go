package known

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
)

// longestQuote bounds what is kept of a line that is not understood, and longestPattern what tells one such line from another.
const longestQuote, longestPattern = 240, 60

// alarmingWords suggest slowness or failure, in lower case.
var alarmingWords = []string{
	"timeout", "timed out", "deadline exceeded", "too long", "too slow", "slow ", "took ", "overload", "too many", "backlog", "buffer is full",
	"unhealthy", "unavailable", "unresponsive", "no space", "out of memory", "file descriptors", "corrupt", "panic", "fatal", "health false", "health error", "health check",
}

// readWarning reads a warning or an error that no row opens.
func readWarning(line *logline.Line, p *record.Parsed) {
	text := wholeText(line)
	if kind := failure.Of(text); kind.ShowsSickStorage() {
		p.AddSignal(record.Event{Signal: evidence.StorageFailed, Message: failure.MainPhrase(text)})
		return
	}
	if failure.WebhookIn(strings.ReplaceAll(text, `\"`, `"`)) != "" {
		return // it repeats the line of the call itself
	}
	if e, values := findAnywhere(text); e != nil {
		e.apply(fields{line: line, values: values}, p)
		if p.Record != nil {
			return
		}
	}
	event := record.Event{Signal: evidence.UnreadWarning}
	if isAlarming(text) || logline.IsFatal(line.Member("level")) {
		event.Signal = evidence.UnreadAlarm
	}
	describeUnread(fields{line: line}, &event)
	p.AddSignal(event)
}

// wholeText is the message with its error, which a structured line has apart.
func wholeText(line *logline.Line) string {
	if cause := line.Member("error") + line.Member("err"); cause != "" {
		return line.Message + ": " + cause
	}
	return line.Message
}

func isAlarming(text string) bool {
	// A URL's timeout= is a setting, not a failure.
	lower := strings.ReplaceAll(strings.ToLower(text[:min(len(text), 4*longestQuote)]), "timeout=", "")
	for _, word := range alarmingWords {
		if strings.Contains(lower, word) {
			return true
		}
	}
	return false
}

func describeUnread(f fields, event *record.Event) bool {
	text := strings.TrimPrefix(wholeText(f.line), `"Unhandled Error" err=`)
	event.Message = shorten(text, longestQuote)
	event.Subject = evidence.Subject{Type: evidence.SubjectText, Name: shorten(withoutValues(shorten(text, 2*longestPattern)), longestPattern)}
	return text != ""
}

// withoutValues blanks what differs between two lines that say the same: words with digits in them, and names quoted in an error.
func withoutValues(text string) string {
	words := strings.Fields(text)
	for i, word := range words {
		if strings.ContainsAny(word, "0123456789") || strings.HasPrefix(word, `\"`) {
			words[i] = "#"
		}
	}
	return strings.Join(words, " ")
}

func shorten(text string, longest int) string {
	if len(text) <= longest {
		return text
	}
	return strings.ToValidUTF8(text[:longest], "") + "…"
}
