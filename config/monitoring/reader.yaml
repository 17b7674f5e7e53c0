# Prometheus scrapes as this account, which can read /metrics and nothing else.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: runtime-sdk-metrics-reader
automountServiceAccountToken: false
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata:
  name: runtime-sdk-metrics-reader
  annotations:
    kubernetes.io/service-account.name: runtime-sdk-metrics-reader
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runtime-sdk-metrics-reader
rules:
- nonResourceURLs: [/metrics]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: runtime-sdk-metrics-reader
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: runtime-sdk-metrics-reader}
subjects:
- {kind: ServiceAccount, name: runtime-sdk-metrics-reader}
