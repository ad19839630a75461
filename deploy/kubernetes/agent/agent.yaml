apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: hindspan-agent
spec:
  selector:
    matchLabels: {app.kubernetes.io/name: hindspan-agent}
  template:
    metadata:
      labels: {app.kubernetes.io/name: hindspan-agent}
    spec:
      affinity:
        nodeAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            nodeSelectorTerms:
              - matchExpressions: [{key: node-role.kubernetes.io/control-plane, operator: Exists}]
              - matchExpressions: [{key: node-role.kubernetes.io/etcd, operator: Exists}]
      tolerations:
        - operator: Exists # it is needed most on a node that is in trouble
      priorityClassName: system-node-critical # under disk pressure the kubelet evicts any other pod
      automountServiceAccountToken: false # it never calls the API server
      enableServiceLinks: false
      securityContext:
        # The logs are root's, and only their owner can read them. It has none of root's capabilities.
        runAsUser: 0
        runAsGroup: 0
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: agent
          image: hindspan
          args: [--config=/etc/hindspan/fleet-agent.yaml, --config=/etc/hindspan/serve.yaml]
          envFrom:
            - configMapRef: {name: hindspan-agent}
          env:
            - {name: HINDSPAN_ADDRESS, value: 0.0.0.0}
            - {name: HINDSPAN_NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}
            - {name: GOMEMLIMIT, value: 400MiB}
          resources:
            requests: {cpu: 50m, memory: 128Mi}
            limits: {cpu: "1", memory: 512Mi}
          ports:
            - {name: metrics, containerPort: 8888}
            - {name: health, containerPort: 13133}
          startupProbe:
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
            - {name: pod-logs, mountPath: /var/log/pods, readOnly: true}
            - {name: audit-log, mountPath: /var/log/kubernetes/audit, readOnly: true}
            - {name: state, mountPath: /var/lib/hindspan}
            - {name: tls, mountPath: /etc/hindspan/tls, readOnly: true}
      volumes:
        - name: pod-logs
          hostPath: {path: /var/log/pods, type: Directory}
        - name: audit-log # the folder of the API server's --audit-log-path
          hostPath: {path: /var/log/kubernetes/audit, type: DirectoryOrCreate}
        - name: state # the only folder of the node that it writes to, so that a new pod goes on where the last one stopped
          hostPath: {path: /var/lib/hindspan, type: DirectoryOrCreate}
        - name: tls
          secret: {secretName: hindspan-agent, defaultMode: 0400}
