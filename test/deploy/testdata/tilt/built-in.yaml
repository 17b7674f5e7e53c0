default_registry: localhost:5000
deploy_kind_cluster: false
deploy_cert_manager: true
enable_providers:
  - docker
  - kubeadm-bootstrap
  - kubeadm-control-plane
kustomize_substitutions:
  EXP_CLUSTER_RESOURCE_SET: 'true'
  EXP_MACHINE_POOL: 'true'
  CLUSTER_TOPOLOGY: 'true'
  EXP_RUNTIME_SDK: 'true'
enable_addons:
  - "test-extension"
