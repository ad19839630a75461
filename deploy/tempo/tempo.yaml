# Tempo 3.0 as a single binary, set to keep and search spans that are months old.
# docs/tempo.md says why each setting is needed.
server:
  http_listen_port: 3200

distributor:
  max_attribute_bytes: 16384
  receivers:
    otlp:
      protocols:
        grpc:
          endpoint: 0.0.0.0:4317
        http:
          endpoint: 0.0.0.0:4318

live_store:
  max_block_duration: 10s
  complete_block_timeout: 87600h
  wal:
    ingestion_time_range_slack: 87600h

backend_scheduler:
  provider:
    compaction:
      compaction:
        block_retention: 87600h

backend_worker:
  compaction:
    block_retention: 87600h

query_frontend:
  search:
    max_duration: 0s
  metrics:
    max_duration: 0s

storage:
  trace:
    backend: local
    blocklist_poll: 10s
    local:
      path: /var/tempo/blocks
    wal:
      path: /var/tempo/wal

overrides:
  defaults:
    global:
      max_bytes_per_trace: 50000000
    ingestion:
      max_traces_per_user: 0
      rate_limit_bytes: 100000000
      burst_size_bytes: 100000000

usage_report:
  reporting_enabled: false
