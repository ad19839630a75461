package scan

import (
	"bytes"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/unwrap"
)

// openObject is an object of a pretty-printed document that has not closed yet.
type openObject struct {
	offset, line int
	// element is set unless the object is the value of a key.
	element bool
	// isManifest is set once its members have shown it to be a Kubernetes object or list. depth counts the objects since the nearest such one.
	isManifest bool
	depth      int
}

const quoteMarks = " \t>"

func opensDocument(line string) bool {
	if !strings.HasSuffix(line, "{") && !strings.HasSuffix(line, " ") {
		return false // nearly every line, so this comes first
	}
	return strings.TrimLeft(strings.TrimRight(line, " "), quoteMarks+"[},") == "{"
}

// continueDocument adds a line to a pretty-printed document. Each element of
// an array is lexed and dropped as it closes, so a document can be of any size.
func (s *Stream) continueDocument(line string, number int) bool {
	u := s.pending
	line = strings.TrimLeft(line, quoteMarks)
	if !belongsToDocument(line) {
		return false
	}
	if u.skipped == nil && (len(u.joined)+len(line) > record.MaxBytes || len(u.objects) > record.MaxNesting) {
		return false // later lines are read one by one, as quoted strings
	}
	for line != "" {
		if u.skipped != nil {
			line = u.skipValue(line)
		} else {
			line = s.readToBracket(line, number)
		}
	}
	u.joined = append(u.joined, '\n')
	if len(u.objects) == 0 {
		s.pending = nil
	}
	return true
}

// belongsToDocument reports whether a line without its indentation can be part of pretty-printed JSON.
func belongsToDocument(line string) bool {
	const glance = 128
	if line == "" {
		return true
	}
	if !strings.Contains(`"{}[]-0123456789tfn`, line[:1]) || unwrap.OpensLogLine(line) {
		return false
	}
	at, shape := unwrap.Find(line[:min(len(line), glance)])
	quotesIt := line[0] == '"' || line[0] == '['
	opensObject := at == 0 && shape == unwrap.Object
	return shape == unwrap.NoShape || quotesIt || opensObject
}

// readToBracket keeps a line up to its first bracket, acts on that, and returns the rest.
func (s *Stream) readToBracket(line string, number int) (rest string) {
	u := s.pending
	at := jsonscan.IndexUnquoted(line, "{}[")
	if at < 0 {
		u.joined = append(u.joined, line...)
		return ""
	}
	u.joined = append(u.joined, line[:at+1]...)
	key, isValue := strings.CutSuffix(strings.TrimRight(line[:at], " "), ":")
	key = strings.Trim(key, `", `)
	canSkip := isValue && line[at] != '}' && u.canSkip(key)
	switch {
	case line[at] == '}':
		s.closeObject(u)
	case canSkip && key == "status" && line[at] == '{' && len(u.objects) > 0:
		// The keys that show its owner to be a pod may be still to come, so it is kept whole, as inside a manifest.
		u.open(openObject{offset: len(u.joined) - 1, line: number, depth: 1})
	case canSkip:
		u.skipped = new(jsonscan.Skipper)
		u.skipped.Skip([]byte(line[at : at+1]))
	case line[at] == '{':
		u.open(openObject{offset: len(u.joined) - 1, line: number, element: !isValue})
	}
	return line[at+1:]
}

func (u *unfinished) open(object openObject) {
	if n := len(u.objects); n > 0 && (u.objects[n-1].isManifest || u.objects[n-1].depth > 0) {
		object.depth = u.objects[n-1].depth + 1
	}
	u.objects = append(u.objects, object)
}

// canSkip reports whether the value that has just opened under a key holds nothing of use.
func (u *unfinished) canSkip(key string) bool {
	if len(u.objects) == 0 {
		return unwrap.HoldsNoRecords(key)
	}
	owner := &u.objects[len(u.objects)-1]
	// Log services use some of these keys too, so the members before them must decide.
	if owner.depth == 0 && !owner.isManifest && slices.Contains([]string{"items", "data", "spec", "status"}, key) {
		members, _, _ := jsonscan.Scan(string(u.joined[owner.offset:]), nil)
		owner.isManifest = unwrap.IsManifest(members)
	}
	if owner.isManifest || owner.depth > 0 {
		return key == "data" || key != "status" && unwrap.HoldsNoRecords(key)
	}
	return unwrap.HoldsNoRecords(key)
}

// skipValue passes over a line's part of a value that holds no records, and returns the rest.
func (u *unfinished) skipValue(line string) (rest string) {
	n, end := u.skipped.Skip([]byte(line))
	if end == jsonscan.Closed {
		u.joined, u.skipped = append(u.joined, line[n-1]), nil
	}
	return line[n:]
}

func (s *Stream) closeObject(u *unfinished) {
	if len(u.objects) == 0 {
		return
	}
	object := u.objects[len(u.objects)-1]
	u.objects = u.objects[:len(u.objects)-1]
	if !object.element || object.depth > 1 {
		return
	}
	mode := lexDocument
	if object.isManifest || object.depth == 1 {
		mode = lexManifest
	}
	text := string(u.joined[object.offset:])
	u.joined = append(u.joined[:object.offset], bytes.Repeat([]byte("\n"), strings.Count(text, "\n"))...)
	s.pending = nil // so that nothing in the element can replace the document
	s.relex(context{}, text, object.line, mode)
	s.pending = u
}
