apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: hindspan-converter
spec:
  serviceName: hindspan-converter
  replicas: 1
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: hindspan-converter}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hindspan-converter}
    spec:
      priorityClassName: system-cluster-critical # its alerts are needed most while nodes are in trouble
      automountServiceAccountToken: false # it never calls the API server
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: converter
          image: hindspan
          args: [--config=/etc/hindspan/fleet-converter.yaml, --config=/etc/hindspan/serve.yaml]
          envFrom:
            - configMapRef: {name: hindspan-converter}
          env:
            - {name: HINDSPAN_ADDRESS, value: 0.0.0.0}
            - {name: HINDSPAN_LISTEN, value: "0.0.0.0:4317"}
            - {name: GOMEMLIMIT, value: 700MiB}
          resources:
            requests: {cpu: 250m, memory: 1Gi}
            limits: {cpu: "2", memory: 1Gi}
          ports:
            - {name: lines, containerPort: 4317}
            - {name: metrics, containerPort: 8888}
            - {name: health, containerPort: 13133}
          startupProbe: # it plays its journal first
            httpGet: {path: /, port: health}
            periodSeconds: 5
            failureThreshold: 120
          readinessProbe:
            httpGet: {path: /, port: health}
          livenessProbe:
            httpGet: {path: /, port: health}
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/hindspan}
            - {name: tls, mountPath: /etc/hindspan/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: hindspan-converter, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata: {name: state}
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
---
# Gives each converter a name of its own, and gives Prometheus something to scrape.
apiVersion: v1
kind: Service
metadata:
  name: hindspan-converter
  labels: {app.kubernetes.io/name: hindspan-converter}
  annotations:
    prometheus.io/scrape: "true"
    prometheus.io/port: "8888"
spec:
  clusterIP: None
  publishNotReadyAddresses: true # a control plane that is down cannot mark a restarted converter ready
  selector: {app.kubernetes.io/name: hindspan-converter}
  ports:
    - {name: lines, port: 4317, targetPort: lines}
    - {name: metrics, port: 8888, targetPort: metrics}
