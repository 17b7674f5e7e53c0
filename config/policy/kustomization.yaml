# The extension that serves HookPolicies. It needs cert-manager, and a manager that calls hooks: upstream Cluster API's, ours, or both.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: runtime-sdk-policy-system
labels:
- pairs:
    app.kubernetes.io/name: runtime-sdk-policy

resources:
- crd/sdk.runtime.cluster.x-k8s.io_hookpolicies.yaml
- crd/sdk.runtime.cluster.x-k8s.io_hookruns.yaml
- namespace.yaml
- rbac.yaml
- roles.yaml
- deployment.yaml
- service.yaml
- certificate.yaml
- webhooks.yaml
- extensionconfig.yaml
- poddisruptionbudget.yaml
- networkpolicy.yaml

# For checks with `in: Workload` and Jobs with `kubeconfig: true` in every namespace, add:
# components:
# - kubeconfigs

images:
- name: runtime-sdk
  newName: ghcr.io/capi-runtime/runtime-sdk
  newTag: dev

# Copies the namespace above into the fields that kustomize does not update automatically.
replacements:
- source: {kind: Service, fieldPath: metadata.namespace}
  targets:
  - select: {kind: Certificate, name: runtime-sdk-policy}
    fieldPaths: [spec.dnsNames.0]
    options: {delimiter: ".", index: 1}
  - select: {kind: ExtensionConfig}
    fieldPaths: [spec.clientConfig.service.namespace]
  - select: {kind: ExtensionConfig}
    fieldPaths: ["metadata.annotations.[runtime.cluster.x-k8s.io/inject-ca-from-secret]"]
    options: {delimiter: "/", index: 0}
  - select: {group: admissionregistration.k8s.io}
    fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
    options: {delimiter: "/", index: 0}
