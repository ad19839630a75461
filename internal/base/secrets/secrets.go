// Package secrets decides which parts of a server's address and headers may be
// printed. Some services put a token in the path, so only the usual words are shown.
//
// It lists what may be shown and hides the rest, since a list of what to hide would miss the next kind of token.
package secrets

import (
	"net/url"
	"slices"
	"strings"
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
