# A long-lived CA signs the serving certificate. With a self-signed one, calls would fail at each renewal
# until both the extension and its callers had the new certificate.
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: test-extension-self-signed
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: test-extension-ca
spec:
  isCA: true
  commonName: test-extension-ca
  duration: 87600h
  secretName: test-extension-ca
  # With the same key, the certificates that the CA has signed stay valid after it is renewed.
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: test-extension-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  name: test-extension-ca
spec:
  ca:
    secretName: test-extension-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: test-extension
spec:
  dnsNames:
  - test-extension.system.svc
  secretName: test-extension-tls
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {name: test-extension-ca}
