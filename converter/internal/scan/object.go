package scan

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/etcdlog"
	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

// object lexes the JSON object that opens s, which is a record or an envelope, and returns the text after it.
func (l *lexer) object(c *context, s string) (rest string) {
	s = unescapeObject(s)
	mark := len(l.members)
	defer func() { l.members = l.members[:mark] }()
	var n int
	var how jsonscan.End
	l.members, n, how = jsonscan.Scan(s, l.members)
	members := l.members[mark:]
	if how == jsonscan.Broken && unwrap.IsAuditEvent(members) {
		// A body can be nested too deep to scan.
		emptied := unwrap.WithoutBodies(s)
		if _, _, end := jsonscan.Scan(emptied, nil); end == jsonscan.Closed {
			return l.object(c, emptied)
		}
	}
	mayContinue := how == jsonscan.Cut && !l.final
	switch {
	case mayContinue && endsInBody(members):
		body := members[len(members)-1].Raw
		l.unfinished(c, cutBody, strings.TrimSuffix(s, body)+"{}")
	case mayContinue && len(s) <= record.MaxLine && looksLikeLog(members):
		l.unfinished(c, cutObject, s)
	default:
		l.recordOrEnvelope(c, s[:n], members, how != jsonscan.Closed)
	}
	if how == jsonscan.Broken {
		return afterBrokenObject(s, n, members)
	}
	return s[n:]
}

// unescapeObject undoes the escaping of an object whose surrounding quotes are lost.
func unescapeObject(s string) string {
	if strings.HasPrefix(s, `{\"`) {
		return jsonscan.Unescape(s)
	}
	if strings.HasPrefix(s, `{""`) && !strings.HasPrefix(s, `{"":`) { // CSV
		return strings.ReplaceAll(s, `""`, `"`)
	}
	return s
}

func endsInBody(members []jsonscan.Member) bool {
	if !unwrap.IsAuditEvent(members) {
		return false
	}
	last := members[len(members)-1]
	return last.Cut && unwrap.IsBodyKey(last.Key)
}

// afterBrokenObject returns where to go on after an object of which n bytes could be read.
func afterBrokenObject(s string, n int, members []jsonscan.Member) string {
	if unwrap.IsAuditEvent(members) || unwrap.IsManifest(members) {
		// The rest may quote logs, so only the opening of a record that is not quoted will do.
		return s[1+unwrap.NextLogLine(s[1:]):]
	}
	// The next record may have begun inside the value that was being read.
	const opening = `{"level":`
	if again := strings.Index(s[1:min(len(s), n+2*len(opening))], opening); again >= 0 {
		return s[1+again:]
	}
	return s[max(n, 1):]
}

func looksLikeLog(members []jsonscan.Member) bool {
	for _, m := range members {
		switch m.Key {
		case "level", "ts", "caller", "msg", "kind", "log", "message":
			return true
		}
	}
	return false
}

func (l *lexer) recordOrEnvelope(c *context, raw string, members []jsonscan.Member, cut bool) {
	var ts, message, caller, logger jsonscan.Member
	audit, etcdFields, hasLevel := false, false, false
	for _, m := range members {
		switch m.Key {
		case "ts":
			ts = m
		case "msg":
			message = m
		case "message":
			if message.Raw == "" {
				message = m
			}
		case "caller":
			caller = m
		case "logger":
			logger = m
		case "level":
			hasLevel = true
		case "auditID":
			audit = true
		case "took", "time spent", "steps", "detail":
			etcdFields = true
		}
	}
	text := func(m jsonscan.Member) string {
		if m.Raw == "" {
			return ""
		}
		return m.Partial()
	}
	own := etcdFields || caller.Raw != "" && (ts.Raw != "" || message.Key == "msg") || ts.Raw != "" && message.Key == "msg"
	switch {
	case audit && message.Key != "msg":
		l.parsed(c, kubelog.ParseAudit(members, cut))
	case !own:
		l.envelope(*c, raw, members)
	case !etcdFields && (!hasLevel && ts.Raw != "" && !ts.IsString() || strings.HasPrefix(text(message), "Trace[")):
		l.klogObject(l.withSettings(c, members), stamp.Parse(text(ts)), text(caller), text(message), members)
	case text(logger) == "etcd-client" || strings.Contains(caller.Raw, "retry_interceptor.go"):
		failure, _ := findMember(members, "error", 0)
		l.parsed(c, kubelog.ParseEtcdClient(stamp.Parse(text(ts)), failure))
	default:
		line := etcdlog.Line{Time: stamp.Parse(text(ts)), Caller: text(caller), Message: text(message), Fields: members, Cut: cut}
		if message.Cut {
			line.Message = ""
		}
		if line.Time.Form == stamp.None && c.Time.Absolute() {
			line.Time = stamp.Time{Nanos: c.Time.Nanos, Form: stamp.Epoch} // a platform has moved ts to its envelope
		}
		p := etcdlog.Parse(&line)
		if p.Component == record.Unrecognised && p.Flaw == record.NoFlaw {
			l.envelope(*c, raw, members)
			return
		}
		l.parsed(l.withSettings(c, members), p)
	}
}

// withSettings adds the labels that a log shipper has merged into a record.
func (l *lexer) withSettings(c *context, members []jsonscan.Member) *context {
	if last := members[len(members)-1]; last.Raw[0] == '{' && last.Key == "kubernetes" {
		merged := *c
		l.settings(&merged, members[len(members)-1:], 0)
		return &merged
	}
	return c
}

// klogObject lexes a line of --logging-format=json.
func (l *lexer) klogObject(c *context, at stamp.Time, caller, message string, members []jsonscan.Member) {
	if kubelog.IDEnd(message) > 0 {
		inner := *c
		inner.printed, inner.key = at, "msg"
		if at.Absolute() {
			inner.Time = at
		}
		l.lines(inner, message)
		return
	}
	file, _, _ := strings.Cut(caller[strings.LastIndexByte(caller, '/')+1:], ":")
	if message == "HTTP" {
		file = "httplog.go"
	}
	l.parsed(c, kubelog.Parse(&kubelog.Message{Time: at, File: file, Text: strings.TrimSpace(message), Pairs: members}))
}

// envelope takes names and a time from an unknown object, then looks for records in all its values.
func (l *lexer) envelope(c context, raw string, members []jsonscan.Member) {
	if c.fragment || unwrap.IsManifest(members) {
		return
	}
	c.depth++
	if c.depth > maxEnvelopes {
		l.tooDeep(&c, raw)
		return
	}
	l.settings(&c, members, 0)
	if piece, ok := dockerPiece(members); ok && !strings.HasSuffix(piece, "\n") && !l.final && c.depth == 1 {
		c.key = "log"
		l.unfinished(&c, dockerLine, piece)
		return
	}
	line, passed := l.line, 0
	for i := range members {
		m := members[i]
		if l.multiline {
			at := passed + max(strings.Index(raw[passed:], m.Raw), 0)
			l.line += strings.Count(raw[passed:at], "\n")
			passed = at
		}
		inner := c
		inner.key = m.Key
		switch {
		case m.IsNested() && (m.Key == "annotations" || unwrap.HoldsNoRecords(m.Key)):
		case m.Raw[0] == '{':
			final := l.final
			l.final = final || m.Cut
			l.object(&inner, m.Raw)
			l.final = final
		case m.Raw[0] == '[' && m.Key == "MESSAGE":
			l.lines(inner, journalBytes(m))
		case m.Raw[0] == '[':
			mark := len(l.members)
			l.members = m.Members(l.members)
			l.envelope(inner, m.Raw, l.members[mark:])
			l.members = l.members[:mark]
		case m.IsString() && len(m.Raw) > len(`"Trace[1]: [1s]"`):
			l.lines(inner, m.Partial())
		}
	}
	l.line = line
}

// settings reads the names and the time in an envelope and in its small objects, such as labels.
func (l *lexer) settings(c *context, members []jsonscan.Member, depth int) {
	for i, m := range members {
		switch {
		case m.Key == "" && i == 0 && len(members) > 1 && m.IsString(): // Loki: [time, line]
			c.Setting("time", m.Text())
		case !m.IsNested():
			if len(m.Raw) < 256 {
				c.Setting(m.Key, m.Text())
			}
		case depth < 2 && holdsLabels(m.Key):
			mark := len(l.members)
			l.members = m.Members(l.members)
			l.settings(c, l.members[mark:], depth+1)
			l.members = l.members[:mark]
		}
	}
}

func holdsLabels(key string) bool {
	switch key {
	case "labels", "resource", "kubernetes", "stream", "fields", "attrs", "attributes", "resources":
		return true
	}
	return false
}

// dockerPiece returns the text of a line of Docker's json-file driver, which cuts long lines into pieces.
func dockerPiece(members []jsonscan.Member) (string, bool) {
	if n := len(members); n < 3 || n > 4 || members[0].Key != "log" || members[1].Key != "stream" || members[n-1].Key != "time" {
		return "", false
	}
	if strings.HasSuffix(members[0].Raw, `\n"`) && !strings.HasSuffix(members[0].Raw, `\\n"`) {
		return "\n", true // whole, so the text is not needed
	}
	return members[0].Text(), true
}

// journalBytes decodes the array of numbers that journalctl prints for text with control characters.
func journalBytes(m jsonscan.Member) string {
	var text []byte
	for _, number := range m.Members(nil) {
		text = append(text, byte(number.Int()))
	}
	return string(text)
}

// findMember returns the string under key in an object or, to the given depth, in its objects.
func findMember(members []jsonscan.Member, key string, depth int) (string, bool) {
	for _, m := range members {
		if m.Key == key && m.IsString() {
			return m.Text(), true
		}
		if depth > 0 && m.IsNested() {
			if text, ok := findMember(m.Members(nil), key, depth-1); ok {
				return text, true
			}
		}
	}
	return "", false
}
