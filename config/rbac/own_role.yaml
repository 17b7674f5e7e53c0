# What Own mode adds: injecting CAs and writing status.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: own-role
rules:
  - apiGroups: [runtime.cluster.x-k8s.io]
    resources: [extensionconfigs, extensionconfigs/status]
    verbs: [patch]
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list, watch]
