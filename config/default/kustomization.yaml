# For a cluster with upstream Cluster API, which owns ExtensionConfigs: the manager runs in Follow mode and only reads them.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
- ../base

patches:
- path: without_own_mode.yaml
