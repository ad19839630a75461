# A fleet's pool of three converters. Each cluster runs ../agent, with the addresses of the three Services in services.yaml.
namespace: hindspan
resources: [namespace.yaml, ../converter, services.yaml]
replicas:
  - {name: hindspan-converter, count: 3}
images:
  - name: hindspan
    newName: registry.example.com/hindspan # where you pushed the image
    newTag: latest
configMapGenerator:
  - name: hindspan-converter
    behavior: merge
    literals:
      - HINDSPAN_BACKEND=none # only alerts; for traces too, an address for OTLP over gRPC, such as jaeger-collector.observability.svc:4317
      - HINDSPAN_INSECURE=false # true if the backend has no TLS
