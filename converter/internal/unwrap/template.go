package unwrap

import (
	"strings"

	"github.com/hindspan/hindspan/converter/internal/ascii"
)

// Template recognises the prefixes that say the same as one that has been read:
// the same names, and the same minute. The zero value is that of no prefix.
type Template struct {
	// beforeSeconds and afterSeconds are the text around the seconds of the prefix's clock, if it has one.
	beforeSeconds, afterSeconds string
	hasClock                    bool
}

// TemplateOf makes the template of a prefix.
func TemplateOf(prefix string) Template {
	const upToSeconds = len("10:00:")
	for at := 0; at+upToSeconds < len(prefix); at++ {
		if opensClock(prefix[at:]) {
			seconds := at + upToSeconds
			return Template{beforeSeconds: prefix[:seconds], afterSeconds: skipSeconds(prefix[seconds:]), hasClock: true}
		}
	}
	return Template{beforeSeconds: prefix}
}

// Cut returns line without its prefix, and whether that fits the template.
func (t *Template) Cut(line string) (rest string, fits bool) {
	rest, fits = strings.CutPrefix(line, t.beforeSeconds)
	if !fits || !t.hasClock {
		return rest, fits
	}
	return strings.CutPrefix(skipSeconds(rest), t.afterSeconds)
}

// opensClock reports whether s begins as "10:00:0" does.
func opensClock(s string) bool {
	return s[2] == ':' && s[5] == ':' && ascii.IsDigit(s[0]) && ascii.IsDigit(s[1]) && ascii.IsDigit(s[3]) && ascii.IsDigit(s[4]) && ascii.IsDigit(s[6])
}

// skipSeconds takes a fraction of any length, since container runtimes leave out its last zeros.
func skipSeconds(s string) string {
	at := 0
	for at < len(s) && (ascii.IsDigit(s[at]) || s[at] == '.') {
		at++
	}
	return s[at:]
}
