# One agent on each control-plane node. It sends all of a cluster's lines to the same converter.
# Run it with --feature-gates=stanza.synchronousLogEmitter, or file_log may reorder lines.
extensions:
  file_storage:
    directory: ${env:HINDSPAN_STATE:-/var/lib/hindspan}
    create_directory: true

receivers:
  file_log:
    include:
      - ${env:HINDSPAN_POD_LOGS:-/var/log/pods}/kube-system_etcd-*/etcd/*.log
      - ${env:HINDSPAN_POD_LOGS:-/var/log/pods}/kube-system_kube-apiserver-*/kube-apiserver/*.log
    start_at: beginning # the start-up lines say who each process is
    include_file_path: true
    storage: file_storage
    retry_on_failure:
      enabled: true
      max_elapsed_time: 0s
    resource:
      k8s.cluster.name: ${env:HINDSPAN_CLUSTER}
    operators:
      - type: container
  # Kubernetes 1.31 and later print no Trace blocks by default, so requests come from the audit log.
  file_log/audit:
    include:
      - ${env:HINDSPAN_AUDIT_LOG:-/var/log/kubernetes/audit/audit.log}
    start_at: beginning
    include_file_path: true
    max_log_size: 16MiB # a longer event would be cut in two
    storage: file_storage
    retry_on_failure:
      enabled: true
      max_elapsed_time: 0s
    resource:
      k8s.cluster.name: ${env:HINDSPAN_CLUSTER}

exporters:
  load_balancing:
    routing_key: attributes
    routing_attributes: [k8s.cluster.name]
    sending_queue:
      enabled: false # its consumers would reorder the lines; each converter has a queue below
    resolver:
      # Every agent needs the same list. For a headless Service, use the dns resolver instead.
      static:
        hostnames: ${env:HINDSPAN_CONVERTERS}
    protocol:
      otlp:
        tls:
          insecure: ${env:HINDSPAN_INSECURE:-true}
        sending_queue:
          num_consumers: 1 # more would reorder the lines of a block
          block_on_overflow: true
          batch:
            flush_timeout: 100ms
            min_size: 500
        retry_on_failure:
          max_elapsed_time: 0s

service:
  extensions: [file_storage]
  pipelines:
    logs:
      receivers: [file_log, file_log/audit]
      exporters: [load_balancing]
