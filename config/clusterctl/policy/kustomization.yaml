# The components of a clusterctl provider. clusterctl and cluster-api-operator look for a container named manager.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
- ../../policy

patches:
- target: {kind: Deployment}
  patch: |
    - {op: replace, path: /spec/template/spec/containers/0/name, value: manager}
