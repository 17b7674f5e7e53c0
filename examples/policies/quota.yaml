# At most three Clusters in a namespace. Later ones wait until an earlier one is deleted.
apiVersion: sdk.runtime.cluster.x-k8s.io/v1alpha1
kind: HookPolicy
metadata:
  name: quota
spec:
  hooks: [BeforeClusterCreate]
  steps:
  - name: three-per-namespace
    check:
      objects: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster}
      # Each Cluster counts only those that are ahead of it, so of ten that arrive at once, exactly three pass.
      expression: >-
        objects.filter(c, c.metadata.creationTimestamp + c.metadata.name
          < cluster.metadata.creationTimestamp + cluster.metadata.name).size() < 3
      message: this namespace already has three Clusters
      # Timestamps have whole seconds, so a Cluster that is created a moment later can still get ahead.
      for: 5s
