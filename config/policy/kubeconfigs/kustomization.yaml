# Lets the policy extension read the kubeconfigs of workload clusters. RBAC cannot select Secrets by a suffix,
# so this allows reading any Secret by name. To allow less, use a RoleBinding in each namespace instead.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources:
- binding.yaml
