package unwrap

import (
	"strings"
	"unicode/utf8"

	"github.com/hindspan/hindspan/converter/internal/stamp"
)

var (
	// invisibleMarks are left by editors, browsers and syslog.
	invisibleMarks = strings.NewReplacer("\u00a0", " ", "\ufeff", "", "\u200b", "", "#033[", "\x1b[")
	apostrophes    = strings.NewReplacer("‘", "'", "’", "'", "&#39;", "'", "&#x27;", "'")
	quotes         = strings.NewReplacer("“", `"`, "”", `"`, "&quot;", `"`, "&#34;", `"`, "&gt;", ">", "&lt;", "<", "&amp;", "&")
)

// straighten restores the quotes of lines that have lost them all. Elsewhere a curly quote is part of the text.
func straighten(text string) string {
	var out strings.Builder
	for line := range strings.Lines(invisibleMarks.Replace(text)) {
		if !strings.Contains(line, `"`) {
			line = quotes.Replace(line)
		}
		if strings.Contains(line, "(duration:") {
			line = apostrophes.Replace(line)
		}
		out.WriteString(line)
	}
	return out.String()
}

// Clean undoes what copying does to text: colours, typographic spaces and
// quotes, and fixed-width wrapping. Every record stays on the line on which it began.
func Clean(text string) string {
	for _, mark := range []string{"\xe2\x80", "\xc2\xa0", "\ufeff", "#033[", "&quot;", "&#"} {
		if containsRare(text, mark) {
			text = straighten(text)
			break
		}
	}
	if strings.IndexByte(text, '\r') >= 0 {
		text = strings.ReplaceAll(strings.ReplaceAll(text, "\r\r\n", "\n"), "\r\n", "\n")
		if strings.IndexByte(text, '\n') < 0 || strings.Count(text, "\r") > strings.Count(text, "\n") {
			text = strings.ReplaceAll(text, "\r", "\n")
		}
	}
	text = StripColours(text)
	if width := wrapWidth(text); width > 0 {
		text = rejoin(text, width)
	}
	return text
}

// containsRare is strings.Contains for a needle whose first byte is rare, which vectorises best.
func containsRare(text, needle string) bool {
	at := strings.IndexByte(text, needle[0])
	return at >= 0 && strings.Contains(text[at:], needle)
}

// StripColours removes a terminal's control sequences.
func StripColours(text string) string {
	at := strings.IndexByte(text, 0x1b)
	if at < 0 {
		return text
	}
	var out strings.Builder
	for ; at >= 0; at = strings.IndexByte(text, 0x1b) {
		end := at + 1
		if end < len(text) && text[end] == '[' {
			end = len(text) - len(strings.TrimLeft(text[end+1:], "0123456789;:"))
		}
		if end > at+1 && end < len(text) && (text[end] == 'm' || text[end] == 'K') {
			out.WriteString(text[:at])
			text = text[end+1:]
		} else {
			out.WriteString(text[:at+1])
			text = text[at+1:]
		}
	}
	out.WriteString(text)
	return out.String()
}

// wrapWidth returns the width at which a terminal broke the lines of text, or 0.
// Such text has several lines of the greatest width, and those are mostly followed by no new line's start.
func wrapWidth(text string) int {
	const sample, narrowest, widest = 200, 40, 1000
	width, full, continued, seen := 0, 0, 0, 0
	previous := ""
	for line := range strings.SplitSeq(text, "\n") {
		if seen++; seen > sample {
			break
		}
		if len(line) > 4*widest {
			return 0
		}
		if previous != "" && !beginsLine(previous, line) {
			continued++
		}
		previous = ""
		if len(line) < width {
			continue
		}
		switch n := utf8.RuneCountInString(line); {
		case n == width || len(line) == width: // some tools count bytes
			full, previous = full+1, line
		case n > width:
			width, full, continued, previous = n, 1, 0, line
		}
	}
	if width < narrowest || width > widest || continued < 2 || continued*2 < full {
		return 0
	}
	return width
}

// beginsLine reports whether line is the start of a new log line, and not the rest of previous.
func beginsLine(previous, line string) bool {
	if line == "" || strings.HasSuffix(previous, "}") && strings.HasPrefix(line, `{"`) {
		return true
	}
	if opensShape[line[0]] && line[0] != '{' && shapeAt(line, 0) != NoShape || OpensLogLine(line) {
		// Unless it is just where a wrapper's prefix or a klog header ended.
		return !strings.HasSuffix(previous, " ")
	}
	return opensAlike(previous, line) || stamp.Month(line) > 0 && len(line) > 15 && line[3] == ' ' && line[9] == ':'
}

func rejoin(text string, width int) string {
	var out strings.Builder
	out.Grow(len(text))
	var first, previous string
	breaks := 0 // owed to the output, so that line numbers hold
	for line := range strings.SplitSeq(text, "\n") {
		// A terminal drops the spaces at the end of a line when it is copied.
		missing := width - utf8.RuneCountInString(previous)
		if len(previous) == width {
			missing = 0
		}
		if missing >= 0 && missing <= 2 && !beginsLine(previous, line) && !opensAlike(first, line) {
			out.WriteString("  "[:missing])
		} else {
			out.WriteString(strings.Repeat("\n", breaks))
			first, breaks = line, 0
		}
		out.WriteString(line)
		previous = line
		breaks++
	}
	return out.String()
}

// opensAlike reports whether two lines seem to carry the same wrapper's prefix.
func opensAlike(a, b string) bool {
	const compared = 12
	return len(a) >= compared && len(b) >= compared && StripPrefix(b, a[:compared]) != b
}
