# A Cluster that the policies in examples/policies select.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: prod
  namespace: default
  labels:
    env: production
spec:
  clusterNetwork:
    pods:
      cidrBlocks: [192.168.0.0/16]
