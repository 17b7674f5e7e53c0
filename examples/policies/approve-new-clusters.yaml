# A Cluster with the label env=production is not provisioned until somebody approves it.
apiVersion: sdk.runtime.cluster.x-k8s.io/v1alpha1
kind: HookPolicy
metadata:
  name: approve-new-clusters
spec:
  hooks: [BeforeClusterCreate]
  clusterSelector:
    matchLabels: {env: production}
  steps:
  - name: sign-off
    approval: {}
