# One cluster that watches itself: an agent on each control-plane node, and one converter.
namespace: hindspan
resources: [../agent, ../converter]
images:
  - name: hindspan
    newName: registry.example.com/hindspan # where you pushed the image
    newTag: latest
configMapGenerator:
  - name: hindspan-agent
    behavior: merge
    literals:
      - HINDSPAN_CLUSTER=default # its name in traces and alerts
  - name: hindspan-converter
    behavior: merge
    literals:
      - HINDSPAN_BACKEND=none # only alerts; for traces too, an address for OTLP over gRPC, such as jaeger-collector.observability.svc:4317
      - HINDSPAN_INSECURE=false # true if the backend has no TLS
