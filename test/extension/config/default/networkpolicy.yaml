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
    # These are the namespaces of the controllers that call hooks. Add the namespace of any other caller.
    - namespaceSelector:
        matchExpressions:
        - key: kubernetes.io/metadata.name
          operator: In
          values: [runtime-sdk-system, capi-system, capi-kubeadm-control-plane-system]
