# What the extension may do from the start. It can neither read Secrets nor create Jobs.
apiVersion: v1
kind: ServiceAccount
metadata:
  name: runtime-sdk-policy
  namespace: system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runtime-sdk-policy
rules:
- apiGroups: [sdk.runtime.cluster.x-k8s.io]
  resources: [hookpolicies]
  verbs: [get, list, watch]
- apiGroups: [sdk.runtime.cluster.x-k8s.io]
  resources: [hookpolicies/status]
  verbs: [patch]
- apiGroups: [sdk.runtime.cluster.x-k8s.io]
  resources: [hookruns]
  verbs: [get, list, watch, create, delete]
- apiGroups: [sdk.runtime.cluster.x-k8s.io]
  resources: [hookruns/status]
  verbs: [update]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get, list, watch]
- apiGroups: [cluster.x-k8s.io]
  resources: [clusters]
  verbs: [get, list, watch]
- apiGroups: [cluster.x-k8s.io]
  resources: [machines]
  verbs: [get]
# To notice that an upgrade is over or was called off. The providers for AKS and GKE have their control planes in the second group.
- apiGroups: [controlplane.cluster.x-k8s.io, infrastructure.cluster.x-k8s.io]
  resources: ["*"]
  verbs: [get]
# For checks. Bootstrap configs and control planes are left out, because their files can hold credentials.
- apiGroups: [cluster.x-k8s.io, addons.cluster.x-k8s.io]
  resources: ["*"]
  verbs: [list]
# To warn of Clusters that it is never asked about.
- apiGroups: [runtime.cluster.x-k8s.io]
  resources: [extensionconfigs]
  verbs: [get]
# To check who may approve, retry or read metrics.
- apiGroups: [authorization.k8s.io]
  resources: [subjectaccessreviews]
  verbs: [create]
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: runtime-sdk-policy
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: runtime-sdk-policy}
subjects:
- {kind: ServiceAccount, name: runtime-sdk-policy, namespace: system}
---
# What else checks may read. To add a kind, create a ClusterRole with this label and the verb list.
# None of our roles has the label: if an uninstall deleted both at once, Kubernetes could create this one again.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runtime-sdk-policy-checks
aggregationRule:
  clusterRoleSelectors:
  - matchLabels:
      sdk.runtime.cluster.x-k8s.io/aggregate-to-policy-checks: "true"
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: runtime-sdk-policy-checks
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: runtime-sdk-policy-checks}
subjects:
- {kind: ServiceAccount, name: runtime-sdk-policy, namespace: system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: runtime-sdk-policy-leader-election
rules:
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create, get, update]
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: runtime-sdk-policy-leader-election
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: runtime-sdk-policy-leader-election}
subjects:
- {kind: ServiceAccount, name: runtime-sdk-policy, namespace: system}
