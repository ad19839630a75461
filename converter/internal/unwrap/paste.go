package unwrap

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"github.com/hindspan/hindspan/converter/internal/jsonscan"
	"github.com/hindspan/hindspan/converter/internal/metrics"
	"github.com/hindspan/hindspan/converter/internal/stamp"
)

var (
	// invisibleMarks are left by editors, browsers and syslog.
	invisibleMarks = strings.NewReplacer("\u00a0", " ", "\ufeff", "", "\u200b", "", "#033[", "\x1b[")
	apostrophes    = strings.NewReplacer("‘", "'", "’", "'")
	quotes         = strings.NewReplacer("“", `"`, "”", `"`)
	// entities are the signs that a line went through a web page.
	entities = regexp.MustCompile(`&(quot|gt|lt|amp|#\d+|#x[0-9a-fA-F]+);`)
)

// straighten restores the quotes of lines that have lost them all. Elsewhere a curly quote is part of the text.
func straighten(text string) string {
	var out strings.Builder
	for line := range strings.Lines(invisibleMarks.Replace(text)) {
		lostQuotes, hasSteps := !strings.Contains(line, `"`), strings.Contains(line, "(duration:")
		if (lostQuotes || hasSteps) && entities.MatchString(line) {
			line = html.UnescapeString(line)
		}
		if lostQuotes {
			line = quotes.Replace(line)
		}
		if hasSteps {
			line = apostrophes.Replace(line)
		}
		out.WriteString(line)
	}
	return out.String()
}

// Clean undoes what copying does to text: colours, typographic spaces and
// quotes, and fixed-width wrapping. Every record stays on the line on which it began.
func Clean(text string) string {
	hasEntity := strings.IndexByte(text, ';') >= 0 && (strings.Contains(text, "&quot;") || strings.Contains(text, "&#")) // & is common in URLs
	if hasEntity || slices.ContainsFunc([]string{"\xe2\x80", "\xc2\xa0", "\ufeff", "#033["}, func(mark string) bool { return containsRare(text, mark) }) {
		text = straighten(text)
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

// StripColours removes a terminal's control sequences. It goes line by line, so that one with no end cannot swallow the log.
func StripColours(text string) string {
	const escape = 0x1b
	if strings.IndexByte(text, escape) < 0 {
		return text
	}
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if strings.IndexByte(line, escape) >= 0 {
			lines[i] = ansi.Strip(line)
		}
	}
	return strings.Join(lines, "\n")
}

// wrapWidth returns the width at which a terminal broke the lines of text, or 0.
// Such text has several lines of the greatest width, and those are mostly followed by no new line's start.
func wrapWidth(text string) int {
	const sample, narrowest, widest = 200, 40, 1000
	width, full, continued, seen := 0, 0, 0, 0
	previous := ""
	for line := range strings.SplitSeq(text, "\n") {
		seen++
		if seen > sample {
			break
		}
		if width > widest || len(line) > 4*widest {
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
	mostlyContinued := continued >= 2 && continued*2 >= full
	if width < narrowest || width > widest || !mostlyContinued {
		return 0
	}
	return width
}

// beginsLine reports whether line is the start of a new log line, and not the rest of previous.
func beginsLine(previous, line string) bool {
	if line == "" || strings.HasSuffix(previous, "}") && strings.HasPrefix(line, `{"`) {
		return true
	}
	opensText := opensShape[line[0]] && line[0] != '{' && shapeAt(line, 0) != NoShape
	if opensText || OpensLogLine(line) {
		// Unless it is just where a wrapper's prefix or a klog header ended.
		return !strings.HasSuffix(previous, " ")
	}
	return opensAlike(previous, line) || stamp.IsSyslog(line) || isOfListing(previous) && isOfListing(line)
}

// isOfListing reports a line of YAML or of a metrics dump. Their longest lines often have the same width, with no wrapping.
func isOfListing(line string) bool {
	_, isKey := YAMLKey(line)
	relevance, _ := metrics.Judge(line)
	return isKey || strings.HasPrefix(line, "  ") || strings.HasPrefix(line, "- ") || relevance != metrics.NoMetric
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
		filledTheWidth := 0 <= missing && missing <= 2
		if filledTheWidth && !beginsLine(previous, line) && !opensAlike(first, line) {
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
		return s[:open], strings.ReplaceAll(content, `""`, `"`), after, true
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

// cutDoubled cuts a CSV field, from after its opening quote, at the first quote that is not doubled.
func cutDoubled(s string) (content, after string) {
	for end := 0; ; end += len(`""`) {
		next := strings.IndexByte(s[end:], '"')
		if next < 0 {
			return s, ""
		}
		end += next
		if !strings.HasPrefix(s[end:], `""`) {
			return s[:end], s[end+1:]
		}
	}
}

// InQuotes reports whether text ends inside a quoted string.
func InQuotes(text string) bool { return openQuote(text) >= 0 }
