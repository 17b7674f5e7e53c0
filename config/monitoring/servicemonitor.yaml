apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: runtime-sdk
spec:
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      app.kubernetes.io/name: runtime-sdk
      app.kubernetes.io/component: metrics
  endpoints:
  - port: metrics
    scheme: https
    authorization:
      credentials: {name: runtime-sdk-metrics-reader, key: token}
    # The manager makes up this port's certificate at each start.
    tlsConfig: {insecureSkipVerify: true}
