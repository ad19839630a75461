package diagnosis

import (
	"cmp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// mostMessages bounds the messages that are told apart, of each degree of alarm.
const mostMessages = 1024

var isUnread = isSignal(evidence.UnreadAlarm, evidence.UnreadWarning)

// warnings counts the control plane's warnings that are not understood, by message.
type warnings struct{ alarming, other map[string]*Warning }

func (w *warnings) add(f *fact, isRoutine bool) {
	isAlarming := f.signal == evidence.UnreadAlarm && !isRoutine
	// Lines whose writer is not known may be anybody's, so only an alarm among them is worth a word.
	if !kube.IsControlPlaneProgram(f.service) && (f.service != attr.UnknownService || !isAlarming) {
		return
	}
	if w.other == nil {
		w.alarming, w.other = map[string]*Warning{}, map[string]*Warning{}
	}
	byMessage, key := w.other, f.service+" "+f.subject
	if isAlarming {
		byMessage = w.alarming
	}
	if byMessage[key] == nil && len(byMessage) < mostMessages {
		byMessage[key] = &Warning{Text: strings.Clone(f.message), Service: strings.Clone(f.service), Alarming: isAlarming, File: strings.Clone(f.file), Line: f.line}
	}
	if warning := byMessage[key]; warning != nil {
		warning.Count += int(f.times)
	}
}

func (w *warnings) all() (all []Warning) {
	for _, byMessage := range []map[string]*Warning{w.alarming, w.other} {
		for _, warning := range byMessage {
			all = append(all, *warning)
		}
	}
	return all
}

// commonest puts the alarming ones first.
func commonest(all []Warning) []Warning {
	weight := func(w Warning) int {
		if w.Alarming {
			return 1
		}
		return 0
	}
	slices.SortFunc(all, func(a, b Warning) int {
		return cmp.Or(weight(b)-weight(a), b.Count-a.Count, cmp.Compare(a.File, b.File), a.Line-b.Line, cmp.Compare(a.Text, b.Text))
	})
	return append([]Warning{}, all[:min(len(all), rowsKept)]...)
}
