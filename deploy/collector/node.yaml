# One Collector on one control-plane node: it reads the pod logs and the audit log, and sends traces to a backend.
# Run it with --feature-gates=stanza.synchronousLogEmitter, or file_log may reorder lines.
extensions:
  file_storage:
    directory: ${hindspan:state:${env:HINDSPAN_STATE:-/var/lib/hindspan}}
    create_directory: true
    # No fsync, which would slow a disk that etcd may share. What is written survives a kill, but perhaps not a power cut.

receivers:
  file_log:
    # The kubelet renames a full 0.log to 0.log.20260304-100000, and later compresses that. A file is
    # known by its first bytes, so reading goes on where it stopped, under any of these names.
    include:
      - ${env:HINDSPAN_POD_LOGS:-/var/log/pods}/kube-system_etcd-*/etcd/*.log{,.*}
      - ${env:HINDSPAN_POD_LOGS:-/var/log/pods}/kube-system_kube-apiserver-*/kube-apiserver/*.log{,.*}
      # These two show the damage: lost leases, and restarts.
      - ${env:HINDSPAN_POD_LOGS:-/var/log/pods}/kube-system_kube-scheduler-*/kube-scheduler/*.log{,.*}
      - ${env:HINDSPAN_POD_LOGS:-/var/log/pods}/kube-system_kube-controller-manager-*/kube-controller-manager/*.log{,.*}
    exclude:
      - ${env:HINDSPAN_POD_LOGS:-/var/log/pods}/*/*/*.tmp # still being compressed
    compression: auto
    start_at: beginning # the start-up lines say who each process is
    include_file_path: true
    include_file_record_number: true
    storage: file_storage
    retry_on_failure:
      enabled: true
      max_elapsed_time: 0s
    resource:
      k8s.cluster.name: ${env:HINDSPAN_CLUSTER:-default}
      k8s.node.name: ${hindspan:node:${env:HINDSPAN_NODE:-}}
    operators:
      # The next operator finds the pod in the path, unless that ends in .gz.
      - type: add
        field: attributes["log.file.path"]
        value: EXPR(trimSuffix(attributes["log.file.path"], ".gz"))
      - type: container
        max_log_size: 4MiB # the longest record that hindspan reads
  # Kubernetes 1.31 and later print no Trace blocks by default, so requests come from the audit log.
  file_log/audit:
    include:
      - ${env:HINDSPAN_AUDIT_LOG:-/var/log/kubernetes/audit/audit.log}
      # Rotated by the API server, and by logrotate.
      - ${hindspan:audit-backups:${env:HINDSPAN_AUDIT_LOG:-/var/log/kubernetes/audit/audit.log}}
      - ${env:HINDSPAN_AUDIT_LOG:-/var/log/kubernetes/audit/audit.log}[.-][0-9]*
    compression: auto
    start_at: beginning
    include_file_path: true
    include_file_record_number: true
    max_log_size: 16MiB # a longer event comes in pieces, which the connector puts together again
    storage: file_storage
    retry_on_failure:
      enabled: true
      max_elapsed_time: 0s
    resource:
      k8s.cluster.name: ${env:HINDSPAN_CLUSTER:-default}
      k8s.node.name: ${hindspan:node:${env:HINDSPAN_NODE:-}}

connectors:
  hindspan:
    explain: true
    storage: file_storage
    max_stored_mib: 256 # this disk may be etcd's too

exporters:
  nop: # with HINDSPAN_BACKEND=none, there are only alerts
  otlp_grpc:
    endpoint: ${hindspan:endpoint:${env:HINDSPAN_BACKEND:-localhost:4317}}
    tls:
      insecure: ${env:HINDSPAN_INSECURE:-${hindspan:is-loopback:${env:HINDSPAN_BACKEND:-localhost:4317}}}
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
      receivers: [file_log, file_log/audit]
      exporters: [hindspan]
    traces:
      receivers: [hindspan]
      exporters: ["${hindspan:exporter:${env:HINDSPAN_BACKEND:-localhost:4317}}"]
