package kubelog

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/ascii"
	"github.com/hindspan/hindspan/converter/internal/record"
)

// layout is the order in which a version prints a handler's fields. The user
// agent can hold anything, so the keys before it are found from the left and
// the keys after it from the right.
type layout struct{ before, after []string }

var (
	sortedLayout = layout{
		before: []string{",audit-id:", ",client:", ",api-group:", ",api-version:", ",name:", ",subresource:",
			",namespace:", ",protocol:", ",resource:", ",scope:", ",url:", ",user-agent:"},
		after: []string{",verb:"},
	}
	sortedLayoutTo128 = layout{
		before: []string{",audit-id:", ",client:", ",protocol:", ",resource:", ",scope:", ",url:", ",user-agent:"},
		after:  []string{",verb:"},
	}
	urlFirstLayout = layout{before: []string{",user-agent:"}, after: []string{",protocol:", ",accept:", ",client:", ",audit-id:"}}
)

// Fields appends the key:value pairs of a header or step to into. They are
// joined by commas with no quoting, and values hold commas and colons.
func Fields(text string, into []record.Field) []record.Field {
	switch {
	case strings.HasPrefix(text, "accept:") && strings.Contains(text, ",api-version:"):
		return sortedLayout.split(text, into)
	case strings.HasPrefix(text, "accept:"):
		return sortedLayoutTo128.split(text, into)
	case strings.HasPrefix(text, "url:") && strings.Contains(text, ",user-agent:"):
		return urlFirstLayout.split(text, into)
	}
	for text != "" {
		key, rest, ok := strings.Cut(text, ":")
		if !ok {
			return append(into, record.Field{Key: "detail", Value: text})
		}
		end := len(rest)
		if key != "err" && key != "error" { // these come last, and are free text
			end = nextKey(rest)
		}
		into = append(into, record.Field{Key: key, Value: rest[:end]})
		text = rest[min(end+1, len(rest)):]
	}
	return into
}

// nextKey returns the index of the next comma that is followed by "word:", or len(text).
func nextKey(text string) int {
	for at := 0; ; at++ {
		comma := strings.IndexByte(text[at:], ',')
		if comma < 0 {
			return len(text)
		}
		at += comma
		end := at + 1
		for end < len(text) && isKeyByte(text[end]) {
			end++
		}
		if end > at+1 && end < len(text) && text[end] == ':' {
			return at
		}
	}
}

func isKeyByte(c byte) bool {
	return ascii.IsLetter(c) || ascii.IsOneOf(c, "-._")
}

func (l *layout) split(text string, into []record.Field) []record.Field {
	key, text, _ := strings.Cut(text, ":")
	for _, next := range l.before {
		if at := indexAtComma(text, next); at >= 0 {
			into = append(into, record.Field{Key: key, Value: text[:at]})
			key, text = next[1:len(next)-1], text[at+len(next):]
		}
	}
	agent := len(into)
	into = append(into, record.Field{Key: key})
	for _, last := range l.after {
		if at := lastIndex(text, last); at >= 0 {
			into = append(into, record.Field{Key: last[1 : len(last)-1], Value: text[at+len(last):]})
			text = text[:at]
		}
	}
	into[agent].Value = text
	return into
}

// indexAtComma is strings.Index for a needle that nearly always begins at the first comma.
func indexAtComma(text, needle string) int {
	if at := strings.IndexByte(text, ','); at < 0 || strings.HasPrefix(text[at:], needle) {
		return at
	}
	return strings.Index(text, needle)
}
