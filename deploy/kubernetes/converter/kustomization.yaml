# The converter, as a base for the folders cluster and pool.
namespace: hindspan
resources: [converter.yaml]
configMapGenerator:
  - name: hindspan-converter
