apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: runtime-sdk-policy
  annotations:
    cert-manager.io/inject-ca-from: system/runtime-sdk-policy
webhooks:
# Records who approves or retries, and refuses every other change to a run's spec.
- name: hookrun.sdk.runtime.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig:
    service: {namespace: system, name: runtime-sdk-policy, port: 9444, path: /mutate-hookrun}
  rules:
  - operations: [CREATE, UPDATE]
    apiGroups: [sdk.runtime.cluster.x-k8s.io]
    apiVersions: [v1alpha1]
    resources: [hookruns]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: runtime-sdk-policy
  annotations:
    cert-manager.io/inject-ca-from: system/runtime-sdk-policy
webhooks:
- name: hookpolicy.sdk.runtime.cluster.x-k8s.io
  admissionReviewVersions: [v1]
  sideEffects: None
  failurePolicy: Fail
  clientConfig:
    service: {namespace: system, name: runtime-sdk-policy, port: 9444, path: /validate-hookpolicy}
  rules:
  - operations: [CREATE, UPDATE]
    apiGroups: [sdk.runtime.cluster.x-k8s.io]
    apiVersions: [v1alpha1]
    resources: [hookpolicies]
