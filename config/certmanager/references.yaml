# Has kustomize carry a name prefix into issuerRef.
nameReference:
- group: cert-manager.io
  kind: Issuer
  fieldSpecs:
  - {group: cert-manager.io, kind: Certificate, path: spec/issuerRef/name}
