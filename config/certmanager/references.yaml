# Makes kustomize apply the name prefix to issuerRef too.
nameReference:
- group: cert-manager.io
  kind: Issuer
  fieldSpecs:
  - {group: cert-manager.io, kind: Certificate, path: spec/issuerRef/name}
