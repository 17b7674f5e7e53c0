# Roles that are bound to nobody until an admin binds them.

# Bind this to the extension's account with a RoleBinding in each namespace where Jobs may run.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runtime-sdk-policy-jobs
rules:
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, create, patch, delete]
# For the termination message.
- apiGroups: [""]
  resources: [pods]
  verbs: [list]
# For the request and the copy of the kubeconfig.
- apiGroups: [""]
  resources: [secrets]
  verbs: [create, delete]
---
# Bind this to the extension's account in each namespace whose workload kubeconfigs it may read.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runtime-sdk-policy-kubeconfigs
rules:
- apiGroups: [""]
  resources: [secrets]
  verbs: [get]
---
# Bind this with a ClusterRoleBinding to those who may approve and retry. For single policies, copy it and add resourceNames to the first rule.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: runtime-sdk-policy-approver
rules:
- apiGroups: [sdk.runtime.cluster.x-k8s.io]
  resources: [hookpolicies]
  verbs: [get, approve, retry]
- apiGroups: [sdk.runtime.cluster.x-k8s.io]
  resources: [hookruns]
  verbs: [get, list, watch, patch]
