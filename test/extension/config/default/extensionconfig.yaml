apiVersion: runtime.cluster.x-k8s.io/v1beta2
kind: ExtensionConfig
metadata:
  name: test-extension
  labels:
    # If upstream Cluster API owns the ExtensionConfigs, only those with this label are called for Clusters without a topology.
    sdk.runtime.cluster.x-k8s.io/lifecycle-hooks: enabled
  annotations:
    runtime.cluster.x-k8s.io/inject-ca-from-secret: system/test-extension-tls
spec:
  clientConfig:
    service:
      namespace: system
      name: test-extension
      port: 443
