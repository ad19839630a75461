// Package hindspanprovider works out the settings of the configs in deploy/collector that follow
// from other settings. A Collector's config has no conditions and cannot take a string apart, so
// without it a user would have to keep two variables in step, and the unsafe one would be the default.
//
//	${hindspan:is-loopback:localhost:4317}         true
//	${hindspan:audit-backups:/var/log/audit.log}   a glob for /var/log/audit-2026-03-04T10-00-00.000.log
package hindspanprovider

import (
	"context"
	"fmt"
	"net"
	"net/url"
	"path/filepath"
	"strconv"
	"strings"

	"go.opentelemetry.io/collector/confmap"
)

const scheme = "hindspan"

// NewFactory returns the provider's factory.
func NewFactory() confmap.ProviderFactory {
	return confmap.NewProviderFactory(func(confmap.ProviderSettings) confmap.Provider { return provider{} })
}

type provider struct{}

func (provider) Scheme() string { return scheme }

func (provider) Shutdown(context.Context) error { return nil }

func (provider) Retrieve(_ context.Context, uri string, _ confmap.WatcherFunc) (*confmap.Retrieved, error) {
	function, argument, _ := strings.Cut(strings.TrimPrefix(uri, scheme+":"), ":")
	switch function {
	case "is-loopback":
		return confmap.NewRetrievedFromYAML([]byte(strconv.FormatBool(isLoopback(argument))))
	case "audit-backups":
		return confmap.NewRetrieved(auditBackups(argument))
	}
	return nil, fmt.Errorf("%s has no function %q; it has is-loopback and audit-backups", scheme, function)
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
