package diagnosis

import (
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
)

// mostEvents bounds the signals that an incident keeps, beside its damage.
const mostEvents = 12

// eventsIn returns the first signal of each kind from each writer about each subject.
func (c *cluster) eventsIn(fs facts) (events []Event) {
	for _, f := range fs {
		if f.kind != signalFact || len(events) == mostEvents {
			continue
		}
		event := eventOf(f, c.describeSignal(f))
		if !slices.ContainsFunc(events, func(e Event) bool { return e.Text == event.Text && e.Member == event.Member }) {
			events = append(events, event)
		}
	}
	return events
}

func (c *cluster) describeSignal(f *fact) string {
	text := strings.ReplaceAll(string(f.signal), "-", " ")
	switch {
	case f.subject != "":
		return text + ": " + c.usual.members.nameOf(f.subject)
	case f.signal == evidence.Refused && f.message == "":
		return text + ": " + describeStatus(f.status)
	case f.signal == evidence.Refused || f.signal == evidence.StorageFailed && f.message != "":
		return text + ": " + f.message
	}
	return text
}

func eventOf(f *fact, text string) Event {
	event := Event{Time: at(f.start), Text: text, File: strings.Clone(f.file), Line: f.line}
	if f.service == attr.Etcd {
		event.Member = strings.Clone(f.member)
	}
	return event
}
