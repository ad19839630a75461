package exporter

import (
	"encoding/base64"
	"net/url"
	"slices"
	"strings"

	"github.com/hindspan/hindspan/internal/base/secrets"
)

const (
	// shortestSecret keeps a value such as "1" from hiding half of every message.
	shortestSecret = 3
	longestMessage = 400
)

// scrub removes the secrets from text that a server, or a library, may have echoed them in.
func (t *target) scrub(text string) string {
	all := append(secrets.InURL(t.url), t.headerSecrets()...)
	// The longest go first, so that no part of one is left around a shorter one.
	slices.SortFunc(all, func(a, b string) int { return len(b) - len(a) })
	var replacements []string
	for _, secret := range all {
		if len(secret) >= shortestSecret {
			replacements = append(replacements, secret, secrets.Hidden)
			replacements = append(replacements, strings.ReplaceAll(secret, "/", `\/`), secrets.Hidden) // as some write JSON
		}
	}
	text = strings.NewReplacer(replacements...).Replace(text)
	if len(text) > longestMessage {
		text = strings.ToValidUTF8(text[:longestMessage], "") + "…"
	}
	return text
}

func (t *target) headerSecrets() (found []string) {
	for name, values := range t.Headers {
		if !secrets.IsUsualHeader(name) {
			found = append(found, name, strings.ToLower(name))
		}
		for _, value := range values {
			found = append(found, value, url.QueryEscape(value))
			if _, credentials, hasScheme := strings.Cut(value, " "); hasScheme {
				decoded, _ := base64.StdEncoding.DecodeString(credentials) // a bearer token gives nothing
				_, password, _ := strings.Cut(string(decoded), ":")
				found = append(found, credentials, password)
				found = append(found, parameterValues(credentials)...)
			}
		}
	}
	return found
}

// parameterValues returns the values in credentials such as `key=a, user="b"`.
func parameterValues(credentials string) (values []string) {
	for parameter := range strings.SplitSeq(credentials, ",") {
		_, value, _ := strings.Cut(parameter, "=")
		values = append(values, strings.Trim(value, `" =`))
	}
	return values
}
