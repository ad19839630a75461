# One agent on each control-plane node. It sends all of a cluster's lines to the same converter.
# Run it with --feature-gates=stanza.synchronousLogEmitter, or file_log may reorder lines.
extensions:
  file_storage:
    directory: ${hindspan:state:${env:HINDSPAN_STATE:-/var/lib/hindspan}}
    create_directory: true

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
      k8s.cluster.name: ${env:HINDSPAN_CLUSTER}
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
      k8s.cluster.name: ${env:HINDSPAN_CLUSTER}
      k8s.node.name: ${hindspan:node:${env:HINDSPAN_NODE:-}}

exporters:
  load_balancing:
    routing_key: attributes
    routing_attributes: [k8s.cluster.name]
    # The logs are on this disk already, so only positions are stored, and a position moves on only once a converter has its lines.
    # This queue is here just to split what is too large. Each reader waits for its own batch, so a file's lines stay in order.
    sending_queue:
      wait_for_result: true
      num_consumers: 1 # more would reorder the parts of a batch
      block_on_overflow: true
      sizer: bytes
      queue_size: 2147483648 # 2 GiB, since it must hold any 100 lines that are read together
      batch:
        flush_timeout: 100ms
        sizer: bytes
        min_size: 1
        max_size: 25165824 # 24 MiB: more than the longest line, and less than a converter takes
    # This exporter has no defaults of its own for these. Without them it retries with no pause, and gives each try 5 s.
    timeout: 1m # time for the largest batch on a slow link
    retry_on_failure:
      enabled: true
      initial_interval: 1s
      multiplier: 1.5
      randomization_factor: 0.5
      max_interval: 5s
      max_elapsed_time: 0s
    resolver:
      # Every agent needs the same list. For a headless Service, use the dns resolver instead.
      static:
        hostnames: ${env:HINDSPAN_CONVERTERS}
    protocol:
      otlp:
        timeout: 1m # the shorter of the two time-outs holds
        tls:
          ca_file: ${env:HINDSPAN_TLS:-/etc/hindspan/tls}/ca.crt
          cert_file: ${env:HINDSPAN_TLS:-/etc/hindspan/tls}/tls.crt
          key_file: ${env:HINDSPAN_TLS:-/etc/hindspan/tls}/tls.key
          server_name_override: hindspan-converter # so that one certificate serves the whole pool
          reload_interval: ${env:HINDSPAN_TLS_RELOAD:-1h} # so that a renewal needs no restart
        sending_queue:
          enabled: false
        retry_on_failure:
          enabled: false

service:
  extensions: [file_storage]
  pipelines:
    logs:
      receivers: [file_log, file_log/audit]
      exporters: [load_balancing]
