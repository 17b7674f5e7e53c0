apiVersion: v1
kind: Service
metadata:
  name: test-extension
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: test-extension
  ports:
  - {name: https, port: 443, targetPort: https}
