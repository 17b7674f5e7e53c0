# Bind this, in a namespace or everywhere, to those who may set skip-hook and run clusterctl move.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: break-glass
rules:
  - apiGroups: [sdk.runtime.cluster.x-k8s.io]
    resources: [lifecyclehooks]
    verbs: [skip, move]
