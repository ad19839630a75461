# An agent on each control-plane node. Apply it by itself to each cluster of a fleet, with that cluster's name and the pool's addresses.
namespace: hindspan
resources: [namespace.yaml, agent.yaml]
configMapGenerator:
  - name: hindspan-agent
    literals:
      - HINDSPAN_CLUSTER=default
      - HINDSPAN_CONVERTERS=[hindspan-converter-0.hindspan-converter.hindspan.svc:4317]
# In a fleet, name the image here too, as ../cluster does.
