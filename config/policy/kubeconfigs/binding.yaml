apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: runtime-sdk-policy-kubeconfigs
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: runtime-sdk-policy-kubeconfigs}
subjects:
- {kind: ServiceAccount, name: runtime-sdk-policy, namespace: runtime-sdk-policy-system}
