// Package secrets decides which parts of a server's address and headers may be
// printed. Some services put a token in the path, so only the usual words are shown.
//
// It lists what may be shown and hides the rest, since a list of what to hide would miss the next kind of token.
package secrets

import (
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/catalog/failure"
)

// Hidden stands for a secret in a message.
const Hidden = "[hidden]"

var (
	usualSegments = []string{"", "v1", "v2", "traces", "otlp", "otel", "api", "tempo", "jaeger", "login"}
	usualHeaders  = []string{"authorization", "x-scope-orgid", "api-key", "x-api-key", "host", "user-agent"}
)

// IsUsualHeader reports whether a header's name is well known, and so no secret.
func IsUsualHeader(name string) bool { return slices.Contains(usualHeaders, strings.ToLower(name)) }

// ShowPath returns a URL's path with a placeholder for each segment that is not a usual word.
func ShowPath(u *url.URL, placeholder string) string {
	segments := strings.Split(u.EscapedPath(), "/")
	for i, segment := range segments {
		if !slices.Contains(usualSegments, segment) {
			segments[i] = placeholder
		}
	}
	return strings.Join(segments, "/")
}

// ShowURL returns what may be printed of a URL.
func ShowURL(u *url.URL) string { return u.Scheme + "://" + u.Host + ShowPath(u, Hidden) }

// InURL returns the parts of a URL's path and query that may be secrets, as written and decoded.
func InURL(u *url.URL) []string {
	found := []string{u.RawQuery}
	for segment := range strings.SplitSeq(u.EscapedPath()+"/"+u.Path, "/") {
		if !slices.Contains(usualSegments, segment) {
			found = append(found, segment)
		}
	}
	for pair := range strings.SplitSeq(u.RawQuery, "&") {
		value := pair[strings.IndexByte(pair, '=')+1:]
		decoded, _ := url.QueryUnescape(value) // empty if it is malformed
		found = append(found, value, decoded)
	}
	return found
}

// Redacted stands for a secret in text that comes from a log.
const Redacted = "REDACTED"

// secretWords end the names whose values are hidden, as in "db_password" or "apiKey". They are in lower case.
var secretWords = []string{
	"password", "passwd", "passphrase", "pwd", "token", "secret", "credential", "credentials", "authorization", "signature",
	"apikey", "api_key", "api-key", "accesskey", "access_key", "access-key", "secretkey", "secret_key", "secret-key",
	"privatekey", "private_key", "private-key",
}

// commandWords name the command line of an exec, which often holds a password. Prose uses them too, as in "failed command: EOF".
var commandWords = []string{"command", "cmd"}

// The forms of a value. A list or a string may have lost its end, since long lines are cut. A string may lie inside another.
const (
	list          = `\[(?:"(?:[^"\\]|\\.)*"|[^\]])*\]?`
	quoted        = `"(?:[^"\\]|\\.)*"?|'[^']*'?`
	quotedInQuote = `\\+"(?:[^\\]|\\+[^"\\])*(?:\\+")?`
	bare          = `[^&\s"\\]+`
	scheme        = `(?:(?i:basic|bearer|digest|token) )?`
	anyValue      = `(?:` + list + `|` + quoted + `|` + quotedInQuote + `|` + scheme + bare + `)`
	closingQuote  = `(?:\\*["'])?`
)

func anyOf(words []string) string { return `(?i:` + strings.Join(words, "|") + `)` }

// secretForms keep their first group, and lose the rest of what they match.
var secretForms = []*regexp.Regexp{
	regexp.MustCompile(`(` + anyOf(secretWords) + closingQuote + `(?: ?[=:] *|%3[Dd]))` + anyValue),
	regexp.MustCompile(`(--[\w-]*` + anyOf(secretWords) + ` )` + anyValue),
	regexp.MustCompile(`(` + anyOf(commandWords) + `(?:=|%3[Dd]))` + anyValue),
	regexp.MustCompile(`(` + anyOf(commandWords) + closingQuote + `: ?)` + list),
	regexp.MustCompile(`((?i:bearer) )[\w.~+/-]{16,}=*`),
	// A JSON web token needs no name, since its header always begins alike.
	regexp.MustCompile(`()\beyJ[\w-]{8,}\.[\w.-]+`),
}

var urlPassword = regexp.MustCompile(`(://[^/\s:@"]*:)[^/\s@"]+@`)

// echo matches where a message begins to repeat what a client sent, which may be a Secret. Those are a value that
// server-side apply refused, an object's data in Go's or JSON's form, the context of a syntax error, and a private key.
// Nothing marks where an echo ends, so the rest of the text is hidden.
var echo = regexp.MustCompile(`, got &|\b(?i:data|stringData|binaryData)` + closingQuote + `: ?(?:\{|map\[)| byte of \.\.\.\||PRIVATE KEY-----`)

// Quote is the one rule for text from a log that goes into a span or a report. It hides the command line of an exec,
// any value that is named as a secret, and what the API server echoes of a request's body. The text keeps its meaning to the diagnosis.
func Quote(text string) string {
	if !mayHoldSecret(text) {
		return text
	}
	hidden := text
	if at := echo.FindStringIndex(hidden); at != nil {
		hidden = hidden[:at[1]] + Redacted
	}
	for _, form := range secretForms {
		hidden = form.ReplaceAllStringFunc(hidden, func(match string) string { return hideValue(form, match, text) })
	}
	hidden = urlPassword.ReplaceAllString(hidden, "${1}"+Redacted+"@")
	if hidden == text {
		return text
	}
	return failure.WithPhrasesOf(text, hidden)
}

// hideValue leaves a value that is hidden already, and the first word of an error, as in "failed to get a token: context deadline exceeded".
func hideValue(form *regexp.Regexp, match, text string) string {
	name := form.FindStringSubmatch(match)[1]
	value := match[len(name):]
	opensError := func(phrase string) bool {
		return strings.HasPrefix(phrase, value) && strings.Contains(text, name+phrase)
	}
	if strings.HasPrefix(value, Redacted) || slices.ContainsFunc(failure.Phrases(text), opensError) {
		return match
	}
	return name + Redacted
}

// Field is like [Quote], for a value that was logged apart from its name.
func Field(name, value string) string {
	isNamed := func(word string) bool {
		return len(name) >= len(word) && strings.EqualFold(name[len(name)-len(word):], word)
	}
	if slices.ContainsFunc(secretWords, isNamed) || slices.ContainsFunc(commandWords, isNamed) {
		return Redacted
	}
	return Quote(value)
}

// signs are words of which every form has one, in lower case.
var signs = []string{
	"pass", "pwd", "token", "secret", "credential", "authorization", "signature", "key", "command", "cmd", "bearer ", "eyj", "@",
	", got &", "data", " byte of ",
}

// mayHoldSecret spares nearly all text the regular expressions.
func mayHoldSecret(text string) bool {
	const shortestForm = len("pwd=x")
	if len(text) < shortestForm {
		return false
	}
	lower := strings.ToLower(text)
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(lower, sign) })
}
