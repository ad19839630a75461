package unwrap

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
)

// Quoted handles a record at s[at:] that lies in a quoted string, as in CSV,
// logfmt or a fragment of JSON. It returns the string's content, the text before
// it and the text after it.
func Quoted(s string, at int) (before, content, after string, ok bool) {
	open := openQuote(s[:at])
	if open < 0 {
		return "", "", "", false
	}
	next := strings.IndexByte(s[open+1:], '"') + open + 1
	if next > open && s[next-1] != '\\' && strings.HasPrefix(s[next:], `""`) {
		content, after = cutDoubled(s[open+1:])
		return s[:open], content, after, true
	}
	end := jsonscan.StringEnd(s, open)
	switch {
	case end < 0:
		return s[:open], jsonscan.Unescape(s[open+1:]), "", true
	case end <= at || end < len(s) && !strings.Contains(" \t,;}]", s[end:end+1]):
		return "", "", "", false // quote marks around a line, with nothing escaped
	}
	return s[:open], jsonscan.Unescape(s[open+1 : end-1]), s[end:], true
}

// openQuote returns the index of a quote that prefix leaves open, or -1.
func openQuote(prefix string) int {
	for at := 0; ; {
		next := strings.IndexByte(prefix[at:], '"')
		if next < 0 {
			return -1
		}
		open := at + next
		// In CSV a doubled quote continues the string that it seems to close.
		for at = open; at < len(prefix) && prefix[at] == '"'; {
			at = jsonscan.StringEnd(prefix, at)
			if at < 0 {
				return open
			}
		}
	}
}

// cutDoubled reads a CSV field from after its opening quote.
func cutDoubled(s string) (content, after string) {
	end := 0
	for {
		next := strings.IndexByte(s[end:], '"')
		if next < 0 {
			end = len(s)
			break
		}
		end += next
		if !strings.HasPrefix(s[end:], `""`) {
			after = s[end+1:]
			break
		}
		end += 2
	}
	return strings.ReplaceAll(s[:end], `""`, `"`), after
}

// InQuotes reports whether text ends inside a quoted string.
func InQuotes(text string) bool { return openQuote(text) >= 0 }
