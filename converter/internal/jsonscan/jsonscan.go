// Package jsonscan splits one level of a JSON object or array into its
// members without copying. Unlike a JSON library it gives whatever precedes a
// cut or a fault, and says where the value ended, since a log line may hold
// half a record or several.
package jsonscan

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hindspan/hindspan/converter/internal/ascii"
)

// maxNesting stops the search for the end of a value that only ever opens.
const maxNesting = 64

// Member is one value with its key, which is empty in an array.
type Member struct {
	Key string
	// Raw is the value as written, with its quotes or brackets.
	Raw string
	// Cut is set when the text ended inside the value.
	Cut bool
}

// End says how a scan stopped.
type End uint8

// The ways in which a scan stops.
const (
	Closed End = iota // at the closing bracket
	Cut               // at the end of the text
	Broken            // at something that is not JSON
)

// Scan appends the members of the object or array that opens s to members.
// It also returns the number of bytes that it read.
func Scan(s string, members []Member) ([]Member, int, End) {
	isObject := s[0] == '{'
	for at := 1; ; {
		for at < len(s) && (s[at] <= ' ' || s[at] == ',') {
			at++
		}
		if at == len(s) {
			return members, at, Cut
		}
		if s[at] == '}' || s[at] == ']' {
			return members, at + 1, Closed
		}
		var key string
		if isObject {
			if s[at] != '"' {
				return members, at, Broken
			}
			keyEnd := StringEnd(s, at)
			if keyEnd < 0 {
				return members, len(s), Cut
			}
			key, at = s[at+1:keyEnd-1], skipSpace(s, keyEnd)
			if at < len(s) && s[at] != ':' {
				return members, at, Broken
			}
			at = skipSpace(s, at+1)
			if at >= len(s) {
				return members, len(s), Cut
			}
		}
		end, how := valueEnd(s, at)
		if how == Broken {
			return members, at, Broken
		}
		next := skipSpace(s, end)
		if how == Closed && next < len(s) && !endsValue(s[next]) {
			return members, at, Broken
		}
		members = append(members, Member{key, s[at:end], how == Cut})
		at = next
	}
}

func endsValue(c byte) bool { return c == ',' || c == '}' || c == ']' }

func skipSpace(s string, at int) int {
	for at < len(s) && s[at] <= ' ' {
		at++
	}
	return at
}

// StringEnd returns the index after the quote that closes the string opening at s[at], or -1.
func StringEnd(s string, at int) int {
	for at++; ; at++ {
		next := strings.IndexByte(s[at:], '"')
		if next < 0 {
			return -1
		}
		at += next
		backslashes := 0
		for s[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at + 1
		}
	}
}

// IndexUnquoted returns the index of the first byte of set that is not in a string, or -1.
func IndexUnquoted(s, set string) int {
	for at := 0; 0 <= at && at < len(s); {
		switch {
		case s[at] == '"':
			at = StringEnd(s, at)
		case ascii.IsOneOf(s[at], set):
			return at
		default:
			at++
		}
	}
	return -1
}

func valueEnd(s string, at int) (int, End) {
	switch s[at] {
	case '"':
		if end := StringEnd(s, at); end > 0 {
			return end, Closed
		}
	case '{', '[':
		return bracketEnd(s, at)
	default:
		for end := at; end < len(s); end++ {
			if c := s[end]; c <= ' ' || endsValue(c) || c == '{' || c == '"' {
				if end == at {
					return at, Broken
				}
				return end, Closed
			}
		}
	}
	return len(s), Cut
}

func bracketEnd(s string, at int) (int, End) {
	for depth := 0; at < len(s); at++ {
		switch s[at] {
		case '"':
			end := StringEnd(s, at)
			if end < 0 {
				return len(s), Cut
			}
			at = end - 1
		case '{', '[':
			depth++
			if depth > maxNesting {
				return at, Broken
			}
		case '}', ']':
			depth--
			if depth == 0 {
				return at + 1, Closed
			}
		}
	}
	return len(s), Cut
}

// Lookup returns the first member with a key, or the zero Member.
func Lookup(members []Member, key string) Member {
	for i := range members {
		if members[i].Key == key {
			return members[i]
		}
	}
	return Member{}
}

// IsString reports whether the value is a string.
func (m Member) IsString() bool { return strings.HasPrefix(m.Raw, `"`) }

// IsNested reports whether the value is an object or an array.
func (m Member) IsNested() bool { return m.Raw != "" && (m.Raw[0] == '{' || m.Raw[0] == '[') }

// Text returns a string's content or any other value as written. A value that was cut gives "".
func (m Member) Text() string {
	if m.Cut {
		return ""
	}
	return m.Partial()
}

// Partial is like Text, but returns what there is of a value that was cut.
func (m Member) Partial() string {
	switch {
	case !m.IsString():
		return m.Raw
	case m.Cut:
		return Unescape(m.Raw[1:])
	}
	return Unescape(m.Raw[1 : len(m.Raw)-1])
}

// Int returns the value as an integer, or 0.
func (m Member) Int() int64 {
	n, _ := strconv.ParseInt(m.Text(), 10, 64)
	return n
}

// Members appends the members of a nested value to buffer.
func (m Member) Members(buffer []Member) []Member {
	if m.IsNested() {
		buffer, _, _ = Scan(m.Raw, buffer)
	}
	return buffer
}

// Unescape resolves the backslash escapes of JSON, Go and protobuf text, which
// do not conflict. It leaves alone what it does not understand.
func Unescape(s string) string {
	at := strings.IndexByte(s, '\\')
	if at < 0 {
		return s
	}
	var out strings.Builder
	out.Grow(len(s))
	for ; at >= 0 && at+1 < len(s); at = strings.IndexByte(s, '\\') {
		out.WriteString(s[:at])
		s = s[at:]
		switch c := s[1]; c {
		case '"', '\\', '/', '\'':
			out.WriteByte(c)
			s = s[2:]
		default:
			s = unescapeOne(&out, s)
		}
	}
	out.WriteString(s)
	return out.String()
}

func unescapeOne(out *strings.Builder, s string) (rest string) {
	if high := hexRune(s); utf16.IsSurrogate(high) {
		if r := utf16.DecodeRune(high, hexRune(s[6:])); r != utf8.RuneError {
			out.WriteRune(r)
			return s[12:]
		}
	}
	r, multibyte, rest, err := strconv.UnquoteChar(s, 0)
	switch {
	case err != nil:
		out.WriteByte('\\')
		return s[1:]
	case multibyte:
		out.WriteRune(r)
	default:
		out.WriteByte(byte(r))
	}
	return rest
}

func hexRune(s string) rune {
	if len(s) < 6 || s[:2] != `\u` {
		return 0
	}
	n, _ := strconv.ParseUint(s[2:6], 16, 16)
	return rune(n)
}

// AppendPlain appends the content of the string that opens s, and returns the text after that string.
// It is quicker than [StringEnd] and [Unescape] where quotes are dense, as in JSON that is itself a string.
// It reports false if the string does not end, or needs Unescape.
func AppendPlain(to []byte, s string) (content []byte, rest string, ok bool) {
	const word = 8
	n := len(to)
	to = slices.Grow(to, len(s))[:n+len(s)]
	for at := 1; at < len(s)-1; {
		if at+word < len(s) { // copy a word, and keep what stands before its first quote or backslash
			bytes := binary.LittleEndian.Uint64([]byte(s[at : at+word]))
			binary.LittleEndian.PutUint64(to[n:], bytes)
			plain := bits.TrailingZeros64(marks(bytes, '"')|marks(bytes, '\\')) / 8
			if at, n = at+plain, n+plain; plain == word {
				continue
			}
		}
		c := s[at]
		switch c {
		case '"':
			return to[:n], s[at+1:], true
		case '\\':
			at++
			if c = s[at]; c == 'n' {
				c = '\n'
			} else if c != '"' && c != '\\' && c != '/' {
				return nil, "", false
			}
		}
		to[n] = c
		at, n = at+1, n+1
	}
	return nil, "", false
}

// marks sets the top bit of the first byte in a word that equals c, and of none before that.
func marks(word uint64, c byte) uint64 {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	word ^= ones * uint64(c) // which makes that byte zero, so that subtracting borrows there
	return (word - ones) &^ word & tops
}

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
