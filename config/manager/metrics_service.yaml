apiVersion: v1
kind: Service
metadata:
  name: metrics
  labels:
    app.kubernetes.io/component: metrics
spec:
  selector:
    app.kubernetes.io/name: runtime-sdk
  ports:
  - {name: metrics, port: 8443, targetPort: metrics}
