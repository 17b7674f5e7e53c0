apiVersion: runtime.cluster.x-k8s.io/v1beta2
kind: ExtensionConfig
metadata:
  name: approvals
  labels:
    sdk.runtime.cluster.x-k8s.io/lifecycle-hooks: enabled
  annotations:
    # A Secret whose ca.crt signed the extension's certificate. Leave it out if a public CA did.
    runtime.cluster.x-k8s.io/inject-ca-from-secret: runtime-sdk-system/approvals-ca
spec:
  clientConfig:
    url: https://approvals.example.com:9443
