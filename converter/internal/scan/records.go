package scan

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/known"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

// record lexes the record that opens s and returns the text after it.
func (l *lexer) record(c *context, shape unwrap.Shape, s string) (rest string) {
	switch shape {
	case unwrap.BlockLine:
		return l.blockLine(c, s)
	case unwrap.KlogLine:
		return l.klogLine(c, s)
	case unwrap.Object:
		return l.object(c, s)
	case unwrap.Bracketed:
		line, rest := etcdlog.BracketedLine(s)
		l.parsed(c, known.Etcd(line))
		return rest
	case unwrap.Console:
		return l.consoleLine(c, s)
	default:
		at, n := stamp.ISO(s)
		body := s[n:]
		level, after, hasLevel := strings.Cut(body[:min(len(body), 5)], "|")
		if hasLevel {
			body = body[5-len(after):]
		}
		end := unwrap.NextRecord(body)
		line := etcdlog.TextLine(at, body[:end])
		if hasLevel {
			line.Level = logline.LevelOf(strings.TrimSpace(level))
		}
		p := known.Etcd(line)
		if p.Flaw == record.CutRecord && end == len(body) && !l.final {
			l.unfinished(c, cutText, s)
		} else {
			l.parsed(c, p)
		}
		return body[end:]
	}
}

func (l *lexer) klogLine(c *context, s string) (rest string) {
	m, n := kubelog.ParseKlogHeader(s)
	if n == 0 {
		return s[1:]
	}
	body := s[n:]
	if kubelog.IDEnd(body) > 0 {
		c.printed = m.Time
		return l.blockLine(c, body)
	}
	end := unwrap.NextRecord(body)
	if m.Caller == "httplog.go" {
		end = endOfRequestLine(body, end)
	}
	if end < len(body) && unwrap.InQuotes(body[:end]) {
		end = 0 // another program's log, quoted in this one
	}
	m.Message = strings.TrimSpace(body[:end])
	l.parsed(c, known.Klog(&m))
	return body[end:]
}

// endOfRequestLine moves an end past what only looks like a record, since a request line quotes what the client sent.
func endOfRequestLine(body string, end int) int {
	const longest = 16 << 10
	for end < len(body) && end <= longest && unwrap.InQuotes(body[:end]) {
		end++
		end += unwrap.NextRecord(body[end:])
	}
	return end
}

func (l *lexer) blockLine(c *context, s string) (rest string) {
	idEnd := kubelog.IDEnd(s)
	end := idEnd + unwrap.NextRecord(s[idEnd:])
	line, rest := kubelog.ParseLine(s[:end])
	cutInUserAgent := line.Cut && line.Kind == kubelog.Header && strings.Contains(s[:end], ",user-agent:")
	if cutInUserAgent && end < len(s) {
		// A user agent can imitate a record. The real tail then follows the real last fields.
		const longestAgent = 4 << 10
		limit := min(len(s), end+longestAgent)
		if whole, after := kubelog.ParseLine(s[:limit]); !whole.Cut && strings.Count(whole.Fields, "url:/") == 1 {
			line, rest, end = whole, after, limit
		}
	}
	if line.Cut && end < len(s) && holdsError(s[:end]) { // which may quote another log
		limit := len(s)
		if next := strings.Index(s[end:], "Trace["); next >= 0 {
			limit = end + next
		}
		if whole, after := kubelog.ParseLine(s[:limit]); !whole.Cut || limit == len(s) {
			line, rest, end = whole, after, limit
		}
	}
	if line.Cut && end == len(s) && !l.final {
		l.unfinished(c, cutBlockLine, s)
		return ""
	}
	e := l.add(c, blockLine)
	e.block, e.parsed.Time = line, c.printed
	if strings.HasSuffix(s[:end], rest) { // unless the line had to be unescaped
		end -= len(rest)
	}
	return s[end:]
}

func holdsError(line string) bool {
	return strings.Contains(line, "err:") || strings.Contains(line, "error:")
}

func (l *lexer) consoleLine(c *context, s string) (rest string) {
	at, n := stamp.ISO(s)
	caller, body, _ := unwrap.ConsoleCaller(s[n:])
	line := logline.Line{Time: at, Caller: caller, Level: logline.LevelOf(strings.TrimSpace(s[n:]))}
	end, shape := unwrap.Find(body)
	line.Message, rest = strings.TrimSpace(body[:end]), body[end:]
	if shape == unwrap.Object && !unwrap.OpensLogLine(rest) {
		mark := len(l.members)
		defer func() { l.members = l.members[:mark] }()
		var how jsonscan.End
		l.members, n, how = jsonscan.Scan(rest, l.members)
		if how == jsonscan.Cut && !l.final {
			l.unfinished(c, cutObject, s)
			return ""
		}
		line.Members, line.Cut, rest = l.members[mark:], how != jsonscan.Closed, rest[n:]
	}
	l.parsed(c, known.Etcd(&line))
	return rest
}

// remnant looks at text in which no record begins, for one that has lost its beginning.
func (l *lexer) remnant(c *context, s string, wholeLine bool) {
	if !wholeLine || strings.IndexByte(s, '"') < 0 && strings.IndexByte(s, '(') < 0 {
		return
	}
	for _, key := range [...]string{`"ts":"`, `"caller":"`, `"msg":"`} {
		if at := strings.Index(s, key); at >= 0 && c.depth < maxEnvelopes {
			inner := *c
			inner.depth, inner.fragment = maxEnvelopes, true
			l.object(&inner, "{"+s[at:])
			return
		}
	}
	if strings.Contains(s, "(total time: ") || strings.Contains(s, "(duration: ") || strings.Contains(s, `"time spent":`) {
		l.flaw(c, record.CutRecord)
	}
}
