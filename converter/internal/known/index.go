package known

import (
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/internal/base/attr"
)

// entry is a row that is ready for matching.
type entry struct {
	row
	pattern
}

// index holds the table's rows in the ways in which they are looked up.
type index struct {
	// byFirstByte holds, for each family and each first byte of a message, the rows that may fit, in the table's order.
	byFirstByte [families][256][]*entry
	// anywhere holds the rows whose text need not open the message.
	anywhere []*entry
	// These two hold klog's rows for a glance, in which their order does not matter. Most lines then find no row to try.
	klogByText, klogByFile [256][]*entry
	// distinctive holds the openings of the rows that can be recognised with nothing around them.
	distinctive []string
}

var rows = newIndex(table)

func newIndex(table []row) *index {
	x := new(index)
	for _, r := range table {
		e := &entry{r, parsePattern(r.text)}
		if e.distinctive {
			x.distinctive = append(x.distinctive, e.opening)
		}
		if e.anywhere {
			x.anywhere = append(x.anywhere, e)
			continue
		}
		addUnder(&x.byFirstByte[e.from], e.opening, e)
		if e.from == klog && len(e.opening) >= 2 {
			slot := slotOf(e.opening)
			x.klogByText[slot] = append(x.klogByText[slot], e)
		} else if e.from == klog {
			addUnder(&x.klogByFile, e.file, e)
		}
	}
	return x
}

// addUnder lists an entry under the first byte of key, or under every byte if key is empty.
func addUnder(lists *[256][]*entry, key string, e *entry) {
	for first := range lists {
		if key == "" || key[0] == byte(first) {
			lists[first] = append(lists[first], e)
		}
	}
}

// findAnywhere is like find, for the rows whose text need not open the message.
func findAnywhere(message string) (*entry, []record.Field) {
	for _, e := range rows.anywhere {
		if at := strings.Index(message, e.opening); at >= 0 {
			if values, ok := e.match(message[at:]); ok {
				return e, values
			}
		}
	}
	return nil, nil
}

func (x *index) candidates(from family, message string) []*entry {
	if message == "" {
		return x.byFirstByte[from][0]
	}
	return x.byFirstByte[from][message[0]]
}

// mayFit is called for every line. Most rows fail at the last byte of their opening, which is the cheapest test.
func (e *entry) mayFit(file, message string) bool {
	if n := len(e.opening); n > len(message) || n > 0 && message[n-1] != e.opening[n-1] {
		return false
	}
	return (e.file == "" || e.file == file) && strings.HasPrefix(message, e.opening)
}

// find returns the first row that fits a message, with the values in it, or nil.
func (x *index) find(from family, line *logline.Line, message string) (*entry, []record.Field) {
	for _, e := range x.candidates(from, message) {
		if !e.mayFit(line.Caller, message) {
			continue
		}
		values, ok := e.match(message)
		// A line that lacks the length that it should have was cut, which must be reported.
		isTimedStall := e.took != nil && e.signal == ""
		isCut := isTimedStall && len(e.values) > 0 && e.opening != ""
		if ok || isCut {
			return e, values
		}
	}
	return nil, nil
}

// RoutineEtcd reports, from a glance at text that begins with a message, that no
// row fits it. It may report false for a routine line, but never true for another.
func RoutineEtcd(text string) bool {
	for _, e := range rows.candidates(etcd, text) {
		if e.mayFit("", text) {
			return false
		}
	}
	_, _, isRaft := cutMemberID(text)
	return !isRaft
}

// RoutineKlog is like RoutineEtcd. Once the writer is known to be an API server, a line that shows only that is routine too.
func RoutineKlog(file, message string, knownAPIServer bool) bool {
	message = strings.TrimPrefix(message, `"`)
	if len(message) < 2 || file == "" {
		return false
	}
	mayFit := func(e *entry) bool { return e.mayFit(file, message) && (!knownAPIServer || e.saysMore()) }
	return !slices.ContainsFunc(rows.klogByText[slotOf(message)], mayFit) && !slices.ContainsFunc(rows.klogByFile[file[0]], mayFit)
}

// slotOf hashes the first two bytes of a text.
func slotOf(text string) byte { return 31*text[0] + text[1] }

// IsHarmless reports, from a glance, a warning that every healthy cluster prints.
func IsHarmless(file, message string) bool {
	return slices.ContainsFunc(rows.candidates(klog, message), func(e *entry) bool { return e.harmless && e.mayFit(file, message) })
}

func (r *row) makesEvent() bool { return r.signal != "" || r.event != record.NoEvent }

// saysMore reports whether a row shows more than that the writer is an API server.
func (r *row) saysMore() bool {
	return r.makesEvent() || r.read != nil || r.identity != identity{}
}

// A message is bare when it has lost its own header, as under systemd or inside another program's log.

// IsKines reports whether a message is one of kine's that is known.
func IsKines(message string) bool {
	return slices.ContainsFunc(rows.candidates(kine, message), func(e *entry) bool { return e.mayFit("", message) })
}

// FindBare returns where the first distinctive message in s begins, or -1.
func FindBare(s string) int {
	first := -1
	for _, opening := range rows.distinctive {
		if at := strings.Index(s, opening); at >= 0 && (first < 0 || at < first) {
			first = at
		}
	}
	return first
}

// Bare reads a message by the distinctive rows of all programs. The result has no Component if none fits.
func Bare(line *logline.Line) record.Parsed {
	for from, component := range [families]record.Component{etcd: record.EtcdServer, klog: record.Klog, kine: record.Kine, host: record.Host} {
		if e, values := rows.find(family(from), line, strings.TrimPrefix(line.Message, `"`)); e != nil && e.distinctive {
			p := record.Parsed{Component: component, Time: line.Time}
			if component == record.Host {
				p.Program = attr.UnknownService
			}
			e.apply(fields{line: line, values: values}, &p)
			finish(line, &p)
			return p
		}
	}
	return record.Parsed{}
}

// pattern is a row's text, taken apart.
type pattern struct {
	// opening is the text before the first value. It alone decides whether a line can be skipped at a glance.
	opening string
	values  []value
	whole   bool
}

// value is a {name} and the text that follows it.
type value struct{ name, after string }

func parsePattern(text string) pattern {
	var p pattern
	text, p.whole = strings.CutSuffix(text, "$")
	pieces := strings.Split(text, "{")
	p.opening = pieces[0]
	for _, piece := range pieces[1:] {
		name, after, _ := strings.Cut(piece, "}")
		p.values = append(p.values, value{name, after})
	}
	return p
}

// match returns the values in a message that begins with the opening. A value runs up to
// the text that follows it. With none, it is one word, or the rest if the pattern is whole.
func (p *pattern) match(message string) (values []record.Field, ok bool) {
	rest := message[len(p.opening):]
	for _, v := range p.values {
		end := len(rest)
		if v.after != "" {
			end = strings.Index(rest, v.after)
		} else if wordEnd := strings.IndexAny(rest, " ,)"); wordEnd >= 0 && !p.whole {
			end = wordEnd
		}
		if end < 0 {
			return nil, false
		}
		values = append(values, record.Field{Key: v.name, Value: rest[:end]})
		rest = rest[end+len(v.after):]
	}
	return values, rest == "" || !p.whole
}
