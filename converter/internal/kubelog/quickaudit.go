package kubelog

import (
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
	c := cursor{rest: line, fits: true}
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
	received, _ := stamp.ISO(c.text(`,"requestReceivedTimestamp":"`))
	e.Time, _ = stamp.ISO(c.text(`,"stageTimestamp":"`))
	e.Time.Form = min(e.Time.Form, stamp.Epoch) // always UTC, whatever the host's zone
	e.Duration = e.Time.Nanos - received.Nanos
	isQuick := e.Duration < shortestRequest || e.Stage != record.StageComplete
	return c.fits && c.isAtEnd() && received.Absolute() && e.Time.Absolute() && isQuick && !showsStart(r)
}

func (e *QuickEvent) readObject(c *cursor) {
	object := c.skipTo(`}`)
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
	c.rest = value[end+1:]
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

func (c *cursor) readStatus(r *record.Request) {
	const plain, digits = `,"responseStatus":{"metadata":{},"code":`, len("200")
	if code, isPlain := strings.CutPrefix(c.rest, plain); isPlain && len(code) > digits && code[digits] == '}' {
		r.Status = int(code[0]-'0')*100 + int(code[1]-'0')*10 + int(code[2]-'0')
		c.rest = code[digits+1:]
		return
	}
	value := c.rest[len(`,"responseStatus":`):]
	var buffer [8]jsonscan.Member
	_, n, how := jsonscan.Scan(value, buffer[:0])
	if how != jsonscan.Closed {
		c.giveUp()
		return
	}
	readStatus(jsonscan.Member{Raw: value[:n]}, r)
	c.rest = value[n:]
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
