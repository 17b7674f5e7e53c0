# Registers the sample extension, as `make run` and `make sandbox` start it.
apiVersion: runtime.cluster.x-k8s.io/v1beta2
kind: ExtensionConfig
metadata:
  name: sample
  annotations:
    runtime.cluster.x-k8s.io/inject-ca-from-secret: default/sample-extension-tls
spec:
  clientConfig:
    service:
      namespace: default
      name: sample-extension
