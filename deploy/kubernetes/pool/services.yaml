# An address for each converter, since all of a cluster's lines must reach the same one.
# They take lines only over mutual TLS. Add your provider's annotation to keep them off the internet.
apiVersion: v1
kind: Service
metadata:
  name: hindspan-converter-0
spec:
  type: LoadBalancer
  selector: {statefulset.kubernetes.io/pod-name: hindspan-converter-0}
  ports:
    - {name: lines, port: 4317, targetPort: lines}
---
apiVersion: v1
kind: Service
metadata:
  name: hindspan-converter-1
spec:
  type: LoadBalancer
  selector: {statefulset.kubernetes.io/pod-name: hindspan-converter-1}
  ports:
    - {name: lines, port: 4317, targetPort: lines}
---
apiVersion: v1
kind: Service
metadata:
  name: hindspan-converter-2
spec:
  type: LoadBalancer
  selector: {statefulset.kubernetes.io/pod-name: hindspan-converter-2}
  ports:
    - {name: lines, port: 4317, targetPort: lines}
