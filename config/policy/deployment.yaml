apiVersion: apps/v1
kind: Deployment
metadata:
  name: runtime-sdk-policy
spec:
  # Clusters wait while no replica answers. Only the leader starts Jobs and hands out slots.
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: runtime-sdk-policy
  template:
    metadata:
      labels:
        app.kubernetes.io/name: runtime-sdk-policy
    spec:
      serviceAccountName: runtime-sdk-policy
      # Covers the preStop sleep, the longest call (10 s), and a margin.
      terminationGracePeriodSeconds: 30
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: runtime-sdk-policy
      # Management clusters often have only control plane nodes.
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: extension
        image: runtime-sdk
        args:
        - policy
        - serve
        - --leader-elect
        - --addr=:9443
        - --cert-dir=/certs
        ports:
        - {name: https, containerPort: 9443}
        - {name: webhook, containerPort: 9444}
        - {name: health, containerPort: 9440}
        - {name: metrics, containerPort: 8443}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          initialDelaySeconds: 15
          timeoutSeconds: 5
        # Requests keep arriving for a moment, until the Service has dropped this Pod.
        lifecycle:
          preStop:
            sleep: {seconds: 5}
        resources:
          requests: {cpu: 50m, memory: 128Mi}
          limits: {memory: 1Gi}
        securityContext:
          allowPrivilegeEscalation: false
          readOnlyRootFilesystem: true
          capabilities:
            drop: [ALL]
        terminationMessagePolicy: FallbackToLogsOnError
        volumeMounts:
        - {name: certs, mountPath: /certs, readOnly: true}
      volumes:
      - name: certs
        secret:
          secretName: runtime-sdk-policy-tls
