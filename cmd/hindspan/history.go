package main

import (
	"errors"

	"github.com/spf13/pflag"

	"github.com/hindspan/hindspan/internal/base/scrape"
	"github.com/hindspan/hindspan/internal/command/prometheus"
)

// historyFlags are those that say where Prometheus' history is.
type historyFlags struct {
	place           string
	headers, labels []string
}

func (h *historyFlags) add(flags *pflag.FlagSet, usage string) {
	flags.StringVar(&h.place, "prometheus", "", usage)
	flags.StringArrayVar(&h.headers, "prometheus-header", nil, "send this `NAME=VALUE` to Prometheus")
	flags.StringArrayVar(&h.labels, "prometheus-label", nil, "use only the history that has this `NAME=VALUE`, such as cluster=prod")
}

// parse returns a server that lacks its URL.
func (h *historyFlags) parse() (*prometheus.Server, error) {
	if h.place == "" && len(h.headers) > 0 {
		return nil, errors.New("--prometheus-header needs --prometheus")
	}
	header, headerErr := prometheus.ParseHeaders(h.headers)
	selector, err := scrape.ParseSelector(h.labels)
	return &prometheus.Server{Header: header, Selector: selector}, errors.Join(headerErr, err)
}

func (in *input) addHistoryFlags(flags *pflag.FlagSet) {
	in.history.add(flags, "also judge the history of the Prometheus at this `URL`")
}

func (in *input) parseHistoryFlags() error {
	server, err := in.history.parse()
	if err != nil {
		return err
	}
	in.Options.Labels = server.Selector
	switch {
	case in.history.place == "":
		return nil
	case in.Follow || in.Options.Separate:
		return errors.New("--prometheus cannot go with --follow or --separate")
	case in.WritesSpans && !in.Explain:
		return errors.New("--prometheus needs --explain, since history makes no spans by itself")
	}
	in.Prometheus = server
	server.URL, err = prometheus.ParseURL(in.history.place)
	return err
}
