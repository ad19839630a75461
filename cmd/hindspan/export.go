package main

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hindspan/hindspan/converter"
	"github.com/hindspan/hindspan/exporter"
	"github.com/hindspan/hindspan/internal/base/secrets"
	"github.com/hindspan/hindspan/internal/base/terminal"
	"github.com/hindspan/hindspan/internal/command/delivery"
	"github.com/hindspan/hindspan/internal/command/job"
)

// followRetryEvery is the longest that --follow leaves a server alone, whatever it answered.
const followRetryEvery = 30 * time.Second

func (a *app) exportCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "export [PATH...]",
		Short: "Send spans over OTLP to Jaeger, Tempo or a Collector",
		Long: "Convert logs, or read converted files, and send the spans over OTLP.\n" +
			"The standard OTEL_EXPORTER_OTLP_* and OTEL_RESOURCE_ATTRIBUTES variables apply; flags win.",
		Example: `  hindspan export logs/ --explain --jaeger-url http://localhost:16686
  kubectl -n kube-system logs -f kube-apiserver-cp0 | hindspan export --follow`,
	}
	var config exporter.Config
	var options delivery.Options
	var headers []string
	flags := command.Flags()
	flags.StringVar(&config.Endpoint, "endpoint", "", "`URL` of the OTLP server (default http://localhost:4318, or :4317 for grpc)")
	flags.StringVar(&config.Protocol, "protocol", "", "http/protobuf (the default), http/json or grpc")
	flags.StringArrayVar(&headers, "header", nil, "send this `name=value` with every request; may be repeated")
	flags.StringVar(&config.CAFile, "ca-cert", "", "trust the CA in this PEM `file`")
	flags.StringVar(&config.CertFile, "client-cert", "", "present the certificate in this PEM `file`")
	flags.StringVar(&config.KeyFile, "client-key", "", "PEM `file` with the key of --client-cert")
	flags.StringVar(&config.Compression, "compression", "", "gzip or none (the default)")
	flags.DurationVar(&config.Timeout, "timeout", 0, "limit for one request (default 10s)")
	flags.DurationVar(&config.RetryFor, "retry-for", time.Minute, "how long to keep trying without progress")
	flags.Float64Var(&config.Rate, "rate", 0, "send at most this many `traces` a second")
	flags.StringVar(&options.Undelivered, "undelivered", "", "save undelivered spans in this `file` (default "+delivery.DefaultUndelivered+")")
	flags.BoolVar(&options.ShiftToNow, "shift-to-now", false, "move all spans so that the last ends now, for backends that refuse old ones")
	flags.BoolVar(&options.FreshIDs, "fresh-ids", false, "send under new ids, to a backend that holds an export of fewer of these logs")
	flags.StringVar(&options.JaegerURL, "jaeger-url", "", "print links to the Jaeger UI at this `URL`")
	flags.StringVar(&options.GrafanaURL, "grafana-url", "", "print links to the Grafana at this `URL`")
	choices(command, "protocol", "http/protobuf", "http/json", "grpc")
	choices(command, "compression", "gzip", "none")
	in := a.newInput(command, true)
	in.addExplainFlag(command)
	command.RunE = in.runE(func(ctx context.Context) (err error) {
		if options.ShiftToNow && in.Follow {
			return job.Usagef("%s needs the end of the input, so it cannot go with --follow", "--shift-to-now")
		}
		if config.Timeout < 0 || config.RetryFor < 0 || !(config.Rate >= 0) {
			return job.Usagef("%s cannot be negative", "--timeout, --retry-for and --rate")
		}
		if config.RetryFor == 0 {
			config.RetryFor = -1
		}
		if config.Headers, err = parseHeaders(headers); err != nil {
			return err
		}
		config.Notify = a.Warn
		if in.Follow {
			config.RetryEvery = followRetryEvery
		}
		server, err := exporter.NewOTLP(config)
		if err != nil {
			return job.UsageError{Err: err}
		}
		defer server.Close()
		options.Warn = a.Warn
		options.Resend = resendCommand(flags, server.Endpoint(), config.Headers)
		err = in.Export(ctx, server, options)
		if err != nil && len(headers) > 0 {
			hideMissingPaths(err, in.Paths)
		}
		return err
	})
	return command
}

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
