# Every name contains "fake", because a handler may act on the request.
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  name: fake-cluster
  namespace: runtime-sdk-fake
  uid: 00000000-0000-0000-0000-000000000000
  creationTimestamp: "2000-01-01T00:00:00Z"
  annotations:
    sdk.runtime.cluster.x-k8s.io/sample: "true"
spec:
  clusterNetwork:
    serviceDomain: cluster.local
    pods: {cidrBlocks: [192.0.2.0/24]}
    services: {cidrBlocks: [198.51.100.0/24]}
  controlPlaneRef: {apiGroup: controlplane.cluster.x-k8s.io, kind: KubeadmControlPlane, name: fake-cluster}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: DevCluster, name: fake-cluster}
  topology:
    classRef: {name: fake-class}
    version: v1.34.0
    controlPlane: {replicas: 3}
    workers:
      machineDeployments:
      - {name: md-0, class: fake-worker, replicas: 2}
