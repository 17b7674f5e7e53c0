apiVersion: apps/v1
kind: Deployment
metadata:
  name: manager
spec:
  # The webhooks fail closed, so one replica must always answer. Only the leader runs the controllers.
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: runtime-sdk
  template:
    metadata:
      labels:
        app.kubernetes.io/name: runtime-sdk
    spec:
      serviceAccountName: manager
      # Covers the preStop sleep, the longest call (30 s), and a margin.
      terminationGracePeriodSeconds: 45
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: runtime-sdk
      # Management clusters often have only control plane nodes.
      tolerations:
      - {key: node-role.kubernetes.io/control-plane, effect: NoSchedule}
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: manager
        image: manager
        args:
        - manager
        - --leader-elect
        - --feature-gates=RuntimeSDK=true
        - --webhook-cert-dir=/certs
        ports:
        - {name: webhook, containerPort: 9443}
        - {name: health, containerPort: 9440}
        - {name: metrics, containerPort: 8443}
        readinessProbe:
          httpGet: {path: /readyz, port: health}
          periodSeconds: 5
        livenessProbe:
          httpGet: {path: /healthz, port: health}
          initialDelaySeconds: 15
          timeoutSeconds: 5
        # Admission requests keep arriving for a moment, until the Service has dropped this Pod.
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
          secretName: runtime-sdk-webhook-tls
