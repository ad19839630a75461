# Made from deploy/prometheus/alerts.yaml by "make rules".
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  name: hindspan
spec:
  groups:
    - name: hindspan
      rules:
        - alert: HindspanIncident
          # No "for", since the connector has waited already. The label "next" is left out, so that new advice is not a new alert.
          expr: sum by (cluster, cause, culprit, severity) (otelcol_connector_hindspan_active_incidents) > 0
          annotations:
            summary: >-
              The control plane of {{ $labels.cluster }} is in trouble.
              Cause: {{ $labels.cause }}. Culprit: {{ or $labels.culprit "not known" }}.
            description: >-
              {{ with printf "otelcol_connector_hindspan_active_incidents{cluster=%q,cause=%q,culprit=%q}"
              $labels.cluster $labels.cause $labels.culprit | query }}Next: {{ . | first | label "next" }}{{ end }}

        - alert: HindspanClusterSilent
          # A running etcd logs a compaction every five minutes. The min is for a cluster that has moved to another converter.
          expr: min by (cluster) (otelcol_connector_hindspan_newest_line_age_seconds) > 660
          labels:
            severity: warning
          annotations:
            summary: No log line has come from {{ $labels.cluster }} for {{ $value | humanizeDuration }}, so its health is not known.
            description: "Next: check its control-plane nodes, and the log of the hindspan agent on each."

        - alert: HindspanLogSilent
          # A narrow audit policy can be quiet for longer than etcd is. If the whole cluster is silent, the alert above says so.
          expr: >-
            (min by (cluster, log, source) (otelcol_connector_hindspan_log_age_seconds{log="etcd"}) > 660
            or min by (cluster, log, source) (otelcol_connector_hindspan_log_age_seconds{log="audit"}) > 3300)
            and on (cluster) min by (cluster) (otelcol_connector_hindspan_newest_line_age_seconds) < 330
          labels:
            severity: warning
          annotations:
            summary: No line has come from the {{ $labels.log }} log of {{ or $labels.source "a node" }} in {{ $labels.cluster }} for {{ $value | humanizeDuration }}.
            description: "Next: check that node and its hindspan agent. For an audit log, also compare HINDSPAN_AUDIT_LOG with the API server's --audit-log-path."

        - alert: HindspanClusterUnwatched
          # The series of a converter that is gone simply end.
          expr: >-
            count by (cluster) (max_over_time(otelcol_connector_hindspan_newest_line_age_seconds[1d]) < 6 * 86400)
            unless count by (cluster) (otelcol_connector_hindspan_newest_line_age_seconds)
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: No hindspan converter reports on {{ $labels.cluster }} any more, so no incident there would raise an alert.
            description: "Next: check that each converter of the pool runs, and that Prometheus scrapes it."

        - alert: HindspanAbsent
          expr: absent(otelcol_connector_hindspan_newest_line_age_seconds)
          for: 10m
          labels:
            severity: warning
          annotations:
            summary: No hindspan converter reports on any cluster, so no incident would raise an alert.
            description: "Next: check that a converter runs, that Prometheus scrapes it, and that the agents reach it."

        - alert: HindspanRefusingLogs
          expr: rate(otelcol_connector_hindspan_refused_log_records[5m]) > 0
          for: 5m
          labels:
            severity: warning
          annotations:
            summary: The converter {{ $labels.instance }} refuses logs, so its diagnosis is behind.
            description: "Next: read its log. Either the state folder is full, or the trace backend is too slow."

        - alert: HindspanBackendDown
          expr: otelcol_connector_hindspan_queued_spans > 0 and increase(otelcol_connector_hindspan_sent_spans[15m]) == 0
          for: 15m
          labels:
            severity: warning
          annotations:
            summary: The trace backend takes no spans from the converter {{ $labels.instance }}. They wait on its disk, and alerts go on.
            description: "Next: read the converter's log for the backend's answer, and check HINDSPAN_BACKEND."

        - alert: HindspanDroppingSpans
          expr: increase(otelcol_connector_hindspan_dropped_spans[15m]) > 0
          labels:
            severity: warning
          annotations:
            summary: The converter {{ $labels.instance }} has lost spans. The trace backend rejected them, or was down until the queue was full.
            description: "Next: read the converter's log for the backend's reason."
