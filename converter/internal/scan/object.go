package scan

import (
	"cmp"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/known"
	"github.com/hindspan/hindspan/converter/internal/kubelog"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

// object lexes the JSON object that opens s, which is a record or an envelope, and returns the text after it.
func (l *lexer) object(c *context, s string) (rest string) {
	s = unescapeObject(s)
	if l.quickEvent(c, s) {
		return ""
	}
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

// outline holds the members that tell whose line an object is.
type outline struct {
	ts, message, caller, logger      jsonscan.Member
	hasAuditID, hasLevel, hasTimings bool
	// isTableRow is set for an audit event as AKS stores it.
	isTableRow bool
}

func outlineOf(members []jsonscan.Member) (o outline) {
	for _, m := range members {
		switch m.Key {
		case "ts":
			o.ts = m
		case "msg":
			o.message = m
		case "message":
			o.message = cmp.Or(o.message, m)
		case "caller":
			o.caller = m
		case "logger":
			o.logger = m
		case "level":
			o.hasLevel = true
		case "auditID":
			o.hasAuditID = true
		case "AuditId":
			o.isTableRow = true
		case "took", "time spent", "steps", "detail":
			o.hasTimings = true
		}
	}
	return o
}

// isLogLine wants etcd's timings, or two of the three members that a line has. A paste may have lost the third.
func (o *outline) isLogLine() bool {
	found := 0
	for _, present := range [...]bool{o.ts.Raw != "", o.caller.Raw != "", o.message.Key == "msg"} {
		if present {
			found++
		}
	}
	return o.hasTimings || found >= 2
}

// isKlog tells klog's JSON, which has no level and a number for its time, from etcd's.
func (o *outline) isKlog() bool {
	hasKlogHeader := !o.hasLevel && o.ts.Raw != "" && !o.ts.IsString()
	return !o.hasTimings && (hasKlogHeader || strings.HasPrefix(o.message.Partial(), "Trace["))
}

func (l *lexer) recordOrEnvelope(c *context, raw string, members []jsonscan.Member, cut bool) {
	o := outlineOf(members)
	switch {
	case o.hasAuditID && o.message.Key != "msg":
		l.parsed(c, kubelog.ParseAudit(members, cut))
	case o.isTableRow:
		inner := *c
		l.settings(&inner, members, 0)
		l.parsed(&inner, kubelog.ParseAudit(kubelog.AuditEventOfRow(members), cut))
	case o.ts.Raw == "" && known.IsKines(o.message.Partial()): // logrus, whose fields belong to the message
		at, _ := findMember(members, "time", 0)
		l.parsed(c, known.Bare(&logline.Line{Time: stamp.Parse(at), Message: o.message.Partial(), Members: members}))
	case o.ts.Raw == "" && o.hasLevel && o.message.Key == "msg" && len(members) == 3 && members[2].Key == "time" && !holdsRecord(o.message.Text()):
		l.parsed(c, known.Host(&logline.Line{Time: stamp.Parse(members[2].Text()), Message: o.message.Text(), Level: logline.LevelOf(members[0].Text())}))
	case !o.isLogLine():
		l.envelope(*c, raw, members)
	case o.isKlog():
		l.klogObject(l.withSettings(c, members), stamp.Parse(o.ts.Partial()), o.caller.Partial(), o.message.Partial(), members)
	case o.logger.Partial() == "etcd-client" || strings.Contains(o.caller.Raw, "retry_interceptor.go"):
		failure, _ := findMember(members, "error", 0)
		l.parsed(c, known.EtcdClient(stamp.Parse(o.ts.Partial()), failure))
	default:
		line := logline.Line{Time: stamp.Parse(o.ts.Partial()), Caller: o.caller.Partial(), Message: o.message.Text(), Members: members, Cut: cut}
		line.Level = logline.LevelOf(line.Member("level"))
		if line.Time.Form == stamp.None && c.Time.Absolute() {
			line.Time = stamp.Time{Nanos: c.Time.Nanos, Form: stamp.Epoch} // a platform has moved ts to its envelope
		}
		p := known.Etcd(&line)
		if p.Component == record.Unrecognised && p.Flaw == record.NoFlaw {
			l.envelope(*c, raw, members)
			return
		}
		l.parsed(l.withSettings(c, members), p)
	}
}

func holdsRecord(text string) bool {
	_, shape := unwrap.Find(text)
	return shape != unwrap.NoShape || known.FindBare(text) >= 0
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
	line := logline.Line{Time: at, Caller: file, Message: strings.TrimSpace(message), Members: members}
	if line.Member("v") == "" { // only errors have no verbosity
		line.Level = logline.Error
	}
	l.parsed(c, known.Klog(&line))
}
