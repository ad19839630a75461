# What the Prometheus Operator needs to scrape the converters, and to raise their alerts. "make rules" writes rules.yaml.
namespace: hindspan
resources: [monitor.yaml, rules.yaml, role.yaml]
labels:
  - pairs:
      release: kube-prometheus-stack # that chart selects only what has the name of its Helm release
      prometheus: k8s                # older kube-prometheus selects rules by these two
      role: alert-rules
