# One converter of the pool that the agents send to.
receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:HINDSPAN_LISTEN:-localhost:4317}

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 900

connectors:
  hindspan:

exporters:
  otlp_grpc:
    endpoint: ${env:HINDSPAN_BACKEND}
    tls:
      insecure: ${env:HINDSPAN_INSECURE:-true}
    # The connector has the queue, and retries for as long as it runs.
    sending_queue:
      enabled: false
    retry_on_failure:
      enabled: false

service:
  pipelines:
    logs:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [hindspan]
    traces:
      receivers: [hindspan]
      exporters: [otlp_grpc]
