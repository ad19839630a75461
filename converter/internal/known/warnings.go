package known

import (
	"regexp"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/base/words"
	"github.com/hindspan/hindspan/internal/catalog/failure"
)

// longestPattern bounds what tells one line that is not understood from another.
const longestPattern = 60

// readWarning reads a warning or an error that no row opens.
func readWarning(line *logline.Line, p *record.Parsed) {
	text := wholeText(line)
	kind := failure.Of(text)
	if kind.ShowsSickStorage() {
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
	switch {
	case kind.NamesFault():
		p.AddSignal(record.Event{Signal: evidence.Failed, Message: quote(line), Subject: otherParty(line, text)})
	case !failure.IsHarmless(text):
		event := record.Event{Signal: kindOfUnread(line, text)}
		describeUnread(fields{line: line}, &event)
		p.AddSignal(event)
	}
}

func kindOfUnread(line *logline.Line, text string) evidence.Kind {
	switch {
	case failure.IsAlarming(text):
		return evidence.UnreadAlarm
	case line.Level >= logline.Error:
		return evidence.UnreadError
	}
	return evidence.UnreadWarning
}

var storageKey = regexp.MustCompile(`unable to transform key \\?"([^"\\]+)`)

// otherParty returns the member, or the resource, that an error is about.
func otherParty(line *logline.Line, text string) evidence.Subject {
	if id := line.Member("remote-peer-id"); id != "" {
		return evidence.Subject{Type: evidence.SubjectMember, Name: id}
	}
	if found := storageKey.FindStringSubmatch(text); found != nil {
		object, _ := kube.ParseEtcdKey(found[1], "")
		return evidence.Subject{Type: evidence.SubjectResource, Name: object.Resource}
	}
	return evidence.Subject{}
}

// quote returns a line's words for a report.
func quote(line *logline.Line) string {
	text := strings.TrimPrefix(wholeText(line), `"Unhandled Error" err=`)
	return logline.Quote(strings.TrimSuffix(text, ` logger="UnhandledError"`))
}

// wholeText is the message with its error, which a structured line has apart.
func wholeText(line *logline.Line) string {
	if cause := line.Member("error") + line.Member("err"); cause != "" {
		return line.Message + ": " + cause
	}
	return line.Message
}

func describeUnread(f fields, event *record.Event) bool {
	text := quote(f.line)
	event.Message = text
	event.Subject = evidence.Subject{Type: evidence.SubjectText, Name: words.Clip(withoutValues(words.Clip(text, 2*longestPattern)), longestPattern)}
	return text != ""
}

// withoutValues blanks what differs between two lines that say the same: words with digits in them, and names quoted in an error.
func withoutValues(text string) string {
	all := strings.Fields(text)
	for i, word := range all {
		if strings.ContainsAny(word, "0123456789") || strings.HasPrefix(word, `\"`) {
			all[i] = "#"
		}
	}
	return strings.Join(all, " ")
}
