// Package hindspanconnector is an OpenTelemetry Collector connector of type hindspan.
// It turns the logs of etcd and kube-apiserver into traces, and can diagnose them as they come.
//
// Lines go to one live converter, and its spans wait in a queue until the next consumer takes them.
// With a storage extension, both the lines of the last minutes and the queue are also on disk.
// journal.go describes that, and resume.go how a restarted connector goes on from it.
package hindspanconnector

import (
	"context"
	"errors"
	"fmt"
	"time"
	_ "time/tzdata" // a Collector's image often has no zones
	_ "time/tzdata" // the image has no zone files

	"go.opentelemetry.io/collector/component"
	"go.opentelemetry.io/collector/connector"
	"go.opentelemetry.io/collector/consumer"
)

// Config is the connector's settings. docs/live.md describes them.
type Config struct {
	// ClusterAttribute is the resource attribute that names a log's cluster. Nothing joins across clusters.
	ClusterAttribute string `mapstructure:"cluster_attribute"`
	// JoinWait is how long a request is held for etcd's lines to arrive.
	JoinWait time.Duration `mapstructure:"join_wait"`
	// Timezone is the zone of klog's clock. If it is empty, each record's timestamp shows it, or else it is UTC.
	Timezone string `mapstructure:"timezone"`
	// MaxHeldRecords bounds the records that wait to be joined.
	MaxHeldRecords int `mapstructure:"max_held_records"`
	// MaxQueuedSpans bounds the spans that wait in memory for the next consumer, and MaxStoredMiB those that wait in storage.
	// A full queue refuses logs. But with Explain, while the consumer is down, it gives up its oldest spans and the diagnosis goes on.
	MaxQueuedSpans int `mapstructure:"max_queued_spans"`
	MaxStoredMiB   int `mapstructure:"max_stored_mib"`
	// Explain diagnoses the logs as they come: it announces incidents, counts them in metrics, and adds their spans.
	Explain bool `mapstructure:"explain"`
	// Storage names the storage extension that keeps what has been acknowledged. Without one, a kill loses what is held.
	Storage *component.ID `mapstructure:"storage"`

	_ struct{} // so that fields can be added
}

// Validate checks the settings.
func (c *Config) Validate() error {
	var all []error
	if c.ClusterAttribute == "" {
		all = append(all, errors.New("cluster_attribute must name a resource attribute"))
	}
	if c.JoinWait <= 0 {
		all = append(all, errors.New("join_wait must be above 0"))
	}
	if c.MaxHeldRecords <= 0 {
		all = append(all, errors.New("max_held_records must be above 0"))
	}
	if c.MaxQueuedSpans <= 0 || c.MaxStoredMiB <= 0 {
		all = append(all, errors.New("max_queued_spans and max_stored_mib must be above 0"))
	}
	_, err := c.location()
	return errors.Join(append(all, err)...)
}

func (c *Config) location() (*time.Location, error) {
	if c.Timezone == "" {
		return nil, nil
	}
	location, err := time.LoadLocation(c.Timezone)
	if err != nil {
		return nil, fmt.Errorf("timezone %q is not a zone such as Europe/Paris", c.Timezone)
	}
	return location, nil
}

// NewFactory returns the connector's factory.
func NewFactory() connector.Factory {
	return connector.NewFactory(component.MustNewType("hindspan"), defaultConfig,
		connector.WithLogsToTraces(create, component.StabilityLevelBeta))
}

func defaultConfig() component.Config {
	return &Config{ClusterAttribute: "k8s.cluster.name", JoinWait: 3 * time.Second, MaxHeldRecords: 50000, MaxQueuedSpans: 100000, MaxStoredMiB: 1024}
}

func create(_ context.Context, settings connector.Settings, config component.Config, next consumer.Traces) (connector.Logs, error) {
	return newConnector(settings.ID, settings.TelemetrySettings, config.(*Config), next)
}
