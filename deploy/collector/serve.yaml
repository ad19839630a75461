# Give this as a second --config, after any of the others, to serve health probes and metrics.
extensions:
  health_check:
    endpoint: ${env:HINDSPAN_ADDRESS:-localhost}:${env:HINDSPAN_HEALTH_PORT:-13133}

service:
  extensions: [file_storage, health_check]
  telemetry:
    metrics:
      readers:
        - pull:
            exporter:
              prometheus:
                host: ${env:HINDSPAN_ADDRESS:-localhost}
                port: ${env:HINDSPAN_METRICS_PORT:-8888}
                # The same names as without this file.
                without_scope_info: true
                without_type_suffix: true
                without_units: true
