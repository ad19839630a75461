apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: hindspan
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: hindspan-converter}
  endpoints:
    - port: metrics
      interval: 15s
      honorLabels: true # so that the label "cluster" stays
