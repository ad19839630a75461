apiVersion: 1
providers:
  - name: hindspan
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards
