# Every release series, for all three providers. `make release` adds its own.
apiVersion: clusterctl.cluster.x-k8s.io/v1alpha3
kind: Metadata
releaseSeries:
