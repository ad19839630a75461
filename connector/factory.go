// Package hindspanconnector is an OpenTelemetry Collector connector of type hindspan.
// It turns the logs of etcd and kube-apiserver into traces, and can diagnose them as they come.
//
// Lines go to one live converter, and its spans wait in a queue until the next consumer takes them.
// With a storage extension, both the lines of the last minutes and the queue are also on disk.
// journal.go describes that, and resume.go how a restarted connector goes on from it.
package hindspanconnector

import (
	"context"
	"time"

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
)

// NewFactory returns the connector's factory.
func NewFactory() connector.Factory {
	return connector.NewFactory(component.MustNewType("hindspan"), defaultConfig,
		connector.WithLogsToTraces(create, component.StabilityLevelBeta))
}

func defaultConfig() component.Config {
	return &Config{ClusterAttribute: "k8s.cluster.name", JoinWait: 3 * time.Second, MaxHeldRecords: 50000, MaxQueuedSpans: 100000}
}

func create(_ context.Context, settings connector.Settings, config component.Config, next consumer.Traces) (connector.Logs, error) {
	return newConnector(settings.ID, settings.TelemetrySettings, config.(*Config), next)
}
