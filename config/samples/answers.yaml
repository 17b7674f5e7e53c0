# What the sample extension answers. Remove a key to let the hook pass.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sample-extension
  namespace: default
data:
  demo.BeforeClusterCreate: '{retryAfterSeconds: 2, message: "waiting for quota in eu-west"}'
  demo.BeforeClusterDelete: '{retryAfterSeconds: 2, message: "backing up volumes"}'
