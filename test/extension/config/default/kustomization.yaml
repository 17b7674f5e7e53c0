apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: test-extension-system
labels:
- pairs:
    app.kubernetes.io/name: test-extension

resources:
- namespace.yaml
- deployment.yaml
- service.yaml
- certificate.yaml
- extensionconfig.yaml
- poddisruptionbudget.yaml
- networkpolicy.yaml

components:
# Only an extension that reads from the API server needs this. Without it, the Pods get no token.
- ../configmap

images:
- name: extension
  newName: ghcr.io/capi-runtime/test-extension
  newTag: dev

# Copies the namespace above into the fields that kustomize does not update automatically.
replacements:
- source: {kind: Service, fieldPath: metadata.namespace}
  targets:
  - select: {kind: Certificate, name: test-extension}
    fieldPaths: [spec.dnsNames.0]
    options: {delimiter: ".", index: 1}
  - select: {kind: ExtensionConfig}
    fieldPaths: [spec.clientConfig.service.namespace]
  - select: {kind: ExtensionConfig}
    fieldPaths: ["metadata.annotations.[runtime.cluster.x-k8s.io/inject-ca-from-secret]"]
    options: {delimiter: "/", index: 0}
