# One converter of the pool that the agents send to.
extensions:
  file_storage:
    directory: ${hindspan:state:${env:HINDSPAN_STATE:-/var/lib/hindspan}}
    create_directory: true
    fsync: true # an agent forgets a line once it has been acknowledged

receivers:
  otlp:
    protocols:
      grpc:
        endpoint: ${env:HINDSPAN_LISTEN:-localhost:4317}
        max_recv_msg_size_mib: 32 # above an agent's largest batch, which would otherwise be lost
        # Audit lines can hold secrets, and made-up lines would make up incidents.
        tls:
          client_ca_file: ${env:HINDSPAN_TLS:-/etc/hindspan/tls}/ca.crt
          cert_file: ${env:HINDSPAN_TLS:-/etc/hindspan/tls}/tls.crt
          key_file: ${env:HINDSPAN_TLS:-/etc/hindspan/tls}/tls.key
          reload_interval: ${env:HINDSPAN_TLS_RELOAD:-1h} # so that a renewal needs no restart

processors:
  memory_limiter:
    check_interval: 1s
    limit_mib: 900

connectors:
  hindspan:
    explain: true
    storage: file_storage

exporters:
  nop: # without HINDSPAN_BACKEND, there are only alerts
  otlp_grpc:
    endpoint: ${hindspan:endpoint:${env:HINDSPAN_BACKEND:-none}}
    tls:
      insecure: ${env:HINDSPAN_INSECURE:-${hindspan:is-loopback:${env:HINDSPAN_BACKEND:-none}}}
      ca_file: ${env:HINDSPAN_BACKEND_CA:-}
    # The connector has the queue, and retries for as long as it runs.
    sending_queue:
      enabled: false
    retry_on_failure:
      enabled: false

service:
  extensions: [file_storage]
  pipelines:
    logs:
      receivers: [otlp]
      processors: [memory_limiter]
      exporters: [hindspan]
    traces:
      receivers: [hindspan]
      exporters: ["${hindspan:exporter:${env:HINDSPAN_BACKEND:-none}}"]
