# Jaeger is built on the Collector, so it can keep each span and pass it on to Tempo.
# The variables let the end-to-end tests run this same file on loopback.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:OTLP_GRPC:-0.0.0.0:4317}
      http:
        endpoint: ${env:OTLP_HTTP:-0.0.0.0:4318}

exporters:
  jaeger_storage_exporter:
    trace_storage: memory
  otlp/tempo:
    endpoint: ${env:TEMPO:-tempo:4317}
    timeout: 30s
    tls:
      insecure: true
    # With no queue, a refusal by Tempo reaches hindspan, which then sends the spans again.
    sending_queue:
      enabled: false
    retry_on_failure:
      enabled: false

extensions:
  jaeger_storage:
    backends:
      memory:
        memory:
          max_traces: 1000000 # past this, the earliest are overwritten without a word
  jaeger_query:
    storage:
      traces: memory
    http:
      endpoint: ${env:QUERY_HTTP:-0.0.0.0:16686}
    grpc:
      endpoint: ${env:QUERY_GRPC:-0.0.0.0:16685}
  healthcheckv2:
    use_v2: true
    http:
      endpoint: ${env:HEALTH:-0.0.0.0:13133}

service:
  extensions: [jaeger_storage, jaeger_query, healthcheckv2]
  pipelines:
    traces:
      receivers: [otlp]
      exporters: [jaeger_storage_exporter, otlp/tempo]
  telemetry:
    metrics:
      level: none
