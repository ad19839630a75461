package etcdlog

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/logline"
	"github.com/hindspan/hindspan/converter/internal/record"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

// TextLine takes apart the "package: message" of the text log that etcd 3.3 and 3.4 write.
func TextLine(at stamp.Time, text string) *logline.Line {
	source, message, _ := strings.Cut(strings.TrimSpace(text), ": ")
	if source == "INFO" {
		source = "raft" // the library has a logger of its own, which prints a level there
	}
	return &logline.Line{Time: at, Caller: source, Message: strings.TrimSpace(message)}
}

// ReadTextWarning reads `PREFIX request "REQUEST" with result "RESULT" took too long (D) to execute`.
func ReadTextWarning(l *logline.Line, p *record.Parsed) {
	const tooLong = " took too long ("
	at := strings.LastIndex(l.Message, tooLong)
	if at < 0 || !strings.Contains(l.Message[at:], ")") {
		p.Flaw = record.CutRecord
		return
	}
	took, _, _ := strings.Cut(l.Message[at+len(tooLong):], ")")
	prefix, body, _ := strings.Cut(l.Message[:at], `request "`)
	request, result, _ := strings.Cut(strings.TrimSuffix(body, `"`), `" with result "`)
	e := &record.Etcd{Prefix: prefix, Request: request}
	if strings.Contains(request, `:\"`) { // a paste may have lost the outer escaping
		e.Request = jsonscan.Unescape(request)
	}
	result, failed := strings.CutPrefix(jsonscan.Unescape(result), "error:")
	if failed {
		e.Error = result
	} else {
		e.Response = result
	}
	warning(p, e, took, false)
}

// ReadSlowEntries reads "apply entries took too long [D for N entries]".
func ReadSlowEntries(l *logline.Line, p *record.Parsed) {
	wordAfter := func(mark string) string {
		_, rest, _ := strings.Cut(l.Message, mark)
		word, _, _ := strings.Cut(rest, " ")
		return word
	}
	warning(p, &record.Etcd{Request: "entries:" + wordAfter(" for ")}, wordAfter("["), false)
}

// BracketedLine takes apart `TIME] [LEVEL] [file:line] ["message"] [key=value] ...`, in which
// TiKV's PD logs for the etcd inside it. It also returns the text after the last bracket.
func BracketedLine(s string) (line *logline.Line, rest string) {
	at, n := stamp.ISO(s)
	line = &logline.Line{Time: at, Members: []jsonscan.Member{}}
	rest = strings.TrimPrefix(s[n:], "]")
	const level, caller, message = 0, 1, 2
	for column := 0; strings.HasPrefix(rest, " ["); column++ {
		end := jsonscan.IndexUnquoted(rest, "]")
		if end < 0 {
			line.Cut = true
			return line, ""
		}
		content := rest[len(" ["):end]
		rest = rest[end+1:]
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
