// Package kubelog parses what Kubernetes programs log: Trace blocks, request
// lines, failure lines and audit events.
//
// Each reader takes one line or one JSON object, and keeps no state. The lines of a block are put together in
// package gather. Audit events have two readers. The quick one takes only events that are laid out as the API
// server writes them, and the tolerant one takes whatever that refuses.
package kubelog

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/ascii"
	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/internal/base/kube"
)

// LineKind is the part of a block that a line is.
type LineKind uint8

// The kinds of line. An old step has no clock, but the time since the start.
const (
	Unreadable LineKind = iota
	Header
	Step
	OldStep
	Nested
	End
)

// Line is one "Trace[N]: ..." line.
type Line struct {
	Kind                LineKind
	LogID, Name, Fields string
	// Start is a header's start. It is zoned in the old shape.
	Start stamp.Time
	// At is a time of day, or for an old step the time since the start.
	At       int64
	Duration int64
	// Indent counts the spaces after the colon, Closes the brackets at the end.
	Indent, Closes int
	// Cut is set when the line lacks its tail. Only the name is then known.
	Cut bool
}

// IDEnd returns the length of the "Trace[N]:" that opens s, or 0.
func IDEnd(s string) int {
	const open = "Trace["
	if !strings.HasPrefix(s, open) {
		return 0
	}
	at := len(open)
	for at < len(s) && at < 32 && ascii.IsDigit(s[at]) {
		at++
	}
	if at == len(open) || !strings.HasPrefix(s[at:], "]:") {
		return 0
	}
	return at + 2
}

// ParseLine reads text that begins with "Trace[N]:" and holds no further
// record. It also returns what follows the line's tail.
func ParseLine(text string) (line Line, rest string) {
	idEnd := IDEnd(text)
	body := strings.TrimLeft(text[idEnd:], " \t")
	line = Line{LogID: text[len("Trace[") : idEnd-2], Indent: len(text) - idEnd - len(body)}
	switch {
	case strings.HasPrefix(body, `"`), strings.HasPrefix(body, `\"`):
		line.Kind = Header
	case strings.HasPrefix(body, `["`), strings.HasPrefix(body, `[\"`):
		line.Kind, body = Nested, body[1:]
	case strings.HasPrefix(body, "["):
		rest = line.parseBrackets(body)
		return line, rest
	default:
		name := strings.TrimLeft(body, "-–—") // editors turn --- into a dash
		if name == body || name == "" {
			line.Cut = true
			return line, ""
		}
		line.Kind, body = Step, name
	}
	// A field that spans lines leaves its later lines escaped but unquoted.
	if strings.HasPrefix(body, `\"`) {
		body = jsonscan.Unescape(body)
	} else if strings.HasPrefix(body, `""`) && !strings.HasPrefix(body, `"" `) {
		body = strings.ReplaceAll(body, `""`, `"`)
	}
	nameEnd := -1
	if strings.HasPrefix(body, `"`) {
		nameEnd = jsonscan.StringEnd(body, 0)
	}
	if nameEnd < 0 {
		line.Kind, line.Cut = Unreadable, true
		return line, ""
	}
	line.Name = jsonscan.Unescape(body[1 : nameEnd-1])
	if line.Kind == Header {
		rest = line.parseHeaderTail(body[nameEnd:])
	} else {
		rest = line.parseItemTail(body[nameEnd:])
	}
	return line, rest
}

// parseHeaderTail reads "fields (start) (total time: D):" from the right, since fields are not escaped.
func (l *Line) parseHeaderTail(text string) (rest string) {
	const total = "(total time:"
	before, logged := text, ""
	if at := lastIndex(text, total); at >= 0 {
		var closed bool
		before = text[:at]
		logged, rest, closed = strings.Cut(text[at+len(total):], ")")
		if !closed {
			logged = ""
		}
	}
	var ok bool
	l.Duration, ok = stamp.Duration(strings.TrimSpace(logged))
	l.Cut = !ok || l.Duration < 0
	for range 2 { // a cut may leave the "(" of the total
		open := strings.LastIndexByte(before, '(')
		if open < 0 {
			break
		}
		if l.parseStart(before[open+1:]) {
			l.Fields = strings.TrimSpace(before[:open])
			return strings.TrimPrefix(rest, ":")
		}
		before = before[:open]
	}
	// The last field may be cut anywhere, and half a value is a wrong value.
	l.Cut, l.Fields = true, strings.TrimSpace(text[:max(strings.LastIndexByte(text, ','), 0)])
	return ""
}

// lastIndex is strings.LastIndex for a needle that lies near the end.
func lastIndex(s, needle string) int {
	for end := len(s); ; {
		end = strings.LastIndexByte(s[:end], needle[0])
		if end < 0 || strings.HasPrefix(s[end:], needle) {
			return end
		}
	}
}

func (l *Line) parseStart(text string) bool {
	if !strings.Contains(text, ")") {
		return false
	}
	if started, old := strings.CutPrefix(text, "started:"); old {
		start, n := stamp.ISO(strings.TrimSpace(started))
		start.Coarse = false
		l.Start = start
		return n > 0
	}
	start, ok := stamp.BlockStart(text)
	if ok {
		l.Start = start
	}
	return ok
}

// parseItemTail reads "fields 12ms (10:00:01.700)]" from the right.
func (l *Line) parseItemTail(text string) (rest string) {
	for open := len(text); ; {
		open = strings.LastIndexByte(text[:open], '(')
		if open < 0 {
			l.Cut = true
			return ""
		}
		clock, n := stamp.Clock(text[open+1:])
		if n == 0 || !strings.HasPrefix(text[open+1+n:], ")") {
			continue
		}
		before := strings.TrimRight(text[:open], " \n")
		space := strings.LastIndexAny(before, " \n")
		duration, ok := stamp.Duration(before[space+1:])
		if !ok || space < 0 || !strings.HasSuffix(before, "ms") {
			continue
		}
		after := text[open+n+2:]
		rest = strings.TrimLeft(after, "]")
		l.At, l.Duration, l.Closes, l.Fields = clock, duration, len(after)-len(rest), strings.TrimSpace(before[:space])
		return rest
	}
}

// parseBrackets reads "[since start] [own duration] message fields".
func (l *Line) parseBrackets(text string) (rest string) {
	first, text, _ := strings.Cut(text[1:], "]")
	second, message, closed := strings.Cut(strings.TrimPrefix(strings.TrimLeft(text, " "), "["), "]")
	at, hasAt := stamp.Duration(first)
	duration, hasDuration := stamp.Duration(second)
	message = strings.TrimSpace(message)
	hasMessage := closed && !strings.HasPrefix("EN", message) // which is nothing, or a cut END
	if !hasAt || !hasDuration || !hasMessage {
		l.Cut = true
		return ""
	}
	l.At, l.Duration = at, duration
	if after, ok := strings.CutPrefix(message, "END"); ok && (after == "" || !ascii.IsLetter(after[0])) {
		l.Kind = End
		return after
	}
	end := endOfMessage(message)
	message, rest = strings.TrimSpace(message[:end]), message[end:]
	l.Kind, l.Name = OldStep, message
	if colon := strings.IndexByte(message, ':'); colon > 0 {
		if space := strings.LastIndexByte(message[:colon], ' '); space > 0 && colon+1 < len(message) && message[colon+1] != ' ' {
			l.Name, l.Fields = message[:space], message[space+1:]
		}
	}
	l.Cut = rest == "" && kube.IsCutStepName(l.Name)
	return rest
}

// endOfMessage finds the end of an old step's message, which has no mark of its
// own: the next column of a table, a closing quote, or the next line's timestamp.
func endOfMessage(text string) int {
	for at := range len(text) {
		rest := text[at:]
		switch rest[0] {
		case '\t', '\n', '|', '`', '"', '\\':
			return at
		case '\'':
			if len(rest) == 1 || !ascii.IsLetter(rest[1]) {
				return at
			}
		case ',':
			if nextKey(rest) != 0 && !strings.HasPrefix(rest, ", ") {
				return at
			}
		case ' ':
			if _, n := stamp.ISO(rest[1:]); n > 0 || stamp.IsSyslog(rest[1:]) || strings.HasPrefix(rest, " [") {
				return at
			}
		}
	}
	return len(text)
}

// Detach copies the line's text, so that it no longer holds on to its buffer.
func (l *Line) Detach() {
	l.LogID, l.Name, l.Fields = strings.Clone(l.LogID), strings.Clone(l.Name), strings.Clone(l.Fields)
}
