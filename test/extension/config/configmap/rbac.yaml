apiVersion: v1
kind: ServiceAccount
metadata:
  name: test-extension
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: test-extension
rules:
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [test-extension]
  verbs: [get]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: test-extension
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: test-extension}
subjects:
- {kind: ServiceAccount, name: test-extension}
