name: test-extension
config:
  image: ghcr.io/capi-runtime/test-extension
  container_name: extension
  live_reload_deps: [".", ../../exp, ../../internal, ../../go.mod]
  label: test-extension
  resource_deps: [capi_controller]
  local_args: ["--addr={addr}", "--cert-dir={cert_dir}", "--kubeconfig={kubeconfig}", --configmap=default/test-extension]
