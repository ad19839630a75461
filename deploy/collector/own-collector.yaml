# Add these to a Collector that already runs on your control-plane nodes, in place of our agent. They are all in otelcol-contrib.
# Run it with --feature-gates=stanza.synchronousLogEmitter, or file_log may reorder lines.
# Give each receiver your storage extension, if you have one. Without it a restart sends the files again, which a converter leaves out.
receivers:
  file_log/hindspan:
    include:
      - ${env:HINDSPAN_POD_LOGS:-/var/log/pods}/kube-system_*/{etcd,kube-apiserver,kube-scheduler,kube-controller-manager}/*.log
    start_at: beginning
    include_file_path: true
    include_file_record_number: true
    retry_on_failure: {enabled: true, max_elapsed_time: 0s}
    resource: &origin
      k8s.cluster.name: ${env:HINDSPAN_CLUSTER}
      k8s.node.name: ${env:HINDSPAN_NODE}
    operators:
      - {type: container, max_log_size: 4MiB}
  file_log/hindspan_audit:
    include:
      - ${env:HINDSPAN_AUDIT_LOG:-/var/log/kubernetes/audit/audit.log}
    start_at: beginning
    include_file_path: true
    include_file_record_number: true
    max_log_size: 16MiB
    retry_on_failure: {enabled: true, max_elapsed_time: 0s}
    resource: *origin

exporters:
  otlp_grpc/hindspan:
    endpoint: ${env:HINDSPAN_CONVERTER}
    timeout: 1m
    retry_on_failure: {max_elapsed_time: 0s}
    # As in fleet-agent.yaml: lines stay in order, and count as read only once the converter has them.
    sending_queue:
      wait_for_result: true
      num_consumers: 1
      block_on_overflow: true
      sizer: bytes
      queue_size: 2147483648
      batch: {flush_timeout: 100ms, sizer: bytes, min_size: 1, max_size: 25165824}
    tls:
      ca_file: ${env:HINDSPAN_TLS}/ca.crt
      cert_file: ${env:HINDSPAN_TLS}/tls.crt
      key_file: ${env:HINDSPAN_TLS}/tls.key
      server_name_override: hindspan-converter
      reload_interval: 1h

service:
  pipelines:
    logs/hindspan:
      receivers: [file_log/hindspan, file_log/hindspan_audit]
      exporters: [otlp_grpc/hindspan]
