package scan

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/known"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
	"github.com/hindspan/hindspan/converter/internal/statuslog"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
	"github.com/hindspan/hindspan/evidence"
	"github.com/hindspan/hindspan/internal/base/attr"
)

// bareMessage lexes text in which no record begins, in case it is a message that has lost its header. It reports whether it is.
func (l *lexer) bareMessage(c context, s string) bool {
	if c.Caller != "" && c.key == "message" { // the header has moved to the envelope, as in GKE's export
		l.timedByWrapper(&c, known.Klog(&logline.Line{Time: c.wrapperTime(), Caller: c.Caller, Message: s}))
		return true
	}
	if l.systemMessage(c, s) || l.crash(c, s) {
		return true
	}
	at := known.FindBare(s)
	if at < 0 {
		return l.logrusLine(c, s) || l.bareEtcdMessage(c, s) || l.headerlessError(c, s) || l.tableRow(c, s)
	}
	if strings.HasSuffix(s[:at], `"`) && strings.HasPrefix(s[at:], `HTTP"`) {
		at-- // the quote is the message's own
	}
	if before, content, after, ok := unwrap.Quoted(s, at); ok {
		c.ReadPrefix(before)
		c.ReadPrefix(after)
		l.lines(c, content+after) // logrus puts the fields after the quoted message
		return true
	}
	c.ReadPrefix(s[:at])
	p := known.Bare(&logline.Line{Time: c.wrapperTime(), Message: strings.TrimSpace(s[at:])})
	l.timedByWrapper(&c, p)
	return p.Component != record.Unrecognised
}

// systemMessage reads a line of systemd's or the kernel's, in a journal, a syslog or the output of dmesg.
func (l *lexer) systemMessage(c context, s string) bool {
	for _, tag := range [...]string{" systemd[1]: ", " kernel: "} {
		if prefix, message, found := strings.Cut(s, tag); found {
			c.ReadPrefix(prefix + tag)
			l.parsed(&c, statuslog.ReadSystemLine(&logline.Line{Time: c.wrapperTime(), Message: message}))
			return true
		}
	}
	node, at, message := statuslog.ReadDmesg(s)
	switch c.Labels.Node = cmp.Or(node, c.Labels.Node); {
	case message == "":
		return false
	case at.Form == stamp.None:
		l.add(&c, uptimeLine)
	default:
		l.parsed(&c, statuslog.ReadSystemLine(&logline.Line{Time: at, Message: message}))
	}
	return true
}

// logrusOpening matches logrus' two text formats up to the message. The second is for terminals.
var logrusOpening = regexp.MustCompile(`\blevel=(\w+) msg=|(?:^| )(INFO|WARN|ERRO|FATA)\[[^\]]*\] `)

// logrusLine reads a line that may be k3s', RKE2's or k0s' own.
func (l *lexer) logrusLine(c context, s string) bool {
	if !strings.Contains(s, " msg=") && !strings.Contains(s, "ERRO[") && !strings.Contains(s, "FATA[") && !strings.Contains(s, "INFO[") {
		return false
	}
	found := logrusOpening.FindStringSubmatchIndex(s)
	if found == nil {
		return false
	}
	level, message := s[max(found[2], found[4]):], s[found[1]:]
	if strings.HasPrefix(message, `"`) {
		if end := jsonscan.StringEnd(message, 0); end > 0 {
			message = jsonscan.Unescape(message[1:end-1]) + message[end:]
		}
	}
	c.ReadPrefix(s[:found[1]])
	l.timedByWrapper(&c, known.Host(&logline.Line{Time: c.wrapperTime(), Message: strings.TrimSpace(message), Level: logline.LevelOf(level)}))
	return true
}

// errorOpenings matches how Go's and cobra's last words begin, and then any other error that has only a word for its level.
var errorOpenings = regexp.MustCompile(`(Error: |error: |flag provided but not defined: |\[?(?:FATAL|Fatal|fatal)[\]: ])|\[?ERROR[\]: ]`)

// headerlessError reads such a line. Like a panic, it goes to the program that wrote the line before.
func (l *lexer) headerlessError(c context, s string) bool {
	if !strings.Contains(s, "rror: ") && !strings.Contains(s, "ERROR") && !strings.Contains(s, "atal") && !strings.Contains(s, "FATAL") && !strings.Contains(s, "flag provided") {
		return false
	}
	found := errorOpenings.FindStringSubmatchIndex(s)
	if found == nil || !endOfPrefix.MatchString(s[:found[0]]) {
		return false
	}
	c.ReadPrefix(s[:found[0]])
	line := logline.Line{Time: c.wrapperTime(), Message: strings.TrimSpace(s[found[0]:]), Level: logline.Error}
	if found[2] >= 0 {
		line.Level = logline.Fatal
	}
	l.parsed(&c, known.Headerless(&line))
	return true
}

// tableRow reads a row of a list of containers or of etcd's members.
func (l *lexer) tableRow(c context, s string) bool {
	state, isRow := statuslog.ReadRow(s)
	if isRow {
		l.add(&c, presentState).state = state
	}
	return isRow
}

// crashOpenings begin the line with which Go's runtime ends a process.
var crashOpenings = [...]string{"panic: ", "fatal error: "}

// endOfPrefix matches what may stand before that line: nothing, or a wrapper's tag, bar, time or opening quote.
var endOfPrefix = regexp.MustCompile(`(^[\s>]*|\]:? |\| |:\d\d(\.\d+)?(Z|[+-][\d:]+)? |\d \S+ [\w.-]+: |^[\d.]+: |\.log:|msg=")$`)

// crash reads such a line. It has no level, header or time, so it goes to the program that wrote the line before.
func (l *lexer) crash(c context, s string) bool {
	for _, opening := range crashOpenings {
		at := strings.Index(s, opening)
		if at < 0 || !endOfPrefix.MatchString(s[:at]) {
			continue
		}
		c.ReadPrefix(s[:at])
		event := record.Event{Signal: evidence.Crashed, Message: logline.Quote(strings.TrimSpace(s[at:]))}
		p := record.Parsed{Component: record.LastWriter, Time: c.wrapperTime()}
		p.Record = record.NewEvent(p.Time, 0, event)
		l.parsed(&c, p)
		return true
	}
	return false
}

// bareEtcdMessage reads any of etcd's messages, since the wrapper says that etcd wrote it.
func (l *lexer) bareEtcdMessage(c context, s string) bool {
	message := s
	if c.key != "msg" && c.key != "MESSAGE" {
		prefix, after, hasTag := strings.Cut(s, "]: ")
		if !hasTag || !strings.Contains(prefix, attr.Etcd) {
			return false
		}
		c.ReadPrefix(prefix + "]: ")
		message = after
	}
	if c.Labels.Program != attr.Etcd {
		return false
	}
	l.timedByWrapper(&c, known.Etcd(&logline.Line{Time: c.wrapperTime(), Caller: "etcdserver", Message: strings.TrimSpace(message)}))
	return true
}

// wrapperTime is the time for a message that has none. The wrapper's zone need not be the writer's.
func (c *context) wrapperTime() stamp.Time {
	t := cmp.Or(c.Time, c.Yearless)
	wallClock := t.Nanos + int64(t.Offset)*stamp.Second
	// The journal's prefix shows the host's wall clock. Where the line's own time agrees with it, that has the host's zone.
	isHostZone := c.Yearless.Form == stamp.Yearless && stamp.Abs(stamp.InYearNear(c.Yearless.Nanos, wallClock)-wallClock) <= 2*stamp.Second
	if t.Form == stamp.Zoned && !isHostZone {
		t.Form, t.Offset = stamp.Epoch, 0
	}
	return t
}

func (l *lexer) timedByWrapper(c *context, p record.Parsed) {
	if p.Record != nil && p.Record.Kind != record.KindSQL { // which has its start in its text
		p.Record.TimedByWrapper = true
	}
	l.parsed(c, p)
}
