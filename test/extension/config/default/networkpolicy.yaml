apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: test-extension
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: test-extension
  policyTypes: [Ingress]
  ingress:
  - ports:
    - port: https
    from:
    # The namespaces of the controllers that call hooks. Add that of any other.
    - namespaceSelector:
        matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: [runtime-sdk-system, capi-system, capi-kubeadm-control-plane-system]
