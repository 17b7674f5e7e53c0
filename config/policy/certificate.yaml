# A long-lived CA signs the serving certificate. With a self-signed one, calls would fail at each renewal
# until both the extension and its callers had the new certificate.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: runtime-sdk-policy-self-signed
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: runtime-sdk-policy-ca
spec:
  isCA: true
  commonName: runtime-sdk-policy-ca
  duration: 87600h
  secretName: runtime-sdk-policy-ca
  # With the same key, the certificates that the CA has signed stay valid after it is renewed.
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: runtime-sdk-policy-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: runtime-sdk-policy-ca
spec:
  ca:
    secretName: runtime-sdk-policy-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: runtime-sdk-policy
spec:
  dnsNames:
  - runtime-sdk-policy.system.svc
  secretName: runtime-sdk-policy-tls
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {name: runtime-sdk-policy-ca}
