# For a cluster with the Prometheus Operator. Apply it after config/default or config/standalone.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

namespace: runtime-sdk-system
labels:
- pairs:
    app.kubernetes.io/name: runtime-sdk

resources:
- reader.yaml
- servicemonitor.yaml
- alerts.yaml

configMapGenerator:
- name: runtime-sdk-dashboard
  files: [runtime-sdk.json=dashboard.json]
  options:
    disableNameSuffixHash: true
    # Grafana's sidecar loads ConfigMaps with this label.
    labels: {grafana_dashboard: "1"}
