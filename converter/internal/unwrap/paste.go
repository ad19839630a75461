package unwrap

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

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
	return isKey || strings.HasPrefix(line, "  ") || strings.HasPrefix(line, "- ") || metrics.Judge(line) != metrics.NoMetric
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
