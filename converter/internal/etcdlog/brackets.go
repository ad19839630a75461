package etcdlog

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// BracketedLine takes apart `TIME] [LEVEL] [file:line] ["message"] [key=value] ...`, in which
// TiKV's PD logs for the etcd inside it. It also returns the text after the last bracket.
func BracketedLine(s string) (line *logline.Line, rest string) {
	at, n := stamp.ISO(s)
	line = &logline.Line{Time: at, Members: []jsonscan.Member{}}
	rest = strings.TrimPrefix(s[n:], "]")
	const level, caller, message = 0, 1, 2
	for column := 0; strings.HasPrefix(rest, " ["); column++ {
		content, after, closed := cutBracket(rest[len(" ["):])
		if !closed {
			line.Cut = true
			return line, ""
		}
		rest = after
		switch column {
		case level:
			line.Level = logline.LevelOf(content)
		case caller:
			line.Caller = content
		case message:
			line.Message = asMember("", content).Text()
		default:
			key, value, _ := strings.Cut(content, "=")
			line.Members = append(line.Members, asMember(strings.Trim(key, `"`), value))
		}
	}
	return line, rest
}

// cutBracket finds the closing bracket that is not in a quoted string.
func cutBracket(s string) (content, after string, closed bool) {
	for at := 0; at < len(s); at++ {
		switch s[at] {
		case ']':
			return s[:at], s[at+1:], true
		case '"':
			end := jsonscan.StringEnd(s, at)
			if end < 0 {
				return "", "", false
			}
			at = end - 1
		}
	}
	return "", "", false
}

// asMember gives a value the form that it has in etcd's own JSON.
func asMember(key, value string) jsonscan.Member {
	isQuoted := len(value) >= 2 && value[0] == '"' && value[len(value)-1] == '"'
	if !isQuoted {
		value = `"` + value + `"`
	}
	m := jsonscan.Member{Key: key, Raw: value}
	if key == "steps" && strings.HasPrefix(value, `"[`) {
		m.Raw = m.Text() // an array, quoted once more
	}
	return m
}
