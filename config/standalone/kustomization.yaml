# For a cluster without upstream Cluster API: it installs the ExtensionConfig CRD, and the manager runs in Own mode.
# Do not apply it next to upstream Cluster API, because it would replace upstream's CRD. Use config/default there.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
- ../crd
- ../base
