package secrets

import (
	"regexp"
	"strings"
)

// Redacted stands for a secret in text that comes from a log.
const Redacted = "REDACTED"

const (
	secretName = `(?i:command|cmd|token|password)`
	// A list or a string may have lost its end, since long lines are cut. A string may lie inside another.
	list          = `\[(?:"(?:[^"\\]|\\.)*"|[^\]])*\]?`
	quoted        = `"(?:[^"\\]|\\.)*"?`
	quotedInQuote = `\\"(?:[^\\]|\\[^"])*(?:\\")?`
	parameter     = `[^&\s"\\]+`
)

// secretForms keep their first group, and lose the rest of what they match.
var secretForms = []*regexp.Regexp{
	regexp.MustCompile(`(` + secretName + `(?:=|%3D))(?:` + list + `|` + quoted + `|` + quotedInQuote + `|` + parameter + `)`),
	regexp.MustCompile(`(` + secretName + `\\?"?: ?)` + list),
	regexp.MustCompile(`((?i:bearer) )[\w.~+/-]{16,}=*`),
}

var urlPassword = regexp.MustCompile(`(://[^/\s:@"]*:)[^/\s@"]+@`)

// Quote is the one rule for text from a log that goes into a span or a report. It hides the command
// line of an exec, which often holds a password, and any token or password that is named as such.
func Quote(text string) string {
	if !mayHoldSecret(text) {
		return text
	}
	for _, form := range secretForms {
		text = form.ReplaceAllString(text, "${1}"+Redacted)
	}
	return urlPassword.ReplaceAllString(text, "${1}"+Redacted+"@")
}

// mayHoldSecret spares nearly all text the regular expressions.
func mayHoldSecret(text string) bool {
	for _, sign := range [...]string{"ommand", "md", "oken", "assword", "earer ", "@", "MMAND", "OKEN", "ASSWORD"} {
		if strings.Contains(text, sign) {
			return true
		}
	}
	return false
}
