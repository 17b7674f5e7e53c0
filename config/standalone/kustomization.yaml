# For a cluster without stock Cluster API: it installs the ExtensionConfig CRD, and the manager runs in Own mode.
# Beside stock it would replace stock's CRD: use config/default there.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
- ../crd
- ../base
