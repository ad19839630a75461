// Package hindspanprovider works out the settings of the configs in deploy/collector that follow
// from other settings. A Collector's config has no conditions and cannot take a string apart, so
// without it a user would have to keep two variables in step, and the unsafe one would be the default.
//
//	${hindspan:is-loopback:localhost:4317}         true
//	${hindspan:audit-backups:/var/log/audit.log}   a glob for /var/log/audit-2026-03-04T10-00-00.000.log
//	${hindspan:state:/var/lib/hindspan}            that folder, once any damaged file in it has been set aside
//	${hindspan:node:}                              its argument, or else the host's name
//	${hindspan:exporter:none}                      nop for "none" or nothing, and otherwise otlp_grpc
//	${hindspan:endpoint:none}                      its argument, or an address that is never used
package hindspanprovider

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/confmap"
	"go.uber.org/zap"
)

const scheme = "hindspan"

// NewFactory returns the provider's factory.
func NewFactory() confmap.ProviderFactory {
	return confmap.NewProviderFactory(func(settings confmap.ProviderSettings) confmap.Provider { return provider{settings.Logger} })
}

type provider struct{ logger *zap.Logger }

func (provider) Scheme() string { return scheme }

func (provider) Shutdown(context.Context) error { return nil }

func (p provider) Retrieve(_ context.Context, uri string, _ confmap.WatcherFunc) (*confmap.Retrieved, error) {
	function, argument, _ := strings.Cut(strings.TrimPrefix(uri, scheme+":"), ":")
	switch function {
	case "is-loopback":
		return confmap.NewRetrievedFromYAML([]byte(strconv.FormatBool(isLoopback(argument))))
	case "audit-backups":
		return confmap.NewRetrieved(auditBackups(argument))
	case "state":
		if err := setDamagedAside(argument, p.logger); err != nil {
			return nil, err
		}
		return confmap.NewRetrieved(argument)
	case "node":
		host, err := os.Hostname()
		if argument == "" && err != nil {
			return nil, fmt.Errorf("set HINDSPAN_NODE, since the host's name is not known: %w", err)
		}
		return confmap.NewRetrieved(cmp.Or(argument, strings.ToLower(host))) // as the kubelet spells it
	case "exporter":
		return ifBackend(argument, "otlp_grpc", "nop")
	case "endpoint":
		return ifBackend(argument, argument, "localhost:4317") // an exporter must have one even if no pipeline has the exporter
	}
	return nil, fmt.Errorf("%s has no function %q; it has is-loopback, audit-backups, state, node, exporter and endpoint", scheme, function)
}

func ifBackend(backend, with, without string) (*confmap.Retrieved, error) {
	if backend == "" || backend == "none" {
		return confmap.NewRetrieved(without)
	}
	return confmap.NewRetrieved(with)
}

// isLoopback reports whether an endpoint is on this machine, and does not ask for TLS by itself.
func isLoopback(endpoint string) bool {
	endpoint = strings.TrimPrefix(strings.TrimPrefix(endpoint, "dns:///"), "http://")
	address, err := url.Parse("//" + endpoint)
	if err != nil {
		return false
	}
	return address.Hostname() == "localhost" || net.ParseIP(address.Hostname()).IsLoopback()
}

// auditBackups returns a glob for the files to which the API server rotates its audit log.
// It puts the time before the name's ending, and adds .gz under --audit-log-compress.
func auditBackups(log string) string {
	ending := filepath.Ext(log)
	return strings.TrimSuffix(log, ending) + "-????-??-??T??-??-??.???" + ending + "{,.gz}"
}
