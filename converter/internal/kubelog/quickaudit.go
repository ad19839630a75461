package kubelog

import (
	"cmp"
	"net/http"
	"strconv"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// Nearly all of an audit log is quick requests, which are only counted. The API server always writes an
// event's fields in the same order, so those are read by walking along that order, with no search for keys.
// Whatever does not fit, such as a slow request or a body, is left to [ParseAudit], which gives the same result.

// AuditOpening is how the API server begins every event.
const AuditOpening = `{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"`

// QuickEvent is an audit event that makes no span.
type QuickEvent struct {
	Request  record.Request
	Stage    record.Stage
	Time     stamp.Time
	Duration int64
	// name is the room for the only field that Request has.
	name [1]record.Field
}

// Read reports whether the line is one such event and nothing else.
func (e *QuickEvent) Read(line string) bool {
	c := cursor{rest: line, fits: true, afterEscape: len(line) - cmp.Or(strings.IndexByte(line, '\\')+1, len(line))}
	r := &e.Request
	*r = record.Request{}
	c.text(AuditOpening)
	r.AuditID = c.text(`,"auditID":"`)
	e.Stage = stageNamed(c.text(`,"stage":"`))
	r.URI = c.text(`,"requestURI":"`)
	r.Verb = c.text(`,"verb":"`)
	r.User = c.text(`,"user":{"username":"`)
	c.skipTo(`},"sourceIPs":[`) // past the groups, and any user who is impersonated
	r.Client = c.text(`"`)
	c.skipTo(`]`)
	if c.has(`,"userAgent":"`) {
		r.UserAgent = c.text(`,"userAgent":"`)
	}
	if c.has(`,"objectRef":{`) {
		e.readObject(&c)
	}
	if c.has(`,"responseStatus":{`) {
		c.readStatus(r)
	}
	received, _ := stamp.ISO(c.text(receivedKey))
	e.Time, _ = stamp.ISO(c.text(`,"stageTimestamp":"`))
	e.Time.Form = min(e.Time.Form, stamp.Epoch) // always UTC, whatever the host's zone
	e.Duration = e.Time.Nanos - received.Nanos
	isQuick := e.Duration < shortestRequest || e.Stage != record.StageComplete
	return c.fits && c.isAtEnd() && received.Absolute() && e.Time.Absolute() && isQuick && !showsStart(r)
}

func (e *QuickEvent) readObject(c *cursor) {
	object := c.skipTo(`}`)
	if e.Request.Verb != "create" { // any other request has its object's name in its path
		return
	}
	if _, name, hasName := strings.Cut(object, `"name":"`); hasName {
		name, _, _ = strings.Cut(name, `"`)
		e.name[0] = record.Field{Key: "name", Value: jsonscan.Unescape(name)}
		e.Request.Fields = e.name[:]
	}
}

// cursor walks along a line. Once something does not fit, all that follows is empty.
type cursor struct {
	rest string
	fits bool
	// afterEscape is how much of the line follows its first backslash, which is nearly always in the annotations.
	afterEscape int
}

func (c *cursor) has(opening string) bool { return strings.HasPrefix(c.rest, opening) }

func (c *cursor) giveUp() string {
	c.rest, c.fits = "", false
	return ""
}

// text reads the string that follows an opening, which ends with the string's first quote.
func (c *cursor) text(opening string) string {
	if !c.has(opening) {
		return c.giveUp()
	}
	value := c.rest[len(opening):]
	end := strings.IndexByte(value, '"')
	if end < 0 || end > 0 && value[end-1] == '\\' {
		return c.giveUp()
	}
	if c.rest = value[end+1:]; len(c.rest) > c.afterEscape {
		return value[:end]
	}
	return jsonscan.Unescape(value[:end])
}

// skipTo moves past a mark, and returns what stood before it.
func (c *cursor) skipTo(mark string) string {
	before, after, found := strings.Cut(c.rest, mark)
	if !found {
		return c.giveUp()
	}
	c.rest = after
	return before
}

// readStatus reads the message only of a status that can be a failure. Conflicts and missing objects are far more common.
func (c *cursor) readStatus(r *record.Request) {
	const opening, codeKey, digits = `,"responseStatus":`, `"code":`, len("200")
	value := c.rest[len(opening):]
	if end := indexRare(value, receivedKey, 'T') - len("}"); end >= len(codeKey)+digits && strings.HasSuffix(value[:end-digits], codeKey) {
		status, err := strconv.Atoi(value[end-digits : end])
		hasBody := end > len(`{"metadata":{},"code":200`) && indexRare(value[:end], `Object":`, 'O') >= 0
		mayBeOnQuota := status == http.StatusConflict && strings.Contains(value, "resourcequotas")
		if err == nil && status < http.StatusTooManyRequests && !hasBody && !mayBeOnQuota {
			r.Status, c.rest = status, value[end+len("}"):]
			return
		}
	}
	var buffer [8]jsonscan.Member
	_, n, how := jsonscan.Scan(value, buffer[:0])
	if how != jsonscan.Closed {
		c.giveUp()
		return
	}
	readStatus(jsonscan.Member{Raw: value[:n]}, r)
	c.rest = value[n:]
}

const receivedKey = `,"requestReceivedTimestamp":"`

// indexRare is strings.Index for a needle that has one rare byte. A search by its first byte would stop at every comma.
func indexRare(s, needle string, rare byte) int {
	offset := strings.IndexByte(needle, rare)
	for at := offset; at < len(s); at++ {
		next := strings.IndexByte(s[at:], rare)
		if next < 0 {
			break
		}
		if at += next; strings.HasPrefix(s[at-offset:], needle) {
			return at - offset
		}
	}
	return -1
}

// isAtEnd reports whether only the annotations are left. Another record in them would mean that the line has lost a line break.
func (c *cursor) isAtEnd() bool {
	annotations, hasAnnotations := strings.CutPrefix(c.rest, `,"annotations":{`)
	if !hasAnnotations {
		return c.rest == "}"
	}
	holdsRecord := strings.IndexByte(annotations, '{') >= 0 && strings.Contains(strings.ReplaceAll(annotations, `{\"`, ""), `{"`)
	return strings.HasSuffix(annotations, `}}`) && !holdsRecord
}
