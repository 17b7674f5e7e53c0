apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: runtime-sdk-policy
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: runtime-sdk-policy
