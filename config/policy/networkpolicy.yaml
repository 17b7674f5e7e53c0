apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: runtime-sdk-policy
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: runtime-sdk-policy
  policyTypes: [Ingress]
  ingress:
  # A hook call can start a Job or free a slot, so only the managers may make one.
  - ports:
    - port: https
    from:
    - namespaceSelector:
        matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: [runtime-sdk-system, capi-system]
  # The API server has no namespace, and the metrics need a token.
  - ports:
    - port: webhook
    - port: metrics
