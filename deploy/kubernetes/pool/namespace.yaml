apiVersion: v1
kind: Namespace
metadata:
  name: hindspan
  labels:
    pod-security.kubernetes.io/warn: restricted
