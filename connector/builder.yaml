# A Collector with the hindspan connector: make collector
dist:
  name: hindspan-collector
  description: OpenTelemetry Collector with the hindspan connector
  version: 0.166.0
  output_path: ../bin/collector

receivers:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/receiver/filelogreceiver v0.166.0
  - gomod: go.opentelemetry.io/collector/receiver/otlpreceiver v0.166.0
processors:
  - gomod: go.opentelemetry.io/collector/processor/memorylimiterprocessor v0.166.0
exporters:
  - gomod: go.opentelemetry.io/collector/exporter/nopexporter v0.166.0
  - gomod: go.opentelemetry.io/collector/exporter/otlpexporter v0.166.0
  - gomod: go.opentelemetry.io/collector/exporter/otlphttpexporter v0.166.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/exporter/loadbalancingexporter v0.166.0
extensions:
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/storage/filestorage v0.166.0
  - gomod: github.com/open-telemetry/opentelemetry-collector-contrib/extension/healthcheckextension v0.166.0
connectors:
  - gomod: github.com/hindspan/hindspan/connector v0.0.0
    name: hindspanconnector # the default, connector, is taken by the Collector
providers:
  - gomod: go.opentelemetry.io/collector/confmap/provider/envprovider v1.72.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/fileprovider v1.72.0
  - gomod: go.opentelemetry.io/collector/confmap/provider/yamlprovider v1.72.0
  - gomod: github.com/hindspan/hindspan/connector v0.0.0
    import: github.com/hindspan/hindspan/connector/hindspanprovider

# Relative to output_path.
replaces:
  - github.com/hindspan/hindspan => ../..
  - github.com/hindspan/hindspan/connector => ../../connector
