package known

import (
	"regexp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/failure"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// longestPattern bounds what tells one line that is not understood from another.
const longestPattern = 60

// alarmingWords suggest slowness or failure, in lower case.
var alarmingWords = []string{
	"timeout", "timed out", "deadline exceeded", "too long", "too slow", "slow ", "took ", "overload", "too many", "backlog", "buffer is full",
	"unhealthy", "unavailable", "unresponsive", "no space", "out of memory", "file descriptors", "corrupt", "panic", "fatal", "health false", "health error", "health check",
}

// harmlessPhrases mark the warnings and errors that healthy clusters print all the time, and those that only repeat another line.
var harmlessPhrases = []string{
	// A watch starts again.
	"required revision has been compacted", "too old resource version", "very short watch", "watch chan error: context",
	// The other side went away, or this one is stopping.
	"context canceled", "operation was canceled", "use of closed network connection", "erver closed", "client disconnected",
	"http2: stream closed", "broken pipe", "closed pipe", "unable to encode watch object", "client connection lost",
	// These come with the line "Post-timeout activity", which is counted.
	"FinishRequest: post-timeout activity", "http: Handler timeout", "metav1.Status: context.deadlineExceededError",
	// Notes on the configuration.
	"is deprecated", "will be removed in a future release", "resyncPeriod", "extension-apiserver-authentication", "no cloud provider",
	"Continuing without authentication configuration", "--authentication-tolerate-lookup-failure", "check file permission",
	"old endpoints from kubernetes service", "Flexvolume", "FlexVolume", "Failed to unmarshal output for command: init", `Skipping "`,
	// Two writers met, or an object has gone. The loser tries again.
	"the object has been modified", "already exists", `" not found`, "informer cache is out of date", "because it is being terminated",
	"unexpected items still remain in namespace",
	// A member has been removed, or a learner is catching up.
	"removed member", "because it was removed", "failed to find remote peer in cluster", "rpc not supported for learner",
	"can only promote a learner",
}

func isHarmless(text string) bool {
	return slices.ContainsFunc(harmlessPhrases, func(phrase string) bool { return strings.Contains(text, phrase) })
}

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
	case !isHarmless(text):
		event := record.Event{Signal: kindOfUnread(line, text)}
		describeUnread(fields{line: line}, &event)
		p.AddSignal(event)
	}
}

func kindOfUnread(line *logline.Line, text string) evidence.Kind {
	switch {
	case isAlarming(text):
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

func isAlarming(text string) bool {
	// A URL's timeout= is a setting, not a failure.
	lower := strings.ReplaceAll(strings.ToLower(text[:min(len(text), 4*logline.LongestQuote)]), "timeout=", "")
	for _, word := range alarmingWords {
		if strings.Contains(lower, word) {
			return true
		}
	}
	return false
}

func describeUnread(f fields, event *record.Event) bool {
	text := quote(f.line)
	event.Message = text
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
