# Makes the extension read its lifecycle responses from a ConfigMap, with a ServiceAccount that can read nothing else.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
- rbac.yaml

patches:
- target: {kind: Deployment}
  patch: |
    - {op: add, path: /spec/template/spec/serviceAccountName, value: test-extension}
    - {op: replace, path: /spec/template/spec/automountServiceAccountToken, value: true}
    - op: add
      path: /spec/template/spec/containers/0/env
      value: [{name: POD_NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}]
    - {op: add, path: /spec/template/spec/containers/0/args/-, value: "--configmap=$(POD_NAMESPACE)/test-extension"}
