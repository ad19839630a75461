# promtool test rules alerts_test.yaml
rule_files: [alerts.yaml]
tests:
  - interval: 1m
    input_series:
      - series: otelcol_connector_hindspan_active_incidents{cluster="east",cause="etcd-disk",culprit="cp0",next="Look at the disk.",severity="critical"}
        values: 1 1 stale
      - series: otelcol_connector_hindspan_active_incidents{cluster="west",cause="storage",next="Add etcd's log.",severity="warning"}
        values: 1 1 stale
      - series: otelcol_connector_hindspan_newest_line_age_seconds{cluster="east"}
        values: 0+60x12 stale
      - series: otelcol_connector_hindspan_refused_log_records{instance="c0"}
        values: 0+5x10
      - series: otelcol_connector_hindspan_dropped_spans{instance="c0"}
        values: 0 0 7
    alert_rule_test:
      - eval_time: 1m
        alertname: HindspanIncident
        exp_alerts:
          - exp_labels: {severity: critical, cluster: east, cause: etcd-disk, culprit: cp0}
            exp_annotations:
              summary: "The control plane of east is in trouble. Cause: etcd-disk. Culprit: cp0."
              description: "Next: Look at the disk."
          - exp_labels: {severity: warning, cluster: west, cause: storage}
            exp_annotations:
              summary: "The control plane of west is in trouble. Cause: storage. Culprit: not known."
              description: "Next: Add etcd's log."
      - {eval_time: 3m, alertname: HindspanIncident}
      - {eval_time: 11m, alertname: HindspanClusterSilent}
      - eval_time: 12m
        alertname: HindspanClusterSilent
        exp_alerts:
          - exp_labels: {severity: warning, cluster: east}
            exp_annotations:
              summary: No log line has come from east for 12m 0s, so its health is not known.
              description: "Next: check its control-plane nodes, and the log of the hindspan agent on each."
      - {eval_time: 20m, alertname: HindspanAbsent}
      - eval_time: 24m
        alertname: HindspanAbsent
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No hindspan converter reports on any cluster, so no incident would raise an alert.
              description: "Next: check that a converter runs, that Prometheus scrapes it, and that the agents reach it."
      - eval_time: 8m
        alertname: HindspanRefusingLogs
        exp_alerts:
          - exp_labels: {severity: warning, instance: c0}
            exp_annotations:
              summary: The converter c0 refuses logs, so its diagnosis is behind.
              description: "Next: read its log. Either the state folder is full, or the trace backend is too slow."
      - eval_time: 2m
        alertname: HindspanDroppingSpans
        exp_alerts:
          - exp_labels: {severity: warning, instance: c0}
            exp_annotations:
              summary: The converter c0 has lost spans. The trace backend rejected them, or was down until the queue was full.
              description: "Next: read the converter's log for the backend's reason."

  - interval: 1m
    input_series:
      - {series: 'otelcol_connector_hindspan_newest_line_age_seconds{cluster="east"}', values: 1x70}
      - {series: 'otelcol_connector_hindspan_newest_line_age_seconds{cluster="west"}', values: 1x10 stale}
      - {series: 'otelcol_connector_hindspan_log_age_seconds{cluster="east",log="etcd",source="etcd-cp1"}', values: 0+60x20 stale}
      - {series: 'otelcol_connector_hindspan_log_age_seconds{cluster="east",log="audit",source="cp2"}', values: 0+60x70}
      - {series: 'otelcol_connector_hindspan_queued_spans{instance="c0"}', values: 9x70}
      - {series: 'otelcol_connector_hindspan_sent_spans{instance="c0"}', values: 0+5x10 50x60}
    promql_expr_test:
      - expr: count by (alertname, source) (ALERTS{alertstate="firing"})
        eval_time: 10m
      - expr: count by (alertname, source) (ALERTS{alertstate="firing"})
        eval_time: 18m
        exp_samples:
          - {labels: '{alertname="HindspanLogSilent",source="etcd-cp1"}', value: 1}
          - {labels: '{alertname="HindspanClusterUnwatched"}', value: 1}
      - expr: count by (alertname, source) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="HindspanLogSilent",source="cp2"}', value: 1}
          - {labels: '{alertname="HindspanClusterUnwatched"}', value: 1}
          - {labels: '{alertname="HindspanBackendDown"}', value: 1}
