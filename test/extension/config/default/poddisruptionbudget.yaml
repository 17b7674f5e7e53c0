apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: test-extension
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: test-extension
