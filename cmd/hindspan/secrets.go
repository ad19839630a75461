package main

import (
	"errors"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/internal/base/secrets"
	"github.com/hindspan/hindspan/internal/command/job"
	"github.com/hindspan/hindspan/internal/command/terminal"
)

// parseHeaders never repeats its input, which may be a secret.
func parseHeaders(pairs []string) (http.Header, error) {
	headers := http.Header{}
	for _, pair := range pairs {
		at := strings.IndexAny(pair, "=:")
		if at <= 0 {
			return nil, job.Usagef("%s must be name=value", "--header")
		}
		headers.Add(strings.TrimSpace(pair[:at]), strings.TrimSpace(pair[at+1:]))
	}
	return headers, nil
}

// hideMissingPaths takes the names out of the errors about arguments that are no files.
// In "--header Authorization=Bearer TOKEN" without quotes, the token is such an argument.
func hideMissingPaths(err error, paths []string) {
	for _, each := range job.Separate(err) {
		var missing *converter.InputError
		if errors.As(each, &missing) && slices.Contains(paths, missing.File) && !exists(missing.File) {
			missing.File = "a PATH (not shown, since it may be part of a --header that needs quotes)"
		}
	}
}

// exists is also false for a name that is too long to be a file's, as many tokens are.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil || path == "-"
}

// hideUnknownCommand replaces the complaint about a word that may be the second half of a header.
func hideUnknownCommand(err error, arguments []string) error {
	isHeader := func(argument string) bool { return strings.HasPrefix(argument, "--header") }
	if strings.HasPrefix(err.Error(), "unknown command") && slices.ContainsFunc(arguments, isHeader) {
		return errors.New("unknown command (not shown, since it may be part of a --header that needs quotes)")
	}
	return err
}

// resendCommand repeats the flags that describe the server, with placeholders for whatever may be a secret.
func resendCommand(flags *pflag.FlagSet, endpoint string, headers http.Header) string {
	words := []string{"hindspan export"}
	if flags.Changed("endpoint") {
		given := flags.Lookup("endpoint").Value.String()
		words = append(words, "--endpoint", terminal.Quote(endpointWithPlaceholders(given, endpoint)))
	}
	for _, name := range []string{"protocol", "ca-cert", "client-cert", "client-key", "compression", "timeout", "rate"} {
		if flags.Changed(name) {
			words = append(words, "--"+name, terminal.Quote(flags.Lookup(name).Value.String()))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		if !secrets.IsUsualHeader(name) {
			name = "NAME" // a token that was given alone ends up as the name
		}
		words = append(words, "--header", terminal.Quote(name+"=VALUE"))
	}
	return strings.Join(words, " ")
}

func endpointWithPlaceholders(given, resolved string) string {
	u, err := url.Parse(resolved)
	if err != nil {
		return "URL"
	}
	shown := u.Scheme + "://"
	if strings.Contains(given, "@") {
		shown += "USER:PASSWORD@"
	}
	shown += u.Host + strings.TrimSuffix(secrets.ShowPath(u, "PATH"), "/v1/traces")
	if strings.Contains(given, "?") {
		shown += "?QUERY"
	}
	return shown
}
