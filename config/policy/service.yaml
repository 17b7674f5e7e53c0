apiVersion: v1
kind: Service
metadata:
  name: runtime-sdk-policy
  namespace: system
spec:
  type: ClusterIP
  selector:
    app.kubernetes.io/name: runtime-sdk-policy
  ports:
  - {name: https, port: 443, targetPort: https}
  - {name: webhook, port: 9444, targetPort: webhook}
