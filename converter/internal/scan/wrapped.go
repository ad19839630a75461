package scan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/ascii"
	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

// A cloud's export has each audit event as a string inside an envelope. Nearly all of those are quick
// requests, and all that their envelopes add is the names of the writer. So the event is cut out and
// read by the quick path, and the envelope around the hole is read only for its names.

// wrappedOpening is a member's colon, and the beginning of an event inside a string.
const wrappedOpening = `:"{\"kind\":\"Event\"`

// quickWrappedEvent reports whether a line is an envelope with one event that only has to be counted, and counts it.
func (l *lexer) quickWrappedEvent(line string) bool {
	// An envelope that is longer may hold other records too.
	const longestEnvelope = 1024
	if !strings.HasPrefix(line, `{"`) || unwrap.OpensLogLine(line) {
		return false
	}
	at := strings.Index(line[:min(len(line), longestEnvelope)], wrappedOpening)
	if at < 0 {
		return false
	}
	event, after, isPlain := jsonscan.AppendPlain(l.unescaped[:0], line[at+1:])
	if !isPlain || at+len(after) > longestEnvelope {
		return false
	}
	l.unescaped = event
	known := l.envelopeOf(line[:at+1], after)
	return known != nil && l.quickEvent(&known.context, string(bytes.TrimSuffix(event, []byte("\n"))))
}

// knownEnvelope is one that has been read. The next from the same writer differs only in the digits of its times and its id.
type knownEnvelope struct {
	before, after string
	context
	names []string
}

// envelopeOf takes the text before and after an event. It returns nil if that may hold more than names.
func (l *lexer) envelopeOf(before, after string) *knownEnvelope {
	lacks := func(name string) bool { return !strings.Contains(before, name) && !strings.Contains(after, name) }
	for _, known := range l.envelopes {
		if differInDigits(before, known.before) && differInDigits(after, known.after) && !slices.ContainsFunc(known.names, lacks) {
			return known
		}
	}
	known := &knownEnvelope{before: before, after: after}
	if !l.namesAround(&known.context, before+`""`+after, 0) {
		return nil
	}
	known.Time = stamp.Time{} // which is only this line's. An event has its own
	names := &known.Labels
	known.names = []string{names.Namespace, names.Pod, names.Container, names.Node, names.Instance, names.Program}
	l.envelopes = append(l.envelopes[max(len(l.envelopes)+1-mostOpenBatches, 0):], known)
	return known
}

// differInDigits reports whether two texts are equal apart from digits.
func differInDigits(a, b string) bool {
	const stride = 8
	if len(a) != len(b) {
		return false
	}
	for at := 0; at < len(a); at++ {
		if at+stride <= len(a) && a[at:at+stride] == b[at:at+stride] {
			at += stride - 1
		} else if a[at] != b[at] && (!ascii.IsDigit(a[at]) || !ascii.IsDigit(b[at])) {
			return false
		}
	}
	return true
}

// namesAround reads the names in an envelope, and in the object of it that has the hole. It reports false if it may hold more than names.
func (l *lexer) namesAround(c *context, envelope string, depth int) bool {
	var room [16]jsonscan.Member
	members, n, how := jsonscan.Scan(envelope, room[:0])
	if how != jsonscan.Closed || n != len(envelope) || unwrap.IsManifest(members) {
		return false
	}
	l.settings(c, members, 0)
	hasHole := false
	for _, m := range members {
		switch {
		case m.Raw == `""`:
			hasHole = true
		case m.IsString() && mayQuoteRecord(m.Raw), m.Raw[0] == '[', m.Key == "auditID", m.Key == "msg":
			return false
		case m.Raw[0] == '{' && strings.Contains(m.Raw, `:""`):
			if hasHole = true; depth > 0 || m.Key == "annotations" || unwrap.HoldsNoRecords(m.Key) || !l.namesAround(c, m.Raw, depth+1) {
				return false
			}
		}
	}
	return hasHole
}
