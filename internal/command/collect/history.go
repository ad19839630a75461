package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/url"
	"regexp"
	"time"

	"github.com/hindspan/hindspan/internal/base/period"
	"github.com/hindspan/hindspan/internal/command/prometheus"
)

// usualHistory is fetched without --since. A port-forward through a sick API server is no place for more.
const usualHistory = 6 * time.Hour

var servicePlace = regexp.MustCompile(`^([a-z0-9][-a-z0-9]*)/([a-z0-9][-a-z0-9]*):([a-z0-9][-a-z0-9]*)$`)

// SetPrometheus takes the value of --prometheus, and a server that lacks its URL.
func (c *Collector) SetPrometheus(place string, server *prometheus.Server) (err error) {
	c.prometheus = server
	if found := servicePlace.FindStringSubmatch(place); found != nil {
		c.prometheusForward = []string{"port-forward", "--namespace", found[1], "--address", loopback, "service/" + found[2], ":" + found[3]}
	} else if server.URL, err = prometheus.ParseURL(place); err != nil {
		return fmt.Errorf("%w, or NAMESPACE/SERVICE:PORT", err)
	}
	return nil
}

func (c *Collector) historyRequest(now time.Time) request {
	since := cmp.Or(c.SinceTime, now.Add(-usualHistory))
	get := func(ctx context.Context, port string, out io.Writer) error {
		if port != "" {
			c.prometheus.URL = &url.URL{Scheme: "http", Host: net.JoinHostPort(loopback, port)}
		}
		return c.prometheus.Fetch(ctx, period.List{period.Of(since, now)}, out)
	}
	return request{about: "Prometheus' history", file: "prometheus/history.json", kind: overHTTP, vital: true, isOfServer: true, arguments: c.prometheusForward, get: get}
}

// prometheusSearches find the Service that the Prometheus Operator makes, and that of the plain Helm chart.
var prometheusSearches = []request{serviceSearch("operated-prometheus=true"), serviceSearch("app.kubernetes.io/name=prometheus")}

func serviceSearch(selector string) request {
	return request{kind: listing, arguments: []string{"get", "services", "--all-namespaces", "--selector", selector, "--output", "json"}}
}

// findPrometheus returns a value for --prometheus, or "". A refusal is no news, since nobody asked for this.
func (c *Collector) findPrometheus(ctx context.Context) string {
	for _, search := range prometheusSearches {
		var list struct {
			Items []struct {
				Metadata struct{ Namespace, Name string }
				Spec     struct{ Ports []struct{ Port int } }
			}
		}
		if json.Unmarshal(c.Kubectl.fetch(ctx, search).reply, &list) != nil {
			return ""
		}
		for _, service := range list.Items {
			for _, port := range service.Spec.Ports {
				if place := fmt.Sprintf("%s/%s:%d", service.Metadata.Namespace, service.Metadata.Name, port.Port); servicePlace.MatchString(place) {
					return place
				}
			}
		}
	}
	return ""
}
