package known

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/record"
)

// pattern is a row's text, taken apart.
type pattern struct {
	// opening is the text before the first value. It alone decides whether a line can be skipped at a glance.
	opening string
	values  []value
	whole   bool
}

// value is a {name} and the text that follows it.
type value struct{ name, after string }

func parsePattern(text string) pattern {
	var p pattern
	text, p.whole = strings.CutSuffix(text, "$")
	pieces := strings.Split(text, "{")
	p.opening = pieces[0]
	for _, piece := range pieces[1:] {
		name, after, _ := strings.Cut(piece, "}")
		p.values = append(p.values, value{name, after})
	}
	return p
}

// match returns the values in a message that begins with the opening. A value runs up to
// the text that follows it. With none, it is one word, or the rest if the pattern is whole.
func (p *pattern) match(message string) (values []record.Field, ok bool) {
	rest := message[len(p.opening):]
	for _, v := range p.values {
		end := len(rest)
		if v.after != "" {
			end = strings.Index(rest, v.after)
		} else if wordEnd := strings.IndexAny(rest, " ,)"); wordEnd >= 0 && !p.whole {
			end = wordEnd
		}
		if end < 0 {
			return nil, false
		}
		values = append(values, record.Field{Key: v.name, Value: rest[:end]})
		rest = rest[end+len(v.after):]
	}
	return values, rest == "" || !p.whole
}
