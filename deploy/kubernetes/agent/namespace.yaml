apiVersion: v1
kind: Namespace
metadata:
  name: hindspan
  labels:
    pod-security.kubernetes.io/enforce: privileged # no lower level allows the agent's hostPath volumes
