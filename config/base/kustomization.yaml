# The common base of config/default and config/standalone. Apply one of those, not this directory.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: runtime-sdk-system
namePrefix: runtime-sdk-
labels:
- pairs:
    app.kubernetes.io/name: runtime-sdk

resources:
- ../manager
- ../rbac
- ../webhook
- ../certmanager

images:
- name: manager
  newName: ghcr.io/capi-runtime/runtime-sdk
  newTag: dev

patches:
- target: {group: admissionregistration.k8s.io}
  patch: |
    kind: any
    metadata:
      name: any
      annotations:
        cert-manager.io/inject-ca-from: NAMESPACE/NAME

replacements:
- source: {kind: Service, name: webhook-service, fieldPath: metadata.name}
  targets:
  - select: {kind: Certificate, name: webhook}
    fieldPaths: [spec.dnsNames.0]
    options: {delimiter: ".", index: 0}
- source: {kind: Service, name: webhook-service, fieldPath: metadata.namespace}
  targets:
  - select: {kind: Certificate, name: webhook}
    fieldPaths: [spec.dnsNames.0]
    options: {delimiter: ".", index: 1}
  - select: {group: admissionregistration.k8s.io}
    fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
    options: {delimiter: "/", index: 0}
- source: {kind: Certificate, name: webhook, fieldPath: metadata.name}
  targets:
  - select: {group: admissionregistration.k8s.io}
    fieldPaths: ["metadata.annotations.[cert-manager.io/inject-ca-from]"]
    options: {delimiter: "/", index: 1}
