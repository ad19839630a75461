package incident

import (
	"maps"
	"slices"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
	"github.com/hindspan/hindspan/internal/diagnosis/fact"
)

// mostMessages bounds the messages that are told apart.
const mostMessages = 2048

// IsUnread tests for the warnings and errors that are not understood.
var IsUnread = fact.IsSignal(evidence.UnreadAlarm, evidence.UnreadError, evidence.UnreadWarning)

// Warnings counts the control plane's warnings that are not understood, by message.
type Warnings struct{ byMessage map[[2]string]*Warning }

// Warning is one such message.
type Warning struct {
	// First is its first line, or its first that is alarming.
	First *fact.Fact
	Count int
	// IsAlarming is set if a serving process logged it, and either its words suggest trouble or it is an error that kept coming.
	IsAlarming bool

	// streak counts the errors from streakStart to last, with no long pause between them.
	streak            int
	streakStart, last int64
}

func (w *Warnings) add(f *fact.Fact, isExcused bool) {
	isAlarming := f.Signal == evidence.UnreadAlarm && !isExcused
	// Lines whose writer is not known may be anybody's, so only an alarm among them is worth a word.
	if !kube.IsControlPlaneProgram(f.Service) && (f.Service != attr.UnknownService || !isAlarming) {
		return
	}
	key := [2]string{f.Service, f.Subject}
	warning := w.byMessage[key]
	if warning == nil {
		// Harmless messages fill only half, so that they cannot crowd an alarm out.
		if len(w.byMessage) >= mostMessages || len(w.byMessage) >= mostMessages/2 && !isAlarming {
			return
		}
		if w.byMessage == nil {
			w.byMessage = map[[2]string]*Warning{}
		}
		warning = &Warning{First: f}
		w.byMessage[key] = warning
	}
	warning.Count += int(f.Times)
	if !warning.IsAlarming && (isAlarming || f.Signal == evidence.UnreadError && !isExcused && warning.keepsComing(f)) {
		warning.First, warning.IsAlarming = f, true
	}
}

// keepsComing reports an error that has been repeated for a minute.
func (w *Warning) keepsComing(f *fact.Fact) bool {
	// A loop that fails every time logs at least this often. Errors that are rarer are separate accidents.
	const longestPause, fewest = 90 * fact.Second, 5
	if f.Start-w.last > longestPause {
		w.streak, w.streakStart = 0, f.Start
	}
	w.streak, w.last = w.streak+int(f.Times), f.Start
	return w.streak >= fewest && f.Start-w.streakStart >= fact.Minute
}

// All returns the warnings in no order.
func (w *Warnings) All() []*Warning { return slices.Collect(maps.Values(w.byMessage)) }
