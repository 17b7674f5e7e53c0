apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
- service_account.yaml
- role.yaml
- own_role.yaml
- leader_election_role.yaml
- bindings.yaml
- break_glass_role.yaml
