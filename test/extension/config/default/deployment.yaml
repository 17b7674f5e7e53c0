apiVersion: apps/v1
kind: Deployment
metadata:
  name: test-extension
spec:
  replicas: 2
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  selector:
    matchLabels:
      app.kubernetes.io/name: test-extension
  template:
    metadata:
      labels:
        app.kubernetes.io/name: test-extension
    spec:
      automountServiceAccountToken: false
      # This covers the drain delay, the longest call (30 s) and a margin.
      terminationGracePeriodSeconds: 40
      topologySpreadConstraints:
      - topologyKey: kubernetes.io/hostname
        maxSkew: 1
        # A cluster with one node still runs both replicas.
        whenUnsatisfiable: ScheduleAnyway
        labelSelector:
          matchLabels:
            app.kubernetes.io/name: test-extension
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: extension
        image: extension
        args:
        - --addr=:9443
        - --cert-dir=/certs
        # Connections keep arriving for a moment after SIGTERM, until this Pod is removed from the Service.
        - --drain-delay=5s
        ports:
        - {name: https, containerPort: 9443}
        readinessProbe:
          httpGet: {path: /readyz, port: https, scheme: HTTPS}
          periodSeconds: 5
        livenessProbe:
          httpGet: {path: /healthz, port: https, scheme: HTTPS}
          timeoutSeconds: 5
        resources:
          requests: {cpu: 10m, memory: 64Mi}
          # The server's default for MaxRequestMemory suits this limit. Change the two together.
          limits: {memory: 256Mi}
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
          secretName: test-extension-tls
