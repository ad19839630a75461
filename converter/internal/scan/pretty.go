package scan

import (
	"bytes"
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
}

const quoteMarks = " \t>"

func opensDocument(line string) bool {
	return strings.TrimLeft(strings.TrimRight(line, " "), quoteMarks+"[},") == "{"
}

// continueDocument adds a line to a pretty-printed document. Each element of
// an array is lexed and dropped as it closes, so a document can be of any size.
func (s *Stream) continueDocument(line string, number int) bool {
	u := s.pending
	line = strings.TrimLeft(line, quoteMarks)
	if at, shape := unwrap.Find(line[:min(len(line), 128)]); line != "" && !strings.Contains(`"{}[]-0123456789tfn`, line[:1]) ||
		unwrap.OpensLogLine(line) || shape != unwrap.NoShape && line[0] != '"' && line[0] != '[' && (at > 0 || shape != unwrap.Object) {
		return false
	}
	if len(u.joined)+len(line) > record.MaxBytes || len(u.objects) > record.MaxNesting {
		return false // later lines are read one by one, as quoted strings
	}
	from := 0
	for at := 0; at < len(line); at++ {
		switch line[at] {
		case '"':
			if at = jsonscan.StringEnd(line, at) - 1; at < 0 {
				at = len(line)
			}
		case '{':
			u.joined, from = append(u.joined, line[from:at]...), at
			isValue := strings.HasSuffix(strings.TrimRight(line[:at], " "), ":")
			u.objects = append(u.objects, openObject{len(u.joined), number, !isValue})
		case '}':
			if len(u.objects) > 0 {
				u.joined, from = append(u.joined, line[from:at+1]...), at+1
				s.closeObject(u)
			}
		}
	}
	if u.joined = append(append(u.joined, line[from:]...), '\n'); len(u.objects) == 0 {
		s.pending = nil
	}
	return true
}

func (s *Stream) closeObject(u *unfinished) {
	object := u.objects[len(u.objects)-1]
	if u.objects = u.objects[:len(u.objects)-1]; !object.element {
		return
	}
	text := string(u.joined[object.offset:])
	u.joined = append(u.joined[:object.offset], bytes.Repeat([]byte("\n"), strings.Count(text, "\n"))...)
	s.pending = nil // so that nothing in the element can replace the document
	s.relex(context{}, text, object.line, lexDocument)
	s.pending = u
}
