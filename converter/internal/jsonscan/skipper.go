package jsonscan

// Skipper finds the end of an object or array whose text comes in pieces, without keeping any of it.
type Skipper struct {
	// Quoted is set when the JSON is itself the content of a string, so that its quotes and backslashes are escaped.
	Quoted bool

	depth    int
	inString bool
	// escaped is set after a backslash in one of the value's strings, outerEscaped after one in the string around it.
	escaped, outerEscaped bool
}

// Skip reads a piece; the first must begin with the opening bracket. It returns
// how many bytes of the piece belong to the value. The result is Closed at the
// closing bracket, Broken at the end of the line, and Cut if the value goes on.
func (s *Skipper) Skip(piece []byte) (int, End) {
	for at, c := range piece {
		if c == '\n' {
			return at, Broken
		}
		if s.Quoted && !s.outerEscaped {
			if c == '"' {
				return at, Broken // the string around the value has ended
			}
			if c == '\\' {
				s.outerEscaped = true
				continue
			}
		}
		s.outerEscaped = false
		if s.closes(c) {
			return at + 1, Closed
		}
	}
	return len(piece), Cut
}

// closes takes one byte of the value, and reports whether it is the last.
func (s *Skipper) closes(c byte) bool {
	switch {
	case s.escaped:
		s.escaped = false
	case c == '"':
		s.inString = !s.inString
	case s.inString:
		s.escaped = c == '\\'
	case c == '{' || c == '[':
		s.depth++
	case c == '}' || c == ']':
		s.depth--
		return s.depth == 0
	}
	return false
}
