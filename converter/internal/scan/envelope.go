package scan

import (
	"cmp"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/statuslog"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

// envelope takes names and a time from an unknown object, then looks for records in all its values.
func (l *lexer) envelope(c context, raw string, members []jsonscan.Member) {
	if c.fragment {
		return
	}
	if unwrap.IsManifest(members) {
		l.manifest(&c, raw)
		return
	}
	if len(members) == 2 && members[0].Key == "header" && members[1].Key == "members" {
		l.add(&c, presentState).state = statuslog.ReadMemberList(raw)
		return
	}
	if unwrap.IsCloudAuditEntry(members) {
		l.flaw(&c, record.CloudAuditLog)
		return
	}
	if !l.descend(&c, raw) {
		return
	}
	l.settings(&c, members, 0)
	mayContinue := !l.final && c.depth == 1
	if piece, ok := dockerPiece(members); ok && mayContinue && !strings.HasSuffix(piece, "\n") {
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
		case m.Raw[0] == '[' && !strings.Contains(m.Raw, `"`): // only numbers, of which there can be millions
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

// manifest reads what a Kubernetes object, or a list of them, says of damage.
func (l *lexer) manifest(c *context, raw string) {
	for _, p := range statuslog.Read(raw) {
		e := l.add(c, parsedLine)
		e.parsed, e.labels = p, cmp.Or(p.About, e.labels)
	}
}

// settings reads the names and the time in an envelope and in its small objects, such as labels.
func (l *lexer) settings(c *context, members []jsonscan.Member, depth int) {
	for i, m := range members {
		opensArray := m.Key == "" && i == 0 && len(members) > 1
		switch {
		case opensArray && m.IsString(): // Loki: [time, line]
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
	case "labels", "resource", "kubernetes", "stream", "fields", "attrs", "attributes", "resources", "sourceLocation":
		return true
	}
	return false
}

// dockerPiece returns the text of a line of Docker's json-file driver, which cuts long lines into pieces.
func dockerPiece(members []jsonscan.Member) (string, bool) {
	n := len(members)
	if n != 3 && n != 4 { // it may add attrs
		return "", false
	}
	if members[0].Key != "log" || members[1].Key != "stream" || members[n-1].Key != "time" {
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
