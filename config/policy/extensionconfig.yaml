apiVersion: runtime.cluster.x-k8s.io/v1beta2
kind: ExtensionConfig
metadata:
  name: runtime-sdk-policy
  labels:
    sdk.runtime.cluster.x-k8s.io/lifecycle-hooks: enabled
  annotations:
    runtime.cluster.x-k8s.io/inject-ca-from-secret: system/runtime-sdk-policy-tls
spec:
  clientConfig:
    service:
      namespace: system
      name: runtime-sdk-policy
      port: 443
  # While the extension is down, every Cluster that it selects waits. So namespaces have to opt in.
  namespaceSelector:
    matchLabels:
      sdk.runtime.cluster.x-k8s.io/lifecycle-hooks: enabled
