// Package unwrap finds log records inside whatever has been put around them,
// and reads the names and clocks that the wrapping gives. It knows the shapes
// that records and wrappers take, not the products that make them.
package unwrap

import (
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/ascii"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// Shape is the way in which a record, or an envelope around one, begins.
type Shape uint8

// The shapes.
const (
	NoShape   Shape = iota
	BlockLine       // Trace[N]:
	KlogLine        // I0304 10:00:01.700100
	Object          // {"
	TextLine        // 2020-03-04 10:00:01.123456 W | and raft2020/03/04
	Console         // timestamp, level, caller, message
	Bracketed       // the same, each in brackets
)

var opensShape = [256]bool{'T': true, '{': true, 'I': true, 'W': true, 'E': true, 'F': true, '2': true}

// Find returns where the first record in s begins.
func Find(s string) (int, Shape) {
	for at := 0; at < len(s); at++ {
		if opensShape[s[at]] {
			if shape := shapeAt(s, at); shape != NoShape {
				return at, shape
			}
		}
	}
	return len(s), NoShape
}

func shapeAt(s string, at int) Shape {
	rest := s[at:]
	switch rest[0] {
	case 'T':
		if kubelog.IDEnd(rest) > 0 {
			return BlockLine
		}
	case '{':
		if inside := strings.TrimLeft(rest[1:], " \t\r\n"); strings.HasPrefix(strings.TrimLeft(inside[:min(len(inside), 16)], `\`), `"`) {
			return Object
		}
	case '2':
		if _, n := stamp.ISO(rest); n > 0 {
			return shapeAfterDate(rest[n:], strings.HasSuffix(s[:at], "raft"))
		}
	default:
		if _, n := stamp.Klog(rest); n > 0 {
			return KlogLine
		}
	}
	return NoShape
}

func shapeAfterDate(rest string, raft bool) Shape {
	hasLevel := len(rest) > len(" W | ") && rest[0] == ' ' && rest[2:5] == " | "
	if raft || hasLevel {
		return TextLine
	}
	for _, level := range [...]string{"] [INFO] [", "] [WARN] [", "] [ERROR] ["} {
		if strings.HasPrefix(rest, level) {
			return Bracketed
		}
	}
	if _, _, ok := ConsoleCaller(rest); ok {
		return Console
	}
	return NoShape
}

// ConsoleCaller reads the level, logger and caller that follow the timestamp of a console line.
func ConsoleCaller(s string) (caller, rest string, ok bool) {
	rest = s
	for i := range 3 {
		rest = strings.TrimLeft(rest, " \t")
		if i == 0 && !ascii.OpensWith(rest, "iwedfp") {
			break
		}
		end := strings.IndexAny(rest[:min(len(rest), 128)], " \t")
		if end < 0 {
			break
		}
		word := rest[:end]
		rest = rest[end+1:]
		if i == 0 && !slices.Contains([]string{"info", "warn", "error", "debug", "fatal", "panic"}, word) {
			break
		}
		if strings.Contains(word, ".go:") {
			return word, rest, true
		}
	}
	return "", "", false
}

// NextRecord returns where another record begins in the text of a message, or
// len(s). It happens when a log has lost its line breaks. An object counts only
// if it opens like a log line, because messages quote JSON.
func NextRecord(s string) int {
	const short = 4 << 10
	if len(s) < short && !mayHoldRecord(s) {
		return len(s)
	}
	for from := 0; ; {
		at, shape := Find(s[from:])
		from += at
		if shape != Object || OpensLogLine(s[from:]) {
			if shape == TextLine && strings.HasSuffix(s[:from], "raft") {
				return from - len("raft")
			}
			return from
		}
		from++
	}
}

// mayHoldRecord looks, with vector instructions, for bytes that every record has and few messages do.
func mayHoldRecord(s string) bool {
	mayHoldKlog := strings.IndexByte(s, ']') >= 0 && (strings.Contains(s, "Trace[") || strings.Contains(s, ".go:"))
	return mayHoldKlog || strings.IndexByte(s, '{') >= 0 || strings.IndexByte(s, '|') >= 0
}

// OpensLogLine reports whether s begins as etcd's, klog's or the audit log's JSON does.
func OpensLogLine(s string) bool {
	return strings.HasPrefix(s, `{"level":`) || strings.HasPrefix(s, `{"ts":`) || strings.HasPrefix(s, `{"kind":"Event"`)
}

// LastBreak returns the last place at which a line too long to hold can be
// split without cutting a record, or 0.
func LastBreak(s string) int {
	for _, opening := range []string{`{"level":`, `{"ts":`, `{"kind":"Event"`, `},{"`, `}{"`, `} {"`, `}, {"`, `],["`, ".go:", "Trace[", " | "} {
		if !strings.Contains(s[len(s)/2:], opening) { // far quicker than LastIndex
			continue
		}
		at := strings.LastIndex(s, opening)
		switch opening[0] {
		case '}', ']':
			return at + len(opening) - 2
		case '{':
			return at
		}
		from := max(at-96, 0) // back to the start of the line's header
		if offset, shape := Find(s[from:]); shape != NoShape && from+offset <= at {
			return from + offset
		}
	}
	return 0
}

// NextLogLine returns the first place in s at which OpensLogLine holds, or len(s).
func NextLogLine(s string) int {
	for at := range len(s) {
		if s[at] == '{' && OpensLogLine(s[at:]) {
			return at
		}
	}
	return len(s)
}

// BeginsWithRecord reports whether a line has a record of its own, perhaps behind a prefix.
// A record that is only quoted has a quote or an escaped line break before it.
func BeginsWithRecord(line string) bool {
	const longestPrefix = 512
	at, shape := Find(line[:min(len(line), longestPrefix)])
	if shape == NoShape || strings.ContainsAny(line[:at], `"\`) {
		return false
	}
	return shape != Object || OpensLogLine(line[at:])
}

// Template recognises the prefixes that say the same as one that has been read:
// the same names, and the same minute. The zero value is that of no prefix.
type Template struct {
	// beforeSeconds and afterSeconds are the text around the seconds of the prefix's clock, if it has one.
	beforeSeconds, afterSeconds string
	hasClock                    bool
}

// TemplateOf makes the template of a prefix.
func TemplateOf(prefix string) Template {
	const upToSeconds = len("10:00:")
	for at := 0; at+upToSeconds < len(prefix); at++ {
		if opensClock(prefix[at:]) {
			seconds := at + upToSeconds
			return Template{beforeSeconds: prefix[:seconds], afterSeconds: skipSeconds(prefix[seconds:]), hasClock: true}
		}
	}
	return Template{beforeSeconds: prefix}
}

// Cut returns line without its prefix, and whether that fits the template.
func (t *Template) Cut(line string) (rest string, fits bool) {
	rest, fits = strings.CutPrefix(line, t.beforeSeconds)
	if !fits || !t.hasClock {
		return rest, fits
	}
	return strings.CutPrefix(skipSeconds(rest), t.afterSeconds)
}

// opensClock reports whether s begins as "10:00:0" does.
func opensClock(s string) bool {
	return s[2] == ':' && s[5] == ':' && ascii.IsDigit(s[0]) && ascii.IsDigit(s[1]) && ascii.IsDigit(s[3]) && ascii.IsDigit(s[4]) && ascii.IsDigit(s[6])
}

// skipSeconds takes a fraction of any length, since container runtimes leave out its last zeros.
func skipSeconds(s string) string {
	at := 0
	for at < len(s) && (ascii.IsDigit(s[at]) || s[at] == '.') {
		at++
	}
	return s[at:]
}
