# Names the Service and the certificate's Secret that the operator already has for its webhooks.
apiVersion: runtime.cluster.x-k8s.io/v1beta2
kind: ExtensionConfig
metadata:
  name: operator
  labels:
    sdk.runtime.cluster.x-k8s.io/lifecycle-hooks: enabled
  annotations:
    runtime.cluster.x-k8s.io/inject-ca-from-secret: operator-system/webhook-server-cert
spec:
  clientConfig:
    service:
      namespace: operator-system
      name: webhook-service
      path: /hooks
