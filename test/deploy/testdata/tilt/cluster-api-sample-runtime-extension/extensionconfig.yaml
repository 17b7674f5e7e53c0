apiVersion: runtime.cluster.x-k8s.io/v1alpha1
kind: ExtensionConfig
metadata:
  name: sample
spec:
  clientConfig:
    service: {namespace: sample-system, name: webhook-service}
  settings:
    topology: "${CLUSTER_TOPOLOGY}"
