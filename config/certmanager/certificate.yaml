# The webhooks fail closed, so a renewal must not change the CA that the API server trusts.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: self-signed
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: ca
spec:
  isCA: true
  commonName: runtime-sdk-ca
  duration: 87600h
  secretName: runtime-sdk-ca
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: ca
spec:
  ca:
    secretName: runtime-sdk-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: webhook
spec:
  dnsNames:
  - SERVICE.NAMESPACE.svc
  secretName: runtime-sdk-webhook-tls
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {name: ca}
