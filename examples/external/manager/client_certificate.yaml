# The extension accepts any certificate that this CA signs, so do not use the CA for anything else.
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {namespace: runtime-sdk-system, name: runtime-sdk-client-ca}
spec:
  isCA: true
  commonName: runtime-sdk-client-ca
  duration: 87600h
  secretName: runtime-sdk-client-ca
  privateKey: {algorithm: ECDSA, rotationPolicy: Never}
  issuerRef: {name: runtime-sdk-self-signed}
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {namespace: runtime-sdk-system, name: runtime-sdk-client-ca}
spec:
  ca: {secretName: runtime-sdk-client-ca}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {namespace: runtime-sdk-system, name: runtime-sdk-client}
spec:
  commonName: runtime-sdk-manager
  usages: [digital signature, client auth]
  secretName: runtime-sdk-client-tls
  privateKey: {algorithm: ECDSA, rotationPolicy: Always}
  issuerRef: {name: runtime-sdk-client-ca}
