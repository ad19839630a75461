# Alerts on the metrics of the hindspan connector. Scrape it with honor_labels: true, so that its label "cluster" stays.
groups:
  - name: hindspan
    rules:
      - alert: HindspanIncident
        # No "for", since the connector has waited already. The label "next" is left out, so that new advice is not a new alert.
        expr: sum by (cluster, cause, culprit) (otelcol_connector_hindspan_active_incidents) > 0
        labels:
          severity: warning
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
          description: "Next: read its log. Either the trace backend is down, or the state folder is full."

      - alert: HindspanDroppingSpans
        expr: increase(otelcol_connector_hindspan_dropped_spans[15m]) > 0
        labels:
          severity: warning
        annotations:
          summary: The trace backend rejected spans of the converter {{ $labels.instance }} for good.
          description: "Next: read the converter's log for the backend's reason."
